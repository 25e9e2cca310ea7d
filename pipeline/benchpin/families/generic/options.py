"""Defines what a generic recipe can say under `scenarios`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from benchpin.errors import InvalidValue
from benchpin.families.base import MAX_DURATION
from benchpin.families.index import AnswerReading
from benchpin.readers.models import Model
from benchpin.readers.paths import is_glob

TOP_KEY = "@top"
"""As `split_by`, it stands for the key at the top of its file that a record lies under."""
LIST_READINGS = ("any", "whole")
"""An answer that is a list holds several of which any is right, or is one answer as a whole."""
_Names = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class Options(Model):
    file: _Names = []
    at: str = ""
    id: str | None = None
    answers: _Names = []
    folders: str | None = None
    splits: dict[str, _Names] = {}
    split_by: str | None = None
    input: str | list[str] | None = None
    choices: _Names = []
    classes: list[str] = []
    expected: str | None = None
    answer_is: AnswerReading | Literal["any", "whole"] | None = None
    tools: str | None = None
    attachments: _Names = []
    goal: str | None = None
    persona: str | None = None
    instructions: list[str] = []
    information: list[str] = []
    policy: _Names = []
    db: str | None = None
    success_signals: list[str] | None = None
    max_duration: int = MAX_DURATION
    unscored: list[str] = []
    turns: Literal["first", "all"] | None = None
    shuffle: bool | None = None
    unused: _Names | None = None
    unsplit: _Names = []
    paired: str | None = None

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        if self.file and not (self.input or self.goal or self.attachments or self.choices):
            raise InvalidValue("it does not say what a record asks", "add `input`, or `goal` for a phone call")
        if not self.goal and (self.persona or self.instructions or self.information):
            raise InvalidValue("`persona`, `instructions` and `information` are a caller's", "add `goal`")
        if self.answer_is and (self.answer_is in LIST_READINGS) == bool(self.choices or self.classes):
            fix = "with `choices`, say how an answer names one; without, write `any` or `whole`"
            raise InvalidValue(f"`answer_is: {self.answer_is}` does not fit these tasks", fix)
        names_fields = self.roles or self.parts or self.choices
        needs_records = self.goal or self.answers or self.attachments or (names_fields and not self.folders)
        if needs_records and not self.file:
            raise InvalidValue("the key 'file' is missing", "name the file of the records, or set `folders`")
        return self

    @property
    def roles(self) -> dict[str, str]:
        """Returns the roles that one field has."""
        paths = {"input": self.input, "expected": self.expected, "tools": self.tools}
        return {role: path for role, path in paths.items() if path and isinstance(path, str)}

    @property
    def parts(self) -> list[str]:
        """Returns the fields of the input, if the recipe lists them."""
        return self.input if isinstance(self.input, list) else []

    @property
    def may_take_several_files(self) -> bool:
        return len(self.file) > 1 or any(map(is_glob, self.file))

    @property
    def inputs(self) -> list[str]:
        return [self.input] if isinstance(self.input, str) and self.input else self.parts

    @property
    def fields(self) -> list[str]:
        """Returns every field, or file of a task's folder, that a scenario is made from."""
        of_the_caller = [self.goal, self.persona, *self.instructions, *self.information]
        paths = [*self.roles.values(), *self.parts, *self.choices, *self.attachments, *of_the_caller, self.split_by]
        return [path for path in paths if path and path != TOP_KEY]
