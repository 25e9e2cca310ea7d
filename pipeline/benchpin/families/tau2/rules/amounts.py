"""Holds the amounts that a task asserts, or wants said, against the money that its gold moves."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2.answers import Solved, has_model, solved_tasks
from benchpin.families.tau2.rules.faults import in_criteria, in_task, script_of
from benchpin.families.tau2.rules.profiles import served_users
from benchpin.readers.values import walk
from benchpin.runtime.benchmarks.tau2.tasks import actions
from benchpin.runtime.places import select

RULES = RuleSet(applies=has_model)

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


@RULES.by_wording("asserted-amount")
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


@RULES.warning("communicated-amount")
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
