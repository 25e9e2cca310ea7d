"""Checks airline's gold actions and DB against its policy, clause by clause. No tool enforces any of this."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2.layout import DB
from benchpin.families.tau2.rules.shared import Objection, Write, in_db, on_writes, only, policy_changed, script_of
from benchpin.runtime.benchmarks.tau2.airline import NOW
from benchpin.runtime.benchmarks.tau2.model import Record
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
_MAX_PASSENGERS = 5
_MAX_PAYMENTS = {"certificate": 1, "credit_card": 1, "gift_card": 3}
_COMPENSATION = {"cancelled": 100, "delayed": 50}
_INSURED_REASON = re.compile(
    r"(?ai)\b(sick\w*|ill|illness|unwell|not feeling well|health|medical|hospital\w*|injur\w+|surgery|flu|covid"
    r"|weather|storm\w*|hurricane|snow\w*|blizzard)\b"
)


def _reservation(write: Write) -> Record:
    return write.db.read("reservations", write.arguments["reservation_id"])


def _trip(write: Write) -> Record:
    """Returns the reservation that a call changes or, for a booking, its arguments, which have the same fields."""
    return write.arguments if write.tool == _BOOK else _reservation(write)


def _owner(write: Write) -> Record:
    return write.db.find("users", write.arguments.get("user_id") or _reservation(write)["user_id"]) or {}


def _legs_that_are(write: Write, reservation: Record, *statuses: str) -> list[Record]:
    legs = []
    for leg in reservation["flights"]:
        flight = write.db.find("flights", leg["flight_number"])
        if flight and flight["dates"].get(leg["date"], {}).get("status") in statuses:
            legs.append(leg)
    return legs


def _flown(write: Write) -> str | None:
    """Describes the first flight of the reservation that has already flown, if one has."""
    legs = _legs_that_are(write, _reservation(write), "landed", "flying")
    return "{flight_number} flew on {date}".format_map(legs[0]) if legs else None


def _needs_insurance_to_cancel(write: Write) -> bool:
    reservation = _reservation(write)
    is_free = reservation["cabin"] == "business" or reservation["created_at"] >= _A_DAY_AGO
    return not (is_free or _legs_that_are(write, reservation, "cancelled") or _flown(write))


def _changes_flights(write: Write) -> bool:
    def itinerary(trip: Record) -> list[tuple[str, str]]:
        return [(leg["flight_number"], leg["date"]) for leg in trip["flights"]]

    return itinerary(write.arguments) != itinerary(_reservation(write))


@RULES.error("cancels-flown-trip")
@on_writes(_CANCEL)
def _cancels_flown_trip(write: Write) -> Iterator[Objection]:
    key = write.arguments["reservation_id"]
    if flown := _flown(write):
        yield f"it cancels {key}, though {flown}", key


@RULES.error("forbidden-cancellation")
@on_writes(_CANCEL)
def _forbidden_cancellation(write: Write) -> Iterator[Objection]:
    key = write.arguments["reservation_id"]
    if _needs_insurance_to_cancel(write) and _reservation(write)["insurance"] != "yes":
        cabin = _reservation(write)["cabin"]
        yield f"it cancels {key}: uninsured, in {cabin}, over a day old, and no flight is cancelled", key


@RULES.by_wording("cancellation-not-covered")
@on_writes(_CANCEL)
def _cancellation_not_covered(write: Write) -> Iterator[Objection]:
    key = write.arguments["reservation_id"]
    relies_on_insurance = _needs_insurance_to_cancel(write) and _reservation(write)["insurance"] == "yes"
    if relies_on_insurance and not _INSURED_REASON.search(script_of(write.solved.task)):
        yield f"it cancels {key} on its insurance, and the caller has no reason of health or weather", key


@RULES.error("forbidden-change")
@on_writes(_CANCEL, _CHANGE, _BAGS, _RENAME)
def _forbidden_change(write: Write) -> Iterator[Objection]:
    given = write.arguments
    key = given["reservation_id"]
    reservation = _reservation(write)
    if reservation.get("status") == "cancelled":
        yield f"{write.tool} acts on {key}, which is cancelled by then", key
    if write.tool == _BAGS and given["total_baggages"] < reservation["total_baggages"]:
        yield f"it removes bags from {key}", key
    if write.tool != _CHANGE:
        return
    if _changes_flights(write) and reservation["cabin"] == given["cabin"] == "basic_economy":
        yield f"it changes the flights of {key}, which is in basic economy", key
    if given["cabin"] != reservation["cabin"] and _flown(write):
        yield f"it changes the cabin of {key}, though {_flown(write)}", key


@RULES.error("route-changed")
@on_writes(_BOOK, _CHANGE)
def _route_changed(write: Write) -> Iterator[Objection]:
    if write.tool == _CHANGE and not _changes_flights(write):
        return
    trip = _trip(write)
    flights = [write.db.read("flights", leg["flight_number"]) for leg in write.arguments["flights"]]
    if not _follows_route(flights, trip):
        wanted = f"{trip['flight_type']} from {trip['origin']} to {trip['destination']}"
        legs = ", ".join(f"{flight['origin']}-{flight['destination']}" for flight in flights) or "nowhere"
        yield f"the flights go {legs}, and the trip is {wanted}", write.arguments.get("reservation_id", _BOOK)


def _follows_route(flights: list[Record], trip: Record) -> bool:
    """Tells whether the flights connect, pass through the trip's destination, and start and end where it does."""
    departures = [flight["origin"] for flight in flights]
    arrivals = [flight["destination"] for flight in flights]
    end = trip["origin"] if trip["flight_type"] == "round_trip" else trip["destination"]
    stops = [trip["origin"], *arrivals]
    return bool(flights) and stops == [*departures, end] and trip["destination"] in stops


