"""Checks what tau2's texts say: amounts and dates against the gold, and documents against themselves."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet, residue
from benchpin.families.tau2 import layout
from benchpin.families.tau2.layout import DB, TASKS
from benchpin.families.tau2.rules.shared import MONTHS, in_criteria, in_task, only, script_of, served_users
from benchpin.families.tau2.scenarios import Solved, has_model, solved_tasks
from benchpin.readers.values import walk
from benchpin.runtime.benchmarks.tau2.tasks import actions
from benchpin.runtime.places import select

RULES = RuleSet()

_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_DOLLARS = re.compile(rf"(?a)\$({_NUMBER})")
_ONLY_AN_AMOUNT = re.compile(r"(?a)\$?(\d{1,3}(?:,?\d{3})?(?:\.\d\d?)?)")
_OF_A_CHARGE = re.compile(r"(?ai)\b(charg\w+|pa(y|ys|id|yments?)|refund\w*)\b")
_NEGATED = re.compile(r"(?ai)\b(not|no|never|would|if)\b|n't")
_SUMMED_IN_A_RECORD = ("payment_methods.*.amount", "payment_methods.*.balance", "items.*.price", "flights.*.price")
_MAX_SUMMED = 12  # Every subset of them is summed.
_COUNTS = range(32)  # Of bags, options or days.
_YEARS = range(1900, 2100)
_SHARES = range(1, 6)  # A sum may be said for each leg, or each of up to five passengers.


def _cents(amount: Any) -> int:
    return round(100 * float(str(amount).replace(",", "")))


def _sums(amounts: Iterable[Any]) -> set[int]:
    """Returns each amount, and each sum of them, in cents and without its sign."""
    cents = [_cents(amount) for amount in amounts if amount][:_MAX_SUMMED]
    return {abs(sum(subset)) for size in range(1, len(cents) + 1) for subset in combinations(cents, size)}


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
    """Returns the sums of the gold's payments and refunds. They are not known if one of its writes fails."""
    if solved.replay.failed:
        return set()
    amounts: list[Any] = []
    for table, records in solved.answer.changes.items():
        for key, record in records.items():
            amounts += _payments(record, solved.answer.seed[table].get(key, {}))
    return _sums(amounts)


