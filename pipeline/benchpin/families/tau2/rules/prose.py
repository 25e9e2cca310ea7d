"""Checks what tau2's texts say against its data: assertions against the gold, and documents against themselves."""

import calendar
import json
import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet, residue
from benchpin.families.tau2 import layout
from benchpin.families.tau2.answers import Solved, has_model, solved_tasks
from benchpin.families.tau2.layout import DB, TASKS
from benchpin.families.tau2.rules.faults import in_task, only, script_of
from benchpin.readers.values import strings
from benchpin.runtime.benchmarks.tau2.tasks import actions, criteria
from benchpin.runtime.places import Place, select

RULES = RuleSet()

_RESIDUE = re.compile(r"(?a)\$\d[\d,.]* days\b|\[\[\w+\]\]|\{\{\w+\}\}")
_DOLLARS = re.compile(r"(?a)\$(\d[\d,]*(?:\.\d+)?)")
_OF_A_CHARGE = re.compile(r"(?ai)\b(charg\w+|pa(y|ys|id|yments?)|refund\w*)\b")
_NEGATED = re.compile(r"(?ai)\b(not|no|never|would|if)\b|n't")
_MONTHS = {calendar.month_name[number].lower(): number for number in range(1, 13)}
_MONTHS |= {calendar.month_abbr[number].lower(): number for number in range(1, 13)}
_DAY = re.compile(rf"(?ai)\b({'|'.join(_MONTHS)})\.? (\d\d?)(?:st|nd|rd|th)?\b|\b\d{{4}}-(\d\d)-(\d\d)")
_PERCENT = re.compile(r"(?a)(\d+(?:\.\d+)?) ?%")
_BARE_PERIOD = re.compile(
    r"(?ai)\b(?:period of|(?:waived|runs|lasts|valid|covered|protected) for) \d+(?=\.(?!\d)|,(?!\d)| is\b|$)"
)
_AGE = re.compile(r"(?ai)\b(\d\d)[- ]years?[- ]old\b")
_MAX_PAYMENTS = 12  # Every subset of them is summed.


def _assertions(position: int, task: dict[str, Any]) -> Iterator[tuple[Place, str]]:
    return strings(criteria(task).get("nl_assertions"), (position, "evaluation_criteria", "nl_assertions"))


def _cents(amount: Any) -> int:
    return round(100 * float(str(amount).replace(",", "")))


def _payments(record: dict[str, Any], before: dict[str, Any]) -> Iterator[Any]:
    """Yields each payment that a changed order or reservation makes or promises. A refund is negative."""
    returned = record.get("return_items") or []
    # After a return, an assertion may name what is left of an order's first payment.
    earlier = 0 if returned else len(before.get("payment_history", []))
    for entry in record.get("payment_history", [])[earlier:]:
        yield -entry["amount"] if entry.get("transaction_type") == "refund" else entry["amount"]
    prices = {item["item_id"]: item["price"] for item in record.get("items", [])}
    yield from (-prices[item] for item in returned)
    yield record.get("exchange_price_difference")


def _sums_paid(solved: Solved) -> set[int]:
    """Returns each payment or refund of the gold, and each sum of them, in cents."""
    amounts: list[Any] = []
    for table, records in solved.answer.changes.items():
        for key, record in records.items():
            amounts += _payments(record, solved.answer.seed[table].get(key, {}))
    cents = [_cents(amount) for amount in amounts if amount][:_MAX_PAYMENTS]
    return {abs(sum(subset)) for size in range(1, len(cents) + 1) for subset in combinations(cents, size)}


@RULES.error("asserted-amount", applies=has_model)
def _asserted_amount(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        sums = set() if solved.replay.failed else _sums_paid(solved)
        for place, text in _assertions(solved.position, solved.task):
            if not sums or not _OF_A_CHARGE.search(text) or _NEGATED.search(text):
                continue
            for written in _DOLLARS.findall(text):
                amount = written.rstrip(",")
                if _cents(amount) not in sums:
                    message = f"an assertion has ${amount} paid, which is no gold payment and no sum of them"
                    yield in_task(domain, place, message, amount)


def _days(text: str) -> dict[tuple[int, int], str]:
    """Returns each month and day that a text names, with the way in which it is written."""
    days = {}
    for match in _DAY.finditer(text):
        month_name, day, iso_month, iso_day = match.groups()
        month = _MONTHS[month_name.lower()] if month_name else int(iso_month)
        days[month, int(day or iso_day)] = match[0]
    return days


@RULES.warning("asserted-date")
def _asserted_date(domain: Domain) -> Iterator[Fault]:
    in_policy = _days(domain.text("policy.md")) if "policy.md" in domain.files else {}
    for position, task in enumerate(domain.value(TASKS)):
        for place, text in _assertions(position, task):
            for day, written in _days(text).items():
                in_gold_or_script = _days(f"{script_of(task)} {json.dumps(actions(task))}")
                if day not in in_policy and day not in in_gold_or_script:
                    message = f"an assertion names {written}, which is in neither the gold nor the caller's script"
                    yield in_task(domain, place, message, written)


@RULES.error("template-residue")
def _template_residue(domain: Domain) -> Iterator[Fault]:
    policies = [name for name in domain.files if name.endswith("policy.md")]
    for name in layout.documents(domain) + policies:
        for place, found in residue(domain.value(name), _RESIDUE):
            yield Fault(f"{json.dumps(found)} is left over from a template", name, place, value=found)


def _rates(text: str) -> set[float]:
    return {float(rate) for rate in _PERCENT.findall(text)}


@RULES.error("title-contradicts-body", applies=only("banking"))
def _title_contradicts_body(domain: Domain) -> Iterator[Fault]:
    for name in layout.documents(domain):
        in_title = _rates(domain.value(name)["title"])
        in_body = _rates(domain.value(name)["content"])
        if not in_body:
            continue
        for rate in sorted(in_title - in_body):
            yield Fault(f"the title says {rate:g}%, and the body never does", name, ("title",), value=f"{rate:g}%")


@RULES.warning("period-without-unit", applies=only("banking"))
def _period_without_unit(domain: Domain) -> Iterator[Fault]:
    for name in layout.documents(domain):
        for place, found in residue(domain.value(name), _BARE_PERIOD):
            yield Fault(f"{json.dumps(found)} has no unit of time", name, place, value=found)


def _year(date: Any) -> int | None:
    digits = str(date)[: len("YYYY")]
    return int(digits) if digits.isdecimal() else None


@RULES.warning("age-contradicts-birth-date", applies=only("telecom"))
def _age_contradicts_birth_date(domain: Domain) -> Iterator[Fault]:
    db = domain.db(DB)
    bill_years = [_year(date) for _, date in select(db, "bills.*.issue_date")]
    this_year = max((year for year in bill_years if year is not None), default=None)
    if this_year is None:
        return
    for position, task in enumerate(domain.value(TASKS)):
        script = script_of(task)
        age = _AGE.search(script)
        for _, customer in select(db, "customers.*"):
            born = customer.get("date_of_birth")
            birth_year = _year(born)
            if not age or birth_year is None or str(customer.get("full_name")) not in script:
                continue
            age_after_birthday = this_year - birth_year
            if int(age[1]) not in (age_after_birthday, age_after_birthday - 1):
                message = f"the caller is told that they are {age[1]}, and the DB has them born on {born}"
                yield in_task(domain, (position, "user_scenario"), message, age[1])
