"""Gives a field a role where a flag or its name leaves one reading. Everything else becomes a doubt."""

import re
from collections.abc import Iterator
from typing import Any

from benchpin.draft import usual_names as usual
from benchpin.draft.attachments import Attachments
from benchpin.draft.request import NONE, FieldFlags, typed
from benchpin.draft.usual_names import has_word, named, plain
from benchpin.errors import BenchpinError, some, suggest
from benchpin.families.generic.questions import best_readings
from benchpin.families.generic.table import (
    Table,
    holds_prose,
    is_about_the_answer,
    is_like_an_id,
    lists_accepted_answers,
)
from benchpin.runtime.places import as_text
from benchpin.runtime.prompts import is_conversation, is_one_prompt
from benchpin.runtime.questions import WRONG_ANSWERS, choices_in, choices_of, is_blank, is_marked, right_positions


def one_or_more(names: list[str]) -> list[str] | str:
    return names[0] if len(names) == 1 else names


class Roles:
    def __init__(self, table: Table, flags: FieldFlags) -> None:
        self._table = table
        self._flags = flags
        self.input = self._given(*flags.input)
        self._choices = self._given(*flags.choices)
        self._expected = self._given(flags.expected)
        self._tools = self._given(flags.tools)
        self.attached = self._given(*flags.attachments)
        self.set_aside = self._given(*flags.unused)
        self.doubts: list[str] = []

    def options(self, attachments: Attachments, classes: dict[str, list[str]]) -> dict[str, Any]:
        flags = self._flags
        if not flags.tools:
            self._tools = self._the_only("the tools", "--tools", named(usual.TOOLS, self._for_the_model))
        if not flags.choices:
            self._choose_choices()
        if not flags.expected:
            self._choose_answer()
        if not flags.attachments:
            self.attached = attachments.among([*self.input, *self._choices], self._for_the_model)
        elif not self.attached:
            self.set_aside += attachments.media_in(self._free)
        self.input = [name for name in self.input if name not in self.attached]
        if not flags.input:
            self._choose_input()
        elif passages := named(usual.PASSAGE, self._for_the_model):
            self.doubts.append(
                f"{some(passages)} has no role, so the question may lack it; if it does not, say --unused"
            )
        if not flags.attachments:
            self.doubts += attachments.doubts(self.input, self._for_the_model)
        self._check_the_shape_of_the_input()

        names = classes.get(self._expected[0], []) if self._expected and not (self._choices or flags.choices) else []
        if names and any(isinstance(value, list) for value in self._table.values(self._expected[0])):
            names = []  # A label for each word, say, is no choice.
        return {
            "input": self.input if self._holds_lines() else one_or_more(self.input),
            "turns": flags.turns,
            "choices": one_or_more(self._choices),
            "classes": names,
            "expected": one_or_more(self._expected),
            "answer_is": flags.answer_is or ("text" if names else self._reading()),
            "tools": one_or_more(self._tools),
            "attachments": one_or_more(self.attached),
        }

    @property
    def _free(self) -> list[str]:
        used = [*self.input, *self._choices, *self._expected, *self._tools, *self.attached, *self.set_aside]
        return self._table.unused(used)

    @property
    def _for_the_model(self) -> list[str]:
        return [name for name in self._free if name not in self._table.only_in_answers]

    def _given(self, *names: str | None) -> list[str]:
        table = self._table
        paths = [table.path_of(name) for name in names if name and (name != NONE or NONE in table.own)]
        for path in paths:
            if path not in table.own and not table.filled(path):
                raise BenchpinError(f"no record has the field {path!r}", fix=suggest(path, table.unused([])))
        return list(dict.fromkeys(paths))

    def _the_only(self, what: str, flag: str, names: list[str]) -> list[str]:
        if len(names) > 1:
            self.doubts.append(f"more than one field could be {what}: {some(names, 30)} ({flag})")
        return names if len(names) == 1 else []

    def _choose_choices(self) -> None:
        free = self._for_the_model
        found = [*([name] for name in named(usual.CHOICES, free)), *usual.runs_of_columns(free)]
        wrong = [name for name in self._free if WRONG_ANSWERS.search(name)]
        if len(found) == 1 and not wrong and (len(found[0]) > 1 or self._lists_choices(found[0][0])):
            [self._choices] = found
        elif names := [*(name for columns in found for name in columns), *wrong]:
            self.doubts.append(f"it is not clear whether {some(names, 30)} should give choices (--choices)")

    def _lists_choices(self, name: str) -> bool:
        """An object named `options` may hold settings, so its keys must be labels."""
        listed = [choices_in(value) for value in self._table.filled(name)]
        has_labels = all(len(choice.label) < 3 for choices in listed for choice in choices)
        has_no_marks = not any(choice.text.startswith("{") for choices in listed for choice in choices)
        return all(listed) and has_labels and has_no_marks

    def _choose_answer(self) -> None:
        table = self._table
        own = [name for name in self._free if name not in table.outer]
        joined = [name for name in own if name in table.only_in_answers]
        empty = [name for name in table.own if not table.filled(name) and name not in self.set_aside]
        # The right choice may have a column of its own.
        names = named(usual.ANSWER, own) or joined or named(usual.ANSWER, self._choices) or named(usual.ANSWER, empty)
        asking = [] if self._flags.input else named(usual.ASKING | usual.PASSAGE, own) or own[:1]
        others = [name for name in own if name not in (*names, *asking) and not _is_never_given(name)]
        if names:
            names = [*names, *filter(is_about_the_answer, others)]
        elif others or self._choices:
            self.doubts.append("no field has a usual name for the answer (--expected)")
        self._expected = self._the_only("the answer", "--expected", names)
        for name in self._expected:
            self.doubts += self._doubts_about_the_answer(name, others)

    def _doubts_about_the_answer(self, name: str, others: list[str]) -> Iterator[str]:
        table = self._table
        if any(map(is_blank, table.values(name))) and any(map(self._may_be_asked, others)):
            yield f"{name} is empty in some records, so another field may be the answer (--expected)"
        lists = [answer for answer in table.values(name) if isinstance(answer, list) and len(answer) > 1]
        if self._choices or self._flags.answer_is or not lists:
            return
        longest = max(map(len, lists))
        may_pick_one = any(all(value in range(longest + 1) for value in table.filled(each)) for each in others)
        if may_pick_one or any(is_marked(item) for answer in lists for item in answer):
            yield f"{name} may list the choices, and not the right answers (--expected, --choices)"
        elif any(map(_is_several_texts, lists)) and not lists_accepted_answers(name):
            yield "an answer is a list: say if any item is right (`--answer-is any`), or all (`--answer-is whole`)"

    def _choose_input(self) -> None:
        free = self._for_the_model
        own = [name for name in free if name not in self._table.outer]
        open_fields = [name for name in own if not self._is_never_asked(name)]
        alone = named(usual.ALONE, open_fields) if len(open_fields) == 1 else []
        asked = named(usual.QUESTION, own) or named(usual.INPUT, own) or named(usual.INSTRUCTION, own) or alone
        parts = [name for name in named(usual.PASSAGE | usual.INSTRUCTION, free) if name not in asked]
        others = [name for name in free if name not in (*asked, *parts) and self._may_be_asked(name)]
        if len(asked) > 1 or len(parts) > 1 or not (asked or self.attached) or others:
            self.doubts.append("the names of the fields do not say which of them the model is given (--input)")
            return
        self.input = [*parts, *asked]
        for name in self.input:
            if not all(isinstance(value, str) or _is_one_turn(value) for value in self._table.filled(name)):
                self.doubts.append(f"{name} is not one text or one turn, so it is not taken unasked (--input)")

    def _is_never_asked(self, name: str) -> bool:
        is_an_id = is_like_an_id(name) and not holds_prose(self._table.values(name))
        return is_an_id or _is_never_given(name)

    def _may_be_asked(self, name: str) -> bool:
        """A field stays unused without a word only if it holds numbers or categories, or its name says what it is."""
        values = self._table.filled(name)
        if self._is_never_asked(name):
            return False
        if plain(name) in usual.MAY_BE_ASKED | usual.ANSWER or is_about_the_answer(name) or holds_prose(values):
            return True
        if has_word(usual.METADATA, name) or all(map(_is_a_number, values)):
            return False
        return not all(isinstance(value, str) for value in values) or len(set(values)) > len(values) / 2

    def _check_the_shape_of_the_input(self) -> None:
        for name in [] if self._flags.turns else self.input:
            if not all(map(is_one_prompt, self._table.values(name))):
                self.doubts.append(
                    f"{name} holds a conversation, whose replies or annotations may give the answer away: say whether "
                    "the model is given the turns before any reply (`--turns first`), or all (`--turns all`)"
                )

    def _holds_lines(self) -> bool:
        """One field that is a list of texts would be read as turns, of which `messages` gives only the first."""
        is_no_talk = len(self.input) == 1 and not self._flags.turns and plain(self.input[0]) not in usual.TURNS
        return is_no_talk and any(map(_is_several_texts, self._table.values(self.input[0])))

    def _reading(self) -> str | None:
        """Returns how the answers name their choices."""
        if not (self._choices and self._expected):
            return None
        if len(self._choices) > 1 and self._expected[0] in self._choices:
            return "text"
        rows = zip(self._table.values(self._expected[0]), *map(self._table.values, self._choices), strict=True)
        question = {"choices": self._choices}
        tasks = [
            (choices_of(question, dict(zip(self._choices, row, strict=True)).get), answer) for answer, *row in rows
        ]
        tasks = [(choices, answer) for choices, answer in tasks if choices and not is_blank(answer)]
        by_result: dict[str, str] = {}
        for reading in best_readings(tasks):
            by_result.setdefault(repr([right_positions(*task, reading) for task in tasks]), reading)
        if len(by_result) > 1:
            flags = " or ".join(typed("--answer-is", [reading]) for reading in by_result.values())
            self.doubts.append(f"the answers could name their choices in more than one way: {flags}")
        elif tasks and not by_result:
            self.doubts.append(f"no answer in {self._expected[0]} names a choice (--expected, --choices)")
        return next(iter(by_result.values()), None)


def _is_never_given(name: str) -> bool:
    return plain(name) in usual.NOT_FOR_THE_MODEL or has_word(usual.EXPLANATION, name)


def _is_a_number(value: Any) -> bool:
    """A cell of CSV holds one as text."""
    return isinstance(value, int | float) or bool(re.fullmatch(r"-?([\d.]+|Infinity)", as_text(value)))


def _is_several_texts(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and not any(isinstance(item, list | dict) for item in value)


def _is_one_turn(value: Any) -> bool:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        [value] = value
    return is_conversation(value) and all(turn.get("role") in ("system", "user") for turn in value)
