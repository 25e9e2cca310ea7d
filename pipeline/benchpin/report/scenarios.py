"""Turns a domain's scenarios into the rows that the page's script reads."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from benchpin.families import Domain, Family
from benchpin.readers.values import walk
from benchpin.report.room import ITEM_BYTES, size_of
from benchpin.runtime import FixtureError, Scenario
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import as_text, dotted, shown

_LONGEST_ANSWER = 2000
_LONGEST_PROMPT = 100_000


class Row(NamedTuple):
    """A scenario as a JSON list, in which each text is its number in `Texts`."""

    name: str
    upstream_id: str
    user_prompt: int
    agent_prompt: int
    policy: int
    details: dict[str, Any]


class Texts:
    """Prompts share most of their lines, so each line is kept once, and a text is a list of numbers."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.texts: dict[tuple[int, ...], int] = {}
        self._new_lines: list[str] = []
        self._new_texts: list[tuple[int, ...]] = []
        self.number = lru_cache(self._number)  # Every scenario of a domain brings the same long policy.

    def _number(self, text: str) -> int:
        numbers = []
        for line in _shortened(text, _LONGEST_PROMPT).split("\n"):
            if line not in self.lines:
                self._new_lines.append(line)
            numbers.append(self.lines.setdefault(line, len(self.lines)))
        key = tuple(numbers)
        if key not in self.texts:
            self._new_texts.append(key)
        return self.texts.setdefault(key, len(self.texts))

    def settle(self, row: Row) -> int:
        """Returns the size of a row with the texts that it added. If the page will not take it, they go again."""
        size = size_of([row, self._new_lines, self._new_texts])
        if size > ITEM_BYTES:
            for line in self._new_lines:
                del self.lines[line]
            for text in self._new_texts:
                del self.texts[text]
            self.number.cache_clear()
        self._new_lines = []
        self._new_texts = []
        return size


def scenario_rows(
    listing: Listing, domain: Domain, family: Family, texts: Texts, first_ids: Collection[str]
) -> Iterator[tuple[Row, int]]:
    """Yields each scenario with its size. Those with `first_ids` come first, since the page may not hold all."""
    # Only a family that knows a task's solution needs the records in its own form.
    has_solutions = _overrides(family, "solution") or _overrides(family, "expected_change")
    records = family.records(domain) if has_solutions else {}
    policies: dict[str, str] = {}
    for entry in sorted(listing.entries.values(), key=lambda entry: entry["upstream_id"] not in first_ids):
        scenario = make_scenario(listing.store, domain.name, entry["name"])
        try:
            scenario.record  # noqa: B018
        except FixtureError:
            continue  # The folder was edited by hand.
        if entry["policy"] not in policies:
            policies[entry["policy"]] = scenario.policy
        files = list(entry.get("files", {}).values())
        details = {"aliases": entry.get("aliases"), "splits": scenario.splits, "files": files}
        changes = None
        if has_solutions:
            record = records[scenario.upstream_id]
            changes, details["actions"] = family.solution(domain, scenario.upstream_id, record)
            details["conditions"] = [texts.number(line) for line in family.pass_conditions(record)]
        elif (expected := scenario.expected) is not None:
            details["expected"] = _shortened(as_text(expected), _LONGEST_ANSWER)
        details = {key: value for key, value in details.items() if value}
        if changes is not None:  # An empty list says that the DB must stay as it is.
            details["changes"] = [number for change in changes for number in _fields(texts, *change)]
        row = _row(scenario, policies[entry["policy"]], details, texts)
        yield row, texts.settle(row)


def _row(scenario: Scenario, policy: str, details: dict[str, Any], texts: Texts) -> Row:
    user_prompt = texts.number(scenario.get_user_prompt())
    agent_prompt = texts.number(scenario.get_agent_prompt().removesuffix(policy))
    return Row(scenario.name, scenario.upstream_id, user_prompt, agent_prompt, texts.number(policy), details)


def _overrides(family: Family, method: str) -> bool:
    return getattr(type(family), method) is not getattr(Family, method)


def _fields(texts: Texts, place: Any, old: Any, new: Any) -> Iterator[int]:
    """Yields a text for each field, also of a new record. It has three lines: the path, and both values."""
    is_new_record = isinstance(new, dict | list) and not isinstance(old, dict | list)
    fields = walk(new, place) if is_new_record else [(place, new)]
    for at, value in fields:
        yield texts.number("\n".join([dotted(at).replace("\n", " "), shown(old, 300), shown(value, 300)]))


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n[The page leaves out {len(text) - most:,} more characters.]"