@RULES.error("wrong-paid-bags")
@on_writes(_BOOK, _BAGS)
def _wrong_paid_bags(write: Write) -> Iterator[Objection]:
    trip = _trip(write)
    free_per_passenger = _FREE_BAGS[_owner(write)["membership"]] + _FREE_BAGS[trip["cabin"]]
    free = free_per_passenger * len(trip["passengers"])
    paid = write.arguments["nonfree_baggages"]
    total = write.arguments["total_baggages"]
    if paid != max(0, total - free):
        yield f"it pays for {paid} of {total} bags, and {free} are free", write.arguments.get("reservation_id", _BOOK)


@RULES.error("forbidden-booking")
@on_writes(_BOOK)
def _forbidden_booking(write: Write) -> Iterator[Objection]:
    passengers = len(write.arguments["passengers"])
    if not 1 <= passengers <= _MAX_PASSENGERS:
        yield f"it books {passengers} passengers, and the most is {_MAX_PASSENGERS}", "passengers"
    methods = _owner(write)["payment_methods"]
    sources = Counter(methods[payment["payment_id"]]["source"] for payment in write.arguments["payment_methods"])
    for source, count in sources.items():
        if source in _MAX_PAYMENTS and count > _MAX_PAYMENTS[source]:
            yield f"it pays with {count} of the kind {source}, and the most is {_MAX_PAYMENTS[source]}", source


@RULES.error("forbidden-compensation")
@on_writes("send_certificate")
def _forbidden_compensation(write: Write) -> Iterator[Objection]:
    amount = write.arguments["amount"]
    allowed = set(_allowed_compensations(write))
    if amount not in allowed:
        due = " or ".join(map(str, sorted(allowed))) or "nothing: no cancelled flight, or delayed one that is changed"
        yield f"it sends a certificate of {amount}, and the policy gives {due}", str(amount)


def _allowed_compensations(write: Write) -> Iterator[int]:
    user = _owner(write)
    calls = [step.call for step in write.solved.successful_steps]
    changed = {(call.arguments or {})["reservation_id"] for call in calls if call.name in (_CANCEL, _CHANGE)}
    for key in user["reservations"]:
        trip = write.solved.answer.seed["reservations"].get(key)
        if not trip:
            continue
        is_eligible = user["membership"] != "regular" or trip["insurance"] == "yes" or trip["cabin"] == "business"
        if is_eligible and _legs_that_are(write, trip, "cancelled"):
            yield _COMPENSATION["cancelled"] * len(trip["passengers"])
        if is_eligible and _legs_that_are(write, trip, "delayed") and key in changed:
            yield _COMPENSATION["delayed"] * len(trip["passengers"])


@RULES.error("passenger-contradicts-profile")
@on_writes(_BOOK, _RENAME)
def _passenger_contradicts_profile(write: Write) -> Iterator[Objection]:
    """Finds a passenger who is someone on file but for one detail. A caller may ask to correct that detail."""
    user = _owner(write)
    told = script_of(write.solved.task) if write.tool == _RENAME else ""
    on_file = [{**user["name"], "dob": user["dob"]}, *user.get("saved_passengers", [])]
    for key in user["reservations"]:
        on_file += write.solved.answer.seed["reservations"].get(key, {}).get("passengers", [])
    for passenger in write.arguments["passengers"]:
        differences = [_differences(passenger, person) for person in on_file]
        if not all(differences):
            continue  # The passenger is on file exactly as given.
        for (field, given, stored), *others in differences:
            if not others and given not in told:
                yield f"the passenger's {field} is {given}, and the profile's is {stored}", given
                break


def _differences(passenger: Record, person: Record) -> list[tuple[str, str, str | None]]:
    return [(field, value, person.get(field)) for field, value in passenger.items() if value != person.get(field)]


@RULES.warning("trip-to-its-own-origin")
def _trip_to_its_own_origin(domain: Domain) -> Iterator[Fault]:
    for place, trip in select(domain.db(DB), "reservations.*"):
        if trip.get("origin") and trip["origin"] == trip.get("destination"):
            key = str(place[-1])
            yield in_db(domain, place, f"{key} goes from {trip['origin']} to {trip['origin']}", key)
