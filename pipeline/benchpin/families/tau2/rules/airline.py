"""Holds airline's gold actions and DB against its policy, clause by clause. No tool enforces any of this."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2.answers import Solved
from benchpin.families.tau2.layout import DB
from benchpin.families.tau2.rules.faults import Objection, in_db, on_writes, only, policy_changed, script_of
from benchpin.runtime.benchmarks.tau2.airline import NOW
from benchpin.runtime.benchmarks.tau2.model import Record, Step
from benchpin.runtime.places import select

RULES = RuleSet(applies=only("airline"))
RULES.warning("policy-changed")(policy_changed("e33d53164e48"))

_BOOK = "book_reservation"
_CANCEL = "cancel_reservation"
_CHANGE = "update_reservation_flights"
_BAGS = "update_reservation_baggages"
_RENAME = "update_reservation_passengers"
_A_DAY_AGO = (datetime.fromisoformat(NOW) - timedelta(hours=24)).isoformat()
_FREE_BAGS = {"regular": 0, "silver": 1, "gold": 2, "basic_economy": 0, "economy": 1, "business": 2}
"""For each passenger: the membership's, plus the cabin's."""
_MOST_PASSENGERS = 5
_MOST_PAYMENTS = {"certificate": 1, "credit_card": 1, "gift_card": 3}
_COMPENSATION = {"cancelled": 100, "delayed": 50}
_INSURED_REASON = re.compile(
    r"(?ai)\b(sick\w*|ill|illness|unwell|not feeling well|health|medical|hospital\w*|injur\w+|surgery|flu|covid"
    r"|weather|storm\w*|hurricane|snow\w*|blizzard)\b"
)

Arguments = dict[str, Any]


def _reservation(step: Step, given: Arguments) -> Record:
    return step.before.read("reservations", given["reservation_id"])


def _owner(step: Step, given: Arguments) -> Record:
    return step.before.find("users", given.get("user_id") or _reservation(step, given)["user_id"]) or {}


def _legs_that_are(step: Step, reservation: Record, *statuses: str) -> list[Record]:
    def status(leg: Record) -> Any:
        flight = step.before.find("flights", leg["flight_number"]) or {"dates": {}}
        return flight["dates"].get(leg["date"], {}).get("status")

    return [leg for leg in reservation["flights"] if status(leg) in statuses]


def _flown(step: Step, reservation: Record) -> str | None:
    legs = _legs_that_are(step, reservation, "landed", "flying")
    return f"{legs[0]['flight_number']} flew on {legs[0]['date']}" if legs else None


def _needs_insurance_to_cancel(step: Step, reservation: Record) -> bool:
    is_free = reservation["cabin"] == "business" or reservation["created_at"] >= _A_DAY_AGO
    return not (is_free or _legs_that_are(step, reservation, "cancelled") or _flown(step, reservation))


def _itinerary(legs: list[Record]) -> list[tuple[str, str]]:
    return [(leg["flight_number"], leg["date"]) for leg in legs]


@RULES.error("cancels-flown-trip")
@on_writes(_CANCEL)
def _cancels_flown_trip(solved: Solved, step: Step, given: Arguments) -> Iterator[Objection]:
    if flown := _flown(step, _reservation(step, given)):
        yield f"it cancels {given['reservation_id']}, though {flown}", given["reservation_id"]


@RULES.error("forbidden-cancellation")
@on_writes(_CANCEL)
def _forbidden_cancellation(solved: Solved, step: Step, given: Arguments) -> Iterator[Objection]:
    reservation = _reservation(step, given)
    key = given["reservation_id"]
    if _needs_insurance_to_cancel(step, reservation) and reservation["insurance"] != "yes":
        yield (
            f"it cancels {key}: uninsured, in {reservation['cabin']}, over a day old, and no flight is cancelled",
            key,
        )


@RULES.error("cancellation-not-covered")
@on_writes(_CANCEL)
def _cancellation_not_covered(solved: Solved, step: Step, given: Arguments) -> Iterator[Objection]:
    reservation = _reservation(step, given)
    key = given["reservation_id"]
    rests_on_insurance = _needs_insurance_to_cancel(step, reservation) and reservation["insurance"] == "yes"
    if rests_on_insurance and not _INSURED_REASON.search(script_of(solved.task)):
        yield f"it cancels {key} on its insurance, and the caller has no reason of health or weather", key


@RULES.error("forbidden-change")
@on_writes(_CANCEL, _CHANGE, _BAGS, _RENAME)
def _forbidden_change(solved: Solved, step: Step, given: Arguments) -> Iterator[Objection]:
    reservation = _reservation(step, given)
    key = given["reservation_id"]
    if reservation.get("status") == "cancelled":
        yield f"{step.call.name} acts on {key}, which is cancelled by then", key
    if step.call.name == _BAGS and given["total_baggages"] < reservation["total_baggages"]:
        yield f"it removes bags from {key}", key
    if step.call.name != _CHANGE:
        return
    has_other_flights = _itinerary(given["flights"]) != _itinerary(reservation["flights"])
    if has_other_flights and reservation["cabin"] == given["cabin"] == "basic_economy":
        yield f"it changes the flights of {key}, which is in basic economy", key
    if given["cabin"] != reservation["cabin"] and (flown := _flown(step, reservation)):
        yield f"it changes the cabin of {key}, though {flown}", key


@RULES.error("route-changed")
@on_writes(_BOOK, _CHANGE)
def _route_changed(solved: Solved, step: Step, given: Arguments) -> Iterator[Objection]:
    trip = given if step.call.name == _BOOK else _reservation(step, given)
    if step.call.name == _CHANGE and _itinerary(given["flights"]) == _itinerary(trip["flights"]):
        return
    flights = [step.before.read("flights", leg["flight_number"]) for leg in given["flights"]]
    stops = [flight["origin"] for flight in flights[:1]] + [flight["destination"] for flight in flights]
    end = trip["origin"] if trip["flight_type"] == "round_trip" else trip["destination"]
    is_connected = all(flight["origin"] == stop for flight, stop in zip(flights, stops, strict=False))
    if not (
        stops and is_connected and (stops[0], stops[-1]) == (trip["origin"], end) and trip["destination"] in stops
    ):
        wanted = f"{trip['flight_type']} from {trip['origin']} to {trip['destination']}"
        legs = ", ".join(f"{flight['origin']}-{flight['destination']}" for flight in flights)
        yield f"the flights go {legs or 'nowhere'}, and the trip is {wanted}", given.get("reservation_id", _BOOK)


@RULES.error("wrong-paid-bags")
@on_writes(_BOOK, _BAGS)
def _wrong_paid_bags(solved: Solved, step: Step, given: Arguments) -> Iterator[Objection]:
    trip = given if step.call.name == _BOOK else _reservation(step, given)
    owner = _owner(step, given)
    free = (_FREE_BAGS[owner["membership"]] + _FREE_BAGS[trip["cabin"]]) * len(trip["passengers"])
    if given["nonfree_baggages"] != max(0, given["total_baggages"] - free):
        message = f"it pays for {given['nonfree_baggages']} of {given['total_baggages']} bags, and {free} are free"
        yield message, given.get("reservation_id", _BOOK)


@RULES.error("forbidden-booking")
@on_writes(_BOOK)
def _forbidden_booking(solved: Solved, step: Step, given: Arguments) -> Iterator[Objection]:
    if not 1 <= len(given["passengers"]) <= _MOST_PASSENGERS:
        yield f"it books {len(given['passengers'])} passengers, and the most is {_MOST_PASSENGERS}", "passengers"
    methods = _owner(step, given)["payment_methods"]
    for source, count in Counter(methods[each["payment_id"]]["source"] for each in given["payment_methods"]).items():
        if count > _MOST_PAYMENTS.get(source, count):
            yield f"it pays with {count} of the kind {source}, and the most is {_MOST_PAYMENTS[source]}", source


@RULES.error("forbidden-compensation")
@on_writes("send_certificate")
def _forbidden_compensation(solved: Solved, step: Step, given: Arguments) -> Iterator[Objection]:
    user = _owner(step, given)
    allowed = set()
    done = (each.call for each in solved.replay.steps if not each.failure)
    changed = {(call.arguments or {})["reservation_id"] for call in done if call.name in (_CANCEL, _CHANGE)}
    for key in user["reservations"]:
        trip = solved.answer.seed["reservations"].get(key)
        if trip and (user["membership"] != "regular" or trip["insurance"] == "yes" or trip["cabin"] == "business"):
            for status, each in _COMPENSATION.items():
                if _legs_that_are(step, trip, status) and (status == "cancelled" or key in changed):
                    allowed.add(each * len(trip["passengers"]))
    if given["amount"] not in allowed:
        due = " or ".join(map(str, sorted(allowed))) or "nothing: no cancelled flight, or delayed one that is changed"
        yield f"it sends a certificate of {given['amount']}, and the policy gives {due}", str(given["amount"])


@RULES.error("passenger-contradicts-profile")
@on_writes(_BOOK, _RENAME)
def _passenger_contradicts_profile(solved: Solved, step: Step, given: Arguments) -> Iterator[Objection]:
    """A passenger who is someone on file but for one detail. A caller may ask to correct that detail."""
    user = _owner(step, given)
    told = script_of(solved.task) if step.call.name == _RENAME else ""
    on_file = [{**user["name"], "dob": user["dob"]}, *user.get("saved_passengers", [])]
    for key in user["reservations"]:
        on_file += solved.answer.seed["reservations"].get(key, {}).get("passengers", [])
    for passenger in given["passengers"]:
        differing = [[field for field in passenger if passenger[field] != person.get(field)] for person in on_file]
        for person, fields in zip(on_file, differing, strict=True):
            if all(differing) and len(fields) == 1 and (value := passenger[fields[0]]) not in told:
                yield f"the passenger's {fields[0]} is {value}, and the profile's is {person.get(fields[0])}", value
                break


@RULES.warning("trip-to-its-own-origin")
def _trip_to_its_own_origin(domain: Domain) -> Iterator[Fault]:
    for place, trip in select(domain.db(DB), "reservations.*"):
        if trip.get("origin") and trip["origin"] == trip.get("destination"):
            yield in_db(domain, place, f"{place[-1]} goes from {trip['origin']} to {trip['origin']}", str(place[-1]))
