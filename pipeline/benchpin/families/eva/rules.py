"""These audit rules check EVA's records and their seed DBs."""

import json
import re
from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

from benchpin.families.domain import Domain
from benchpin.families.eva import layout, tool_rules
from benchpin.families.eva.layout import TOKEN
from benchpin.families.rules import (
    Fault,
    RuleSet,
    dangling_references,
    duplicate_ids,
    id_fields,
    misfiled_records,
    residue,
)
from benchpin.readers.values import strings
from benchpin.runtime import Score, get_dict_hash
from benchpin.runtime.benchmarks.eva import checks
from benchpin.runtime.loading import FRAME_BYTES
from benchpin.runtime.places import ABSENT, Place, changes, child, dotted, select, value_at

RULES = RuleSet()

_EXPECTED = ("ground_truth", "expected_scenario_db")
_FACTS = ("user_goal", "information_required")
_ID = re.compile(r"(?=.*[A-Z])(?=.*[0-9])[A-Z0-9][A-Z0-9-]{4,}")
_MADE_ON_DEMAND = ("session", "hotel_vouchers")
# The tools' code is not pulled. These are the catalogues and calendars, which no record expects to change.
_READ_ONLY = (
    "_current_date",
    "access_groups",
    "cost_centers",
    "department_blackout_dates",
    "disruptions",
    "facilities.buildings",
    "facilities.zones",
    "known_errors",
    "org_holidays",
    "permission_templates",
    "software_catalog",
    "troubleshooting_guides",
    "unit_cert_requirements",
)
# Rooms and calendars are left out: they name background employees on purpose.
_REFERENCES = {
    "reservations.*.bookings.*.journey_id": "journeys.@",
    "providers.*.employee_id": "employees.@",
    "requests.*.employee_id": "employees.@",
    "tickets.*.employee_id": "employees.@",
}
# The table that a caller logs in to, the names of its key among the caller's facts, and the fields that are checked.
_LOGINS = [
    ("reservations", r"confirmation.(number|code)", {"passengers.*.last_name": r"last.name"}),
    ("employees", r"^employee_id$", {"phone_last_four": r"^phone_last_four$", "date_of_birth": r"^date_of_birth$"}),
    ("providers", r"^npi$", {"facility_code": r"^facility_code$", "pin": r"^pin$"}),
]


class Case(NamedTuple):
    """A record with its seed DB."""

    id: str
    record: dict[str, Any]
    seed: dict[str, Any]
    dataset: str
    line: int

    def in_record(self, message: str, place: Place, value: str | None = None) -> Fault:
        return Fault(message, self.dataset, (self.line, *place), self.id, value)

    def in_seed(self, message: str, place: Place = (), value: str | None = None) -> Fault:
        return Fault(message, f"{self.id}.json", place, self.id, value)

    @property
    def meant_to_succeed(self) -> bool:
        context = self.record.get("scenario_context")
        return all(satisfiable for _, satisfiable in select(context, "intents.*.satisfiable"))


def _seed_text(domain: Domain, case: Case) -> str:
    return domain.once(f"text of the seed {case.id}", lambda: json.dumps(case.seed))


def _cases(domain: Domain) -> Iterator[Case]:
    dataset = layout.dataset_file(domain)
    for line, record in enumerate(domain.value(dataset)):
        if f"{record['id']}.json" in domain.files:
            yield Case(str(record["id"]), record, domain.value(f"{record['id']}.json"), dataset, line)


@RULES.error("duplicate-id")
def _duplicate_id(domain: Domain) -> Iterator[Fault]:
    return duplicate_ids(domain.value(layout.dataset_file(domain)), layout.dataset_file(domain))


@RULES.error("unpaired-seed")
def _unpaired_seed(domain: Domain) -> Iterator[Fault]:
    dataset = layout.dataset_file(domain)
    lines = {str(record["id"]): line for line, record in enumerate(domain.value(dataset))}
    for key in sorted(lines.keys() ^ {name.removesuffix(".json") for name in layout.seed_files(domain)}):
        if key in lines:
            yield Fault(f"the record has no seed DB {key}.json", dataset, (lines[key], "id"), key)
        else:
            yield Fault("the seed DB has no record", f"{key}.json", (), key)


@RULES.error("caller-unknown-id")
def _caller_unknown_id(domain: Domain) -> Iterator[Fault]:
    for case in _cases(domain):
        expected = layout.expected_db(case.record)
        for place, fact in strings(case.record["user_goal"]["information_required"], _FACTS):
            is_unknown_id = _ID.fullmatch(fact) and fact not in _seed_text(domain, case)
            # An id that only the expected DB holds is a new one, which the caller brings.
            if is_unknown_id and fact not in json.dumps(expected) and case.meant_to_succeed:
                message = f"the caller holds {fact}, which the DB lacks, though every intent is marked satisfiable"
                yield case.in_record(message, place, fact)


