"""Replays tool calls on a seed DB, as tau2 does. The answer key, `score` and the audit all depend on this."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Any, NamedTuple

from ...logs import Call
from ...places import copied, shown
from ...shapes import ShapeError, conformed, hints_of

Record = dict[str, Any]
Changes = dict[str, dict[str, Record]]
"""Maps a table and a key to the record that replaces the seed's, or is new."""


class Refused(Exception):
    """A tool rejects its call, because of `value`."""

    def __init__(self, cause: str, value: str) -> None:
        super().__init__(cause)
        self.value = value


class Draft:
    """Holds the DB while one call runs. It edits copies, so that the seed and the earlier states stay as they are."""

    def __init__(self, seed: dict[str, Any], changes: Changes) -> None:
        self._seed = seed
        self._changes = changes
        self.edited: dict[tuple[str, str], Record] = {}

    def find(self, table: str, key: str) -> Record | None:
        """Returns a record, or None. The caller must not change it."""
        found: Record | None = self.edited.get((table, key)) or self._changes.get(table, {}).get(key)
        return found or self._seed[table].get(key)

    def read(self, table: str, key: str) -> Record:
        record = self.find(table, key)
        if record is None:
            raise Refused(f"{table} has no {key}", key)
        return record

    def edit(self, table: str, key: str) -> Record:
        if (table, key) not in self.edited:
            self.edited[table, key] = copied(self.read(table, key))
        return self.edited[table, key]


class Step(NamedTuple):
    """Records how one call to a writing tool went."""

    position: int
    call: Call
    before: Draft
    failure: Refused | ShapeError | None
    has_effect: bool


class Replay(NamedTuple):
    changes: Changes
    steps: list[Step]

    @property
    def failed(self) -> list[Step]:
        return [step for step in self.steps if step.failure]


@dataclass(frozen=True)
class World:
    """Models one domain's tools. A call's arguments are validated against its tool's type hints."""

    writes: Mapping[str, Callable[..., None]]
    reads: Mapping[str, tuple[str, ...]]
    """Maps each other tool to its arguments, which are all text."""
    shape: type
    """This TypedDict says what the tools need of the DB."""
    dump: Callable[[str, Record], Record] = field(repr=False)
    """Returns a table's record as tau2's models load and dump it. That is what tau2 hashes."""
    unconverted: tuple[str, ...] = ()
    """A tool stores these fields of a record as they came, and no model loads them again."""

    def as_hashed(self, table: str, record: Record) -> Record:
        """Returns a record that a replay left, as tau2 hashes it."""
        converted = self.dump(table, {key: value for key, value in record.items() if key not in self.unconverted})
        return record | converted

    def arguments_of(self, call: Call) -> dict[str, Any]:
        """Returns the call's arguments as its tool gets them. Raises ShapeError if the tool would not take them."""
        hints = self._hints(call.name)
        if call.arguments is None:
            raise ShapeError((), "the arguments are not a JSON object")
        for name in (*call.arguments, *hints):
            if name not in hints or name not in call.arguments:
                raise ShapeError((str(name),), "is missing" if name in hints else f"is no argument of {call.name}")
        return {name: conformed(call.arguments[name], hint, (name,)) for name, hint in hints.items()}

    def padding_of(self, call: Call) -> list[str]:
        """Returns the nulls in a write that are other tools' arguments. A table gives all calls the same keys."""
        if call.name not in self.writes:
            return []
        nulls = [name for name, value in (call.arguments or {}).items() if value is None]
        strangers = [name for name in nulls if name not in self._hints(call.name)]
        return [name for name in strangers if any(name in self._hints(tool) for tool in (*self.writes, *self.reads))]

    def replay(self, seed: dict[str, Any], calls: Iterable[Call]) -> Replay:
        """Applies the calls that write, in order. Raises ShapeError if the seed lacks something that a tool needs.

        As in tau2, what a call did before it failed stays done. The tools check nearly all before they write.
        """
        changes: Changes = {}
        steps = []
        for position, call in enumerate(calls):
            if call.name not in self.writes:
                continue
            before = Draft(seed, changes)
            draft = Draft(seed, changes)
            failure = None
            try:
                self.writes[call.name](draft, **self.arguments_of(call))
            except (Refused, ShapeError) as error:
                failure = error.with_traceback(None)  # A traceback would make a cycle that keeps the whole DB alive.
            except (LookupError, TypeError, AttributeError):
                conformed(seed, self.shape)  # If the seed is valid, this is a bug in the tool, so it propagates.
                raise
            changes, has_effect = self._apply_draft(seed, changes, draft, before)
            steps.append(Step(position, call, before, failure, has_effect))
        return Replay(changes, steps)

    def _hints(self, tool: str) -> dict[str, Any]:
        if tool not in self.writes:
            return dict.fromkeys(self.reads[tool], str)
        return {name: hint for name, hint in hints_of(self.writes[tool]).items() if name not in _NOT_TOOL_ARGUMENTS}

    def _hashes_equal(self, table: str, record: Record, other: Record | None) -> bool:
        """Returns whether tau2 hashes both records alike. Equal values may not be: 0.0 and -0.0 are written apart."""
        if other is None or record != other:
            return False
        return len({json.dumps(self.as_hashed(table, each), sort_keys=True) for each in (record, other)}) == 1

    def _apply_draft(
        self, seed: dict[str, Any], changes: Changes, draft: Draft, before: Draft
    ) -> tuple[Changes, bool]:
        """Returns the changes from the seed once the draft's edits are made, and whether those changed anything."""
        after = {table: dict(records) for table, records in changes.items()}
        has_effect = False
        for (table, key), record in draft.edited.items():
            has_effect |= not self._hashes_equal(table, record, before.find(table, key))
            if self._hashes_equal(table, record, seed[table].get(key)):
                after.get(table, {}).pop(key, None)
            else:
                after.setdefault(table, {})[key] = record
        return {table: records for table, records in after.items() if records}, has_effect