@RULES.by_wording("asserted-amount", applies=has_model)
def _asserted_amount(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        sums = _sums_paid(solved)
        for place, text in in_criteria(solved.position, solved.task, "nl_assertions"):
            if not sums or not _OF_A_CHARGE.search(text) or _NEGATED.search(text):
                continue
            for written in _DOLLARS.findall(text):
                amount = written.rstrip(",")
                if _cents(amount) not in sums:
                    message = f"an assertion has ${amount} paid, which is no gold payment and no sum of them"
                    yield in_task(domain, place, message, amount)


def _other_amounts(domain: Domain, solved: Solved) -> set[int]:
    """Returns what else an agent may be asked to say: a number in the task or on file, or a total of those."""
    before = [record for user in served_users(domain, solved.task) for record in user.records]
    after = [record for _, record in select(solved.answer.changes, "*.*")]
    policy = domain.text("policy.md") if "policy.md" in domain.files else ""
    amounts = set(map(_cents, re.findall(rf"(?a){_NUMBER}", f"{script_of(solved.task)} {policy}")))
    amounts |= _numbers_in([before, after, actions(solved.task)])
    amounts |= _sums(map(_total_paid, before)) | _sums(map(_total_paid, after))
    for record in (*before, *after):
        amounts |= set(_prices_of_other_variants(record, solved.answer.seed))
        for path in _SUMMED_IN_A_RECORD:
            amounts |= _sums(amount for _, amount in select(record, path))
    for _, expression in select(actions(solved.task), "*.arguments.expression"):
        amounts |= _sums(re.findall(r"(?a)-?\d+(?:\.\d+)?", str(expression).replace(" ", "")))
    return amounts


def _numbers_in(value: Any) -> set[int]:
    return {_cents(leaf) for _, leaf in walk(value) if re.fullmatch(r"(?a)-?\d{1,9}(\.\d+)?", str(leaf))}


def _prices_of_other_variants(order: Any, seed: dict[str, Any]) -> Iterator[int]:
    """Yields what each item could be exchanged for, and the difference."""
    for _, item in select(order, "items.*"):
        for _, price in select(seed["products"].get(item["product_id"]), "variants.*.price"):
            yield _cents(price)
            yield abs(_cents(price) - _cents(item["price"]))


def _total_paid(record: Any) -> float:
    return sum(entry["amount"] for _, entry in select(record, "payment_history.*"))


def _in_whole_dollars(amounts: set[int]) -> set[int]:
    return {whole for cents in amounts for whole in (cents - cents % 100, round(cents, -2))}


@RULES.warning("communicated-amount", applies=has_model)
def _communicated_amount(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        texts = in_criteria(solved.position, solved.task, "communicate_info")
        to_say = {place: match[1] for place, text in texts if (match := _ONLY_AN_AMOUNT.fullmatch(text.strip()))}
        sums = _sums_paid(solved) if to_say else set()
        # Where one amount is the gold's, another may be what a choice that was not taken would have cost.
        if not sums or not sums.isdisjoint(map(_cents, to_say.values())):
            continue
        shares = {total // number for total in sums for number in _SHARES if total % number == 0}
        explained = _other_amounts(domain, solved) | shares | _in_whole_dollars(sums)
        for place, amount in to_say.items():
            may_be_no_amount = amount.isdecimal() and (int(amount) in _COUNTS or int(amount) in _YEARS)
            if not may_be_no_amount and _cents(amount) not in explained:
                message = f"the agent must say {amount}, which is no sum of the gold's payments or of amounts on file"
                yield in_task(domain, place, message, amount)


_RESIDUE = re.compile(r"(?a)\$\d[\d,.]* days\b|\[\[\w+\]\]|\{\{\w+\}\}")
_DAY = re.compile(rf"(?ai)\b({'|'.join(MONTHS)})\.? (\d\d?)(?:st|nd|rd|th)?\b|\b\d{{4}}-(\d\d)-(\d\d)")
_PERCENT = re.compile(r"(?a)(\d+(?:\.\d+)?) ?%")
_BARE_PERIOD = re.compile(
    r"(?ai)\b(?:period of|(?:waived|runs|lasts|valid|covered|protected) for) \d+(?=\.(?!\d)|,(?!\d)| is\b|$)"
)
_AGE = re.compile(r"(?ai)\b(\d\d)[- ]years?[- ]old\b")


def _days(text: str) -> dict[tuple[int, int], str]:
    """Returns each month and day that a text names, with the way in which it is written."""
    days = {}
    for match in _DAY.finditer(text):
        month_name, day, iso_month, iso_day = match.groups()
        month = MONTHS[month_name.lower()] if month_name else int(iso_month)
        days[month, int(day or iso_day)] = match[0]
    return days


@RULES.by_wording("asserted-date")
def _asserted_date(domain: Domain) -> Iterator[Fault]:
    in_policy = _days(domain.text("policy.md")) if "policy.md" in domain.files else {}
    for position, task in enumerate(domain.value(TASKS)):
        for place, text in in_criteria(position, task, "nl_assertions"):
            for day, written in _days(text).items():
                in_gold_or_script = _days(f"{script_of(task)} {json.dumps(actions(task))}")
                if day not in in_policy and day not in in_gold_or_script:
                    message = f"an assertion names {written}, which is in neither the gold nor the caller's script"
                    yield in_task(domain, place, message, written)


@RULES.by_wording("template-residue")
def _template_residue(domain: Domain) -> Iterator[Fault]:
    policies = [name for name in domain.files if name.endswith("policy.md")]
    for name in layout.documents(domain) + policies:
        for place, found in residue(domain.value(name), _RESIDUE):
            yield Fault(f"{json.dumps(found)} is left over from a template", name, place, value=found)


def _rates(text: str) -> set[float]:
    return {float(rate) for rate in _PERCENT.findall(text)}


@RULES.by_wording("title-contradicts-body", applies=only("banking"))
def _title_contradicts_body(domain: Domain) -> Iterator[Fault]:
    for name in layout.documents(domain):
        in_title = _rates(domain.value(name)["title"])
        in_body = _rates(domain.value(name)["content"])
        if not in_body:
            continue
        for rate in sorted(in_title - in_body):
            yield Fault(f"the title says {rate:g}%, and the body never does", name, ("title",), value=f"{rate:g}%")


@RULES.by_wording("period-without-unit", applies=only("banking"))
def _period_without_unit(domain: Domain) -> Iterator[Fault]:
    for name in layout.documents(domain):
        for place, found in residue(domain.value(name), _BARE_PERIOD):
            yield Fault(f"{json.dumps(found)} has no unit of time", name, place, value=found)


def _year(date: Any) -> int | None:
    digits = str(date)[: len("YYYY")]
    return int(digits) if digits.isdecimal() else None


@RULES.by_wording("age-contradicts-birth-date", applies=only("telecom"))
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
