#!/usr/bin/env python3
"""Seeds faults of general kinds into tau2's tasks, and prints the share of each kind that the audit finds.

Each task gets one fault at a time, at a random place of that kind. It counts as found if the task has a new finding.
"""

import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import click
from benchpin.families import FAMILIES, Domain
from benchpin.families.tau2 import variants
from benchpin.families.tau2.layout import DB, TASKS, TASKS_COPY
from benchpin.families.tau2.rules.shared import script_of
from benchpin.families.tau2.scenarios import has_model
from benchpin.readers.values import strings, walk
from benchpin.release.model import open_release
from benchpin.runtime.benchmarks.tau2.model import writes
from benchpin.runtime.benchmarks.tau2.tasks import actions, criteria
from benchpin.runtime.places import Place, child, copied, int_if_whole
from benchpin.steps import File

Task = dict[str, Any]
_PAYMENT = r"(?:credit_card|gift_card|certificate|paypal)_\d+"
_ID = rf"(?!{_PAYMENT})(?:[a-z]+_[a-z]+_\d{{4}}|#W\d+|(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z0-9]{{6}})"
_DATE_FORMATS = {r"\d{4}-\d\d-\d\d": "%Y-%m-%d", r"\d\d/\d\d/\d{4}": "%m/%d/%Y"}
_DATE = "|".join(_DATE_FORMATS)
_MONEY_KEYS = ("amount", "refund_amount", "new_limit", "annual_income")


class Seeder:
    """Makes wrong values that look right: they come from the same DB wherever that has others of their kind."""

    def __init__(self, db: dict[str, Any], chance: random.Random) -> None:
        self.chance = chance
        self._by_key: dict[str, set[str]] = {}
        self._siblings: dict[str, list[str]] = {}
        self.names: set[str] = set()
        for place, value in strings(db):
            self._by_key.setdefault(str(place[-1]), set()).add(value)
        for user in _users(db):
            for own in ("payment_methods", "orders", "reservations", "line_ids"):
                keys = [key for key in user.get(own, ()) if isinstance(key, str)]
                self._siblings |= dict.fromkeys(keys, keys)
            if name := user.get("name") or user.get("full_name"):
                self.names.add(name if isinstance(name, str) else f"{name['first_name']} {name['last_name']}")

    def mistyped(self, value: str) -> str | None:
        digits = [at for at, letter in enumerate(value) if letter.isdecimal()]
        if not digits:
            return None
        at = self.chance.choice(digits)
        return value[:at] + self.chance.choice("123456789".replace(value[at], "")) + value[at + 1 :]

    def another_id(self, value: str) -> str | None:
        kinds = [values for key, values in sorted(self._by_key.items()) if key.endswith(("_id", "_number"))]
        return self._other(next((values for values in kinds if value in values), set()), value)

    def another_of_the_users(self, value: str) -> str | None:
        return self._other(set(self._siblings.get(value, ())), value)

    def another_name(self, value: str) -> str | None:
        return self._other(self.names if " " in value else {name.split()[0] for name in self.names}, value)

    def another_date(self, value: str) -> str | None:
        form = next(form for shape, form in _DATE_FORMATS.items() if re.fullmatch(shape, value))
        return (datetime.strptime(value, form) + timedelta(self.chance.choice([-2, -1, 1, 2]))).strftime(form)

    def another_amount(self, value: Any) -> Any:
        wrong = round(float(value) + self.chance.randint(1, 50), 2)
        return type(value)(int_if_whole(wrong))

    def _other(self, values: set[str], value: str) -> str | None:
        others = sorted(values - {value})
        return self.chance.choice(others) if others else None


def _users(db: dict[str, Any]) -> list[dict[str, Any]]:
    return list(db["customers"] if "customers" in db else db["users"].get("data", db["users"]).values())


def _arguments_of_writes(task: Task) -> Iterator[tuple[Any, Place, Any]]:
    """Yields each gold write with each place and value in it. Banking's nested JSON text is opened first."""
    for action in actions(task):
        given = action.get("arguments") or {}
        if isinstance(given.get("arguments"), str):
            given["arguments"] = json.loads(given["arguments"])
        if writes(action["name"]):
            yield from ((given, place, value) for place, value in walk(given) if place)


def in_gold(is_of_kind: Callable[[str, Any], object], wrong: Callable[[Seeder, Any], Any]) -> "Seed":
    def seed(task: Task, seeder: Seeder) -> bool:
        found = []
        for given, place, right in _arguments_of_writes(task):
            key = next(key for key in reversed(place) if isinstance(key, str))
            if is_of_kind(key, right) and (value := wrong(seeder, right)) is not None:
                found.append((reduce(child, place[:-1], given), place[-1], value))
        if found:
            holder, at, value = seeder.chance.choice(found)
            holder[at] = value
        return bool(found)

    return seed


def in_script(shape: Callable[[Seeder], str], wrong: Callable[[Seeder, Any], Any]) -> "Seed":
    def seed(task: Task, seeder: Seeder) -> bool:
        script = json.dumps(task["user_scenario"])
        values = sorted(set(re.findall(rf"(?<![\w$#.])(?:{shape(seeder)})(?!\w)", script_of(task))))
        found = [(value, other) for value in values if (other := wrong(seeder, value))]
        if found:
            task["user_scenario"] = json.loads(script.replace(*seeder.chance.choice(found)))
        return bool(found)

    return seed


