"""Holds what tau2's texts say against its data: assertions against the gold, and documents against themselves."""

import calendar
import json
import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, Rule, RuleSet, residue
from benchpin.families.tau2 import layout
from benchpin.families.tau2.answers import Solved, has_model, solved_tasks
from benchpin.families.tau2.layout import DB, TASKS
from benchpin.families.tau2.rules.faults import in_task, only, script_of
from benchpin.readers.values import strings
from benchpin.runtime.benchmarks.tau2.scoring import actions, criteria
from benchpin.runtime.places import Place, select

RULES = RuleSet()

_RESIDUE = re.compile(r"(?a)\$\d[\d,.]* days\b|\[\[\w+\]\]|\{\{\w+\}\}")
_DOLLARS = re.compile(r"(?a)\$(\d[\d,]*(?:\.\d+)?)")
_OF_A_CHARGE = re.compile(r"(?ai)\b(charg\w+|pa(y|ys|id|yments?)|refund\w*)\b")
_NEGATED = re.compile(r"(?ai)\b(not|no|never|would|if)\b|n't")
_MONTHS = {
    name.lower(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names)
    if name
}
_DAY = re.compile(rf"(?ai)\b({'|'.join(_MONTHS)})\.? (\d\d?)(?:st|nd|rd|th)?\b|\b\d{{4}}-(\d\d)-(\d\d)")
_PERCENT = re.compile(r"(?a)(\d+(?:\.\d+)?) ?%")
_BARE_PERIOD = re.compile(
    r"(?ai)\b(?:period of|(?:waived|runs|lasts|valid|covered|protected) for) \d+(?=\.(?!\d)|,(?!\d)| is\b|$)"
)
_AGE = re.compile(r"(?ai)\b(\d\d)[- ]years?[- ]old\b")
_MOST_PAYMENTS = 12


def _assertions(position: int, task: dict[str, Any]) -> Iterator[tuple[Place, str]]:
    return strings(criteria(task).get("nl_assertions"), (position, "evaluation_criteria", "nl_assertions"))


def _cents(amount: Any) -> int:
    return round(100 * float(str(amount).replace(",", "")))


def _sums_paid(solved: Solved) -> set[int]:
    """In cents: each payment or refund that the gold makes or promises, and each sum of them."""
    amounts = []
    for table, records in solved.answer.changes.items():
        for key, record in records.items():
            # After a return, an assertion may name what is left of an order's first payment.
            is_return = record.get("return_items")
            earlier = 0 if is_return else len(solved.answer.seed[table].get(key, {}).get("payment_history", []))
            for entry in record.get("payment_history", [])[earlier:]:
                amounts.append(-entry["amount"] if entry.get("transaction_type") == "refund" else entry["amount"])
            prices = {item["item_id"]: item["price"] for item in record.get("items", [])}
            amounts += [-prices[item] for item in record.get("return_items") or []]
            amounts.append(record.get("exchange_price_difference"))
    cents = [_cents(amount) for amount in amounts if amount][:_MOST_PAYMENTS]
    return {abs(sum(some)) for size in range(1, len(cents) + 1) for some in combinations(cents, size)}


def _asserted_amount(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        sums = _sums_paid(solved) if not solved.replay.failed else set()
        for place, text in _assertions(solved.position, solved.task):
            if sums and _OF_A_CHARGE.search(text) and not _NEGATED.search(text):
                for amount in (amount.rstrip(",") for amount in _DOLLARS.findall(text)):
                    if _cents(amount) not in sums:
                        message = f"an assertion has ${amount} paid, which is no gold payment and no sum of them"
                        yield in_task(domain, place, message, amount)


RULES.append(Rule("asserted-amount", "error", _asserted_amount, has_model))


def _days(text: str) -> dict[tuple[int, int], str]:
    return {
        (_MONTHS[day[1].lower()] if day[1] else int(day[3]), int(day[2] or day[4])): day[0]
        for day in _DAY.finditer(text)
    }


@RULES.warning("asserted-date")
def _asserted_date(domain: Domain) -> Iterator[Fault]:
    today = _days(domain.text("policy.md")) if "policy.md" in domain.files else {}
    for position, task in enumerate(domain.value(TASKS)):
        for place, text in _assertions(position, task):
            asserted = _days(text)
            known = today | _days(f"{script_of(task)} {json.dumps(actions(task))}") if asserted else {}
            for written in (written for day, written in asserted.items() if day not in known):
                message = f"an assertion names {written}, which is in neither the gold nor the caller's script"
                yield in_task(domain, place, message, written)


@RULES.error("template-residue")
def _template_residue(domain: Domain) -> Iterator[Fault]:
    for name in [*layout.documents(domain), *(name for name in domain.files if name.endswith("policy.md"))]:
        for place, found in residue(domain.value(name), _RESIDUE):
            yield Fault(f"{json.dumps(found)} is left over from a template", name, place, value=found)


def _title_contradicts_body(domain: Domain) -> Iterator[Fault]:
    for name in layout.documents(domain):
        in_title, in_body = (
            {float(rate) for rate in _PERCENT.findall(domain.value(name)[key])} for key in ("title", "content")
        )
        for rate in sorted(in_title - in_body) if in_body else []:
            yield Fault(f"the title says {rate:g}%, and the body never does", name, ("title",), value=f"{rate:g}%")


def _period_without_unit(domain: Domain) -> Iterator[Fault]:
    for name in layout.documents(domain):
        for place, found in residue(domain.value(name), _BARE_PERIOD):
            yield Fault(f"{json.dumps(found)} has no unit of time", name, place, value=found)


def _age_contradicts_birth_date(domain: Domain) -> Iterator[Fault]:
    db = domain.db(DB)
    years = [int(str(day)[:4]) for _, day in select(db, "bills.*.issue_date") if str(day)[:4].isdecimal()]
    for position, task in enumerate(domain.value(TASKS) if years else []):
        script = script_of(task)
        for _, customer in select(db, "customers.*"):
            name, born = (str(customer.get(key)) for key in ("full_name", "date_of_birth"))
            age = _AGE.search(script)
            if (
                age
                and name in script
                and born[:4].isdecimal()
                and not 0 <= max(years) - int(born[:4]) - int(age[1]) <= 1
            ):
                message = f"the caller is told that they are {age[1]}, and the DB has them born on {born}"
                yield in_task(domain, (position, "user_scenario"), message, age[1])


RULES += [
    Rule("title-contradicts-body", "error", _title_contradicts_body, only("banking")),
    Rule("period-without-unit", "warning", _period_without_unit, only("banking")),
    Rule("age-contradicts-birth-date", "warning", _age_contradicts_birth_date, only("telecom")),
]
