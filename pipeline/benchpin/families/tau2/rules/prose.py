"""Checks the wording of tau2's texts: assertions against the gold, and documents against themselves."""

import json
import re
from collections.abc import Iterator
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet, residue
from benchpin.families.tau2 import layout
from benchpin.families.tau2.layout import DB, TASKS
from benchpin.families.tau2.rules.facts import MONTHS
from benchpin.families.tau2.rules.faults import in_criteria, in_task, only, script_of
from benchpin.runtime.benchmarks.tau2.tasks import actions
from benchpin.runtime.places import select

RULES = RuleSet()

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