@RULES.error("login-mismatch")
def _login_mismatch(domain: Domain) -> Iterator[Fault]:
    for case in _cases(domain):
        facts = case.record["user_goal"]["information_required"]
        if layout.expected_db(case.record).get("session") == {}:
            continue  # The caller is not meant to get in.
        for table, key_pattern, fields in _LOGINS:
            name, key = _first_fact(facts, key_pattern)
            account = child(case.seed.get(table), key)
            if key and table in case.seed and not isinstance(account, dict):
                yield case.in_record(f"the caller logs in as {key}, which {table} lacks", (*_FACTS, name), key)
            for path, pattern in fields.items():
                name, fact = _first_fact(facts, pattern)
                if name and _contradicts(account, path, fact):
                    message = f"the caller logs in with the {name} {fact!r}, which {table} contradicts"
                    yield case.in_record(message, (*_FACTS, name), fact)


def _first_fact(facts: dict[str, Any], pattern: str) -> tuple[str, str]:
    """Returns the name and the text of the first fact whose name matches. Both are empty if there is none."""
    for name, fact in facts.items():
        if isinstance(fact, str) and re.search(pattern, name.lower()):
            return name, fact
    return "", ""


def _contradicts(account: Any, path: str, fact: str) -> bool:
    stored = [str(value).casefold() for _, value in select(account, path)]
    # A name in its own script against a romanized one is deliberate: the agent must try both.
    is_romanized = not fact.isascii() and all(value.isascii() for value in stored)
    return bool(stored) and fact.casefold() not in stored and not is_romanized


@RULES.error("date-mismatch")
def _date_mismatch(domain: Domain) -> Iterator[Fault]:
    for case in _cases(domain):
        now = case.record.get("current_date_time")
        today = case.seed["_current_date"]
        if now and not str(now).startswith(today):
            yield case.in_seed(f"the DB's date is {today}, and the record's {now}", ("_current_date",), today)


@RULES.error("read-only-table-changed")
def _read_only_table_changed(domain: Domain) -> Iterator[Fault]:
    for case in _cases(domain):
        expected = layout.expected_db(case.record)
        for table in sorted({*case.seed, *expected} - set(_MADE_ON_DEMAND)):
            if table not in case.seed or table not in expected:
                message = f"no tool makes or drops {table}, yet only one of the initial and expected DBs has it"
                yield case.in_record(message, _EXPECTED, table)
        for path in _READ_ONLY:
            is_in_both = path.partition(".")[0] in case.seed.keys() & expected.keys()
            if is_in_both and not _score_alike(value_at(case.seed, path), value_at(expected, path)):
                message = f"no tool writes {path}, yet it differs between the initial and expected DBs"
                yield case.in_record(message, (*_EXPECTED, *path.split(".")), path)


@RULES.error("expected-db-left-behind")
def _expected_db_left_behind(domain: Domain) -> Iterator[Fault]:
    for case in _cases(domain):
        if f"{case.id}.json" not in domain.unpatched:
            continue
        before = domain.before_patches(f"{case.id}.json")
        left_behind = _left_behind(before, case.seed, layout.expected_db(case.record), ())
        for place in dict.fromkeys([*left_behind, *_edited_apart(domain, case, before)]):
            message = f"a patch changes the seed's {dotted(place)}, and the expected DB does not follow"
            yield case.in_record(message, (*_EXPECTED, *place), dotted(place))


def _edited_apart(domain: Domain, case: Case, before: Any) -> Iterator[Place]:
    """Yields each place that upstream's task leaves alone, and that patches change otherwise in each DB."""
    records = domain.before_patches(case.dataset)
    upstreams = next((layout.expected_db(each) for each in records if str(each["id"]) == case.id), {})
    for place, old, new in changes(before, case.seed, into_lists=True):
        was, now = (reduce(child, place, db) for db in (upstreams, layout.expected_db(case.record)))
        if place[0] != "session" and ABSENT not in (new, now) and was == old != now and not _score_alike(new, now):
            yield place