class Answer(NamedTuple):
    """Says what a task's DB must become, in a domain whose tools are modelled."""

    world: World
    seed: dict[str, Any]
    changes: Changes


_NOT_TOOL_ARGUMENTS = ("db", "return")


def by_name(*tools: Callable[..., None]) -> dict[str, Callable[..., None]]:
    return {tool.__name__: tool for tool in tools}


def with_changes(seed: dict[str, Any], changes: Changes) -> dict[str, Any]:
    """Returns the whole DB. It shares its records with `seed` and `changes`."""
    return seed | {table: seed[table] | records for table, records in changes.items()}


def payment_method(user: Record, method_id: str) -> Record:
    if method_id not in user["payment_methods"]:
        raise Refused(f"{method_id} is not a payment method of {user.get('user_id')}", method_id)
    method: Record = user["payment_methods"][method_id]
    return method


def check_funds(method_id: str, funds: float, needed: float) -> None:
    if funds < needed:  # A model may ask for more than a float holds, which only a Decimal can format.
        raise Refused(f"it needs {Decimal(needed):.2f} from {method_id}, which holds {funds:.2f}", method_id)


_WHOLE_NUMBER = re.compile(r"(?P<digits>[+-]?[0-9]+(_[0-9]+)*)(\.0+)?")
_LIMIT = 2**63


def lax_int(value: Any) -> int:
    """Converts `"290"`, `290.0` and `true` as Pydantic does. Raises ValueError for what it refuses."""
    if isinstance(value, str) and (written := _WHOLE_NUMBER.fullmatch(value.strip())):
        value = int(written["digits"])
    return _whole_operand(value)


def lax_float(value: Any) -> float:
    """Converts `"50.5"` and `true` as Pydantic does. Raises ValueError for what it refuses."""
    if isinstance(value, str) and value.strip().isascii():
        return float(value)
    return float(_operand(value))


def _operand(value: Any) -> float:
    if not isinstance(value, int | float):
        raise ValueError(value)
    return value


def _whole_operand(value: Any) -> int:
    if not abs(_operand(value)) < _LIMIT or value != int(value):
        raise ValueError(value)
    return int(value)


RecordedInt = Annotated[int, lax_int]
RecordedFloat = Annotated[float, lax_float]
Operand = Annotated[float, _operand]
"""This number goes into a sum as it came, so it cannot be text."""
WholeOperand = Annotated[int, _whole_operand]
"""This number goes both into a sum and into a record."""


_READS = ("get_", "find_", "search_", "list_", "check_", "can_", "run_", "calculate", "think", "transfer_to_human")
# Harnesses and providers offer these beside a domain's tools, or hand over to another agent. They touch no DB.
_OF_HARNESSES = re.compile(
    r"think|done|respond|submit|end_conversation|(web|file)_search|code_interpreter"
    r"|(get|find|search|list|transfer_to)_[a-z_]+"
)


def writes(tool: str) -> bool:
    return not tool.startswith(_READS)


def may_stand_for(call: Call, tool: str) -> bool:
    """Returns whether the harness may have run `tool` for a call that tau2 would not have taken as one of it."""
    if call.outcome == "failed":
        return False
    if call.name == tool:
        return call.is_encoded_twice or (call.arguments is None and call.outcome is not None)
    return _letters(call.name).removesuffix("tool").endswith(_letters(tool))


def disagreement(world: World, calls: list[Call], replay: Replay) -> str | None:
    """Returns how the harness's tools differ from tau2's, if the log shows that they do, or may."""
    failures = {step.position: step.failure for step in replay.steps}
    for position, call in enumerate(calls):
        if position in failures and call.requestor == "user":
            return f"the log has the caller calling {call.name}, but in tau2 only the agent has that tool"
        if position in failures and failures[position] is None:
            if call.outcome in ("failed", "unclear"):
                return f"the result of {call.name} shows no success, but tau2's tool takes {shown(call.arguments)}"
        elif not _only_reads(world, call) and (doubt := _doubt_that_it_failed(world, call, failures.get(position))):
            return doubt
    return None


def _only_reads(world: World, call: Call) -> bool:
    if call.name in world.reads:
        return True
    if any(may_stand_for(call, tool) for tool in world.writes):
        return False
    if any(may_stand_for(call, tool) for tool in world.reads):
        return True
    # A name such as `search_and_book` opens like a lookup, and writes.
    signs_of_a_write = {"and", "or", "then", *(tool.partition("_")[0] for tool in world.writes)}
    return bool(_OF_HARNESSES.fullmatch(call.name)) and signs_of_a_write.isdisjoint(call.name.split("_"))


def _doubt_that_it_failed(world: World, call: Call, failure: Exception | None) -> str | None:
    cause = failure or "it has no tool of that name"
    if call.outcome == "worked":
        return f"the log shows {call.name} succeeding, but tau2 would refuse it: {cause}"
    if call.outcome == "unclear" or any(may_stand_for(call, tool) for tool in world.writes):
        return f"the log does not show whether the harness ran {call.name}, which tau2 would refuse: {cause}"
    if call.outcome is None and (padding := world.padding_of(call)):
        cause = f"{call.name} has nulls for other tools' arguments, as Arrow and Parquet add them"
        return f"{cause}: {shown(padding)}; store the arguments as JSON text"
    return None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