def amount_to_say(task: Task, seeder: Seeder) -> bool:
    texts = criteria(task).get("communicate_info") or []
    found = [at for at, text in enumerate(texts) if re.fullmatch(r"\d{3,5}|\d+\.\d+", text)]
    if found:
        at = seeder.chance.choice(found)
        texts[at] = seeder.another_amount(texts[at])
    return bool(found)


def dropped_write(task: Task, seeder: Seeder) -> bool:
    found = [at for at, action in enumerate(actions(task)) if writes(action["name"])]
    if found:
        del actions(task)[seeder.chance.choice(found)]
    return bool(found)


def _is_id(key: str, value: Any) -> bool:
    return isinstance(value, str) and key.endswith(("_id", "_ids", "flight_number")) and "payment" not in key


def _is_amount(key: str, value: Any) -> bool:
    return key in _MONEY_KEYS and isinstance(value, int | float)


Seed = Callable[[Task, Seeder], bool]
"""Puts one fault into a task, and returns whether the task had a place for it."""

KINDS: dict[str, Seed] = {
    "Gold: a mistyped id": in_gold(_is_id, Seeder.mistyped),
    "Gold: another id of the DB": in_gold(_is_id, Seeder.another_id),
    "Gold: another of the user's orders, trips or lines": in_gold(_is_id, Seeder.another_of_the_users),
    "Gold: another amount": in_gold(_is_amount, Seeder.another_amount),
    "Gold: another date": in_gold(lambda _, value: re.fullmatch(_DATE, str(value)), Seeder.another_date),
    "Gold: another name": in_gold(lambda key, _: key in ("first_name", "name", "customer_name"), Seeder.another_name),
    "Gold: another of the user's payment methods": in_gold(
        lambda key, _: "payment" in key, Seeder.another_of_the_users
    ),
    "Gold: a dropped write": dropped_write,
    "Caller: a mistyped id": in_script(lambda _: _ID, Seeder.mistyped),
    "Caller: another id of the DB": in_script(lambda _: _ID, Seeder.another_id),
    "Caller: another name": in_script(lambda seeder: "|".join(sorted(seeder.names)), Seeder.another_name),
    "Caller: a mistyped email, zip code or phone number": in_script(
        lambda _: r"[\w.]+@[\w.]+\w|\d{5}|\d{3}-\d{3}-\d{4}", Seeder.mistyped
    ),
    "Caller: another date": in_script(lambda _: _DATE, Seeder.another_date),
    "`communicate_info`: another amount": amount_to_say,
}


class Recall(NamedTuple):
    found: Counter[str]
    seeded: Counter[str]


def findings_by_task(domain: Domain, tasks: list[Task]) -> dict[str | None, set[tuple[str, str | None]]]:
    """Audits the domain with these tasks. It leaves out any second copy of them, which would give each fault away."""
    files = {name: file for name, file in domain.files.items() if name != TASKS_COPY}
    seeded = Domain(domain.name, files | {TASKS: File.of(TASKS, tasks, domain.file(TASKS).origin)})
    found: dict[str | None, set[tuple[str, str | None]]] = {}
    for rule in FAMILIES["tau2"].rules:
        if rule.applies is None or rule.applies(seeded):
            for fault in rule.check(seeded):
                found.setdefault(fault.scenario, set()).add((rule.name, fault.value))
    return found


def measure(domain: Domain, recall: Recall, random_seed: int) -> None:
    original = domain.value(TASKS)
    before = findings_by_task(domain, original)
    seeder = Seeder(domain.db(DB), random.Random(random_seed))
    for kind, seed in KINDS.items():
        tasks = copied(original)
        seeded = [task["id"] for task in tasks if seed(task, seeder)]
        after = findings_by_task(domain, tasks)
        recall.seeded[kind] += len(seeded)
        recall.found[kind] += sum(not after.get(key, set()) <= before.get(key, set()) for key in seeded)


def table(root: Path, random_seed: int = 0) -> list[str]:
    """Returns the lines of a Markdown table, with a column for the domains whose gold is replayed, and one without."""
    replayed = Recall(Counter(), Counter())
    others = Recall(Counter(), Counter())
    for domain in open_release(root, lenient=True).domains.values():
        if TASKS in domain.files and variants.variant_of(domain):
            measure(domain, replayed if has_model(domain) else others, random_seed)
    if not replayed.seeded + others.seeded:
        raise click.ClickException(f"{root} holds none of tau2's four domains; name a data root or a release")
    lines = ["| Seeded fault | Airline and retail | Telecom and banking |", "| --- | --- | --- |"]
    for kind in KINDS:
        cells = [
            f"{found[kind]} of {seeded[kind]}" if seeded[kind] else "none seeded"
            for found, seeded in (replayed, others)
        ]
        lines.append(f"| {' | '.join([kind, *cells])} |")
    return lines


@click.command(help=__doc__)
@click.argument("root", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", default=0, help="The seed of the random choices.")
def main(root: Path, seed: int) -> None:
    click.echo("\n".join(table(root, seed)))


if __name__ == "__main__":
    main()