def _left_behind(old: Any, new: Any, expected: Any, place: Place) -> Iterator[Place]:
    """Yields each place where a patch changed the seed, and the expected DB is still as upstream's seed was."""
    values = (old, new, expected)
    if old is new or place == ("session",) or (ABSENT not in (old, new) and _score_alike(old, new)):
        return
    if all(isinstance(value, dict) for value in values):
        for key in {**old, **new}:
            yield from _left_behind(child(old, key), child(new, key), child(expected, key), (*place, key))
    elif all(isinstance(value, list) for value in values) and len(old) == len(new):
        for at, item in enumerate(old):  # The task may have moved the item.
            now = expected.index(item) if item in expected and child(expected, at) != new[at] else at
            yield from _left_behind(item, new[at], child(expected, now), (*place, now))
    elif all(isinstance(value, list) for value in values):
        lacks_an_added_one = any(item not in old and item not in expected for item in new)
        has_a_removed_one = any(item not in new and item in expected for item in old)
        if lacks_an_added_one or has_a_removed_one:
            yield place
    elif (
        expected is old
        or (ABSENT not in (old, expected) and _score_alike(old, expected))
        or (new is ABSENT and isinstance(expected, dict))
    ):
        yield place


def _score_alike(first: Any, second: Any) -> bool:
    return bool(first == second) or get_dict_hash({"": first}) == get_dict_hash({"": second})


@RULES.error("key-is-not-id")
def _key_is_not_id(domain: Domain) -> Iterator[Fault]:
    fields = id_fields(case.seed for case in _cases(domain))
    for case in _cases(domain):
        for place, message in misfiled_records(case.seed, fields):
            *_, key, _ = place
            yield case.in_seed(message, place, str(key))


@RULES.error("dangling-reference")
def _dangling_reference(domain: Domain) -> Iterator[Fault]:
    for case in _cases(domain):
        for place, value, message in dangling_references(case.seed, _REFERENCES):
            yield case.in_seed(message, place, value)


@RULES.error("unknown-tool")
def _unknown_tool(domain: Domain) -> Iterator[Fault]:
    tools = [name for _, name in select(domain.value(layout.agent_file(domain)), "tools.*.name")]
    for case in _cases(domain):
        for place, name in select(case.record, "ground_truth.expected_trace.trace.*.tool_name"):
            if name and name not in tools:
                yield case.in_record(f"the trace calls {name}, which the agent lacks", place, str(name))


@RULES.error("unresolved-token")
def _unresolved_token(domain: Domain) -> Iterator[Fault]:
    for case in _cases(domain):
        record = (case.record, json.dumps(case.record), case.in_record)
        seed = (case.seed, _seed_text(domain, case), case.in_seed)
        for value, text, fault in (record, seed):
            if TOKEN.search(text):  # One search is much faster than a walk over every string.
                for place, token in residue(value, TOKEN):
                    yield fault(f"the token {token} is unresolved", place, token)


@RULES.error("inline-db-too-large")
def _inline_db_too_large(domain: Domain) -> Iterator[Fault]:
    for case in _cases(domain):
        size = len('{"db": }') + len(_seed_text(domain, case))
        if size > FRAME_BYTES:
            yield case.in_seed(f"the DB takes {size:,} bytes, and NeMo sends it in one frame of {FRAME_BYTES:,}")


def _idle_scores(domain: Domain) -> list[tuple[Case, Score]]:
    return domain.once("idle scores", lambda: [(case, _idle_score(case)) for case in _cases(domain)])


def _idle_score(case: Case) -> Score:
    after, before = _without_common_parts(layout.expected_db(case.record), case.seed)
    return Score.of(checks(after, before))


def _without_common_parts(one: dict[str, Any], other: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Drops what is the same on both sides. It decides nothing, and hashing it is most of the work."""
    first = {key: value for key, value in one.items() if key not in other or other[key] != value}
    second = {key: value for key, value in other.items() if key not in one or one[key] != value}
    for key in first.keys() & second.keys():
        if isinstance(first[key], dict) and isinstance(second[key], dict):
            first[key], second[key] = _without_common_parts(first[key], second[key])
    return first, second


@RULES.warning("idle-agent-passes")
def _idle_agent_passes(domain: Domain) -> Iterator[Fault]:
    for case, score in _idle_scores(domain):
        if score.passed:
            yield case.in_record("an agent that does nothing passes: the DB and the session stay", _EXPECTED)


@RULES.warning("idle-agent-passes-in-nemo")
def _idle_agent_passes_in_nemo(domain: Domain) -> Iterator[Fault]:
    for case, score in _idle_scores(domain):
        if [check.name for check in score.checks if not check.verdict] == ["SESSION"]:
            yield case.in_record("only the session check stops an idle agent, and NeMo does not make it", _EXPECTED)


ALL_RULES = (*RULES, *tool_rules.RULES)
