"""Models the airline tools that write. Like upstream's, they enforce nothing of the policy."""

from typing import Any, Literal, NotRequired, TypedDict

from ...places import int_if_whole, with_numbers
from ...shapes import conformed
from .model import (
    Draft,
    Operand,
    Record,
    RecordedFloat,
    RecordedInt,
    Refused,
    WholeOperand,
    World,
    by_name,
    check_funds,
    payment_method,
)

VERSION = 1
"""Raise it with any change to these tools."""
NOW = "2024-05-15T15:00:00"
BAG_FEE = 50
_INSURANCE_FEE = 30
_NEW_RESERVATIONS = ("HATHAT", "HATHAU", "HATHAV")
_NEW_CERTIFICATES = ("certificate_3221322", "certificate_3221323", "certificate_3221324")
_PREPAID = ("gift_card", "certificate")

Cabin = Literal["basic_economy", "economy", "business"]


class Leg(TypedDict):
    flight_number: str
    date: str


class Passenger(TypedDict):
    first_name: str
    last_name: str
    dob: str


class Payment(TypedDict):
    payment_id: str
    amount: RecordedInt


def book_reservation(
    db: Draft,
    user_id: str,
    origin: str,
    destination: str,
    flight_type: Literal["one_way", "round_trip"],
    cabin: Cabin,
    flights: list[Leg],
    passengers: list[Passenger],
    payment_methods: list[Payment],
    total_baggages: RecordedInt,
    nonfree_baggages: WholeOperand,
    insurance: Literal["yes", "no"],
) -> None:
    user = db.edit("users", user_id)
    free_ids = [key for key in _NEW_RESERVATIONS if db.find("reservations", key) is None]
    if not free_ids:
        raise Refused("the ids for new reservations are all taken", user_id)
    legs = [_bookable_leg(db, leg, cabin, len(passengers)) for leg in flights]
    each = sum(leg["price"] for leg in legs) + (_INSURANCE_FEE if insurance == "yes" else 0)
    price = each * len(passengers) + BAG_FEE * nonfree_baggages
    paid = sum(own["amount"] for own in payment_methods)
    for payment in payment_methods:
        method = payment_method(user, payment["payment_id"])
        if method["source"] in _PREPAID:
            check_funds(payment["payment_id"], method["amount"], payment["amount"])
    if paid != price:
        raise Refused(f"it pays {paid} for a trip that costs {price}", str(paid))
    for payment in payment_methods:
        method = payment_method(user, payment["payment_id"])
        if method["source"] == "gift_card":
            method["amount"] -= payment["amount"]
        elif method["source"] == "certificate":
            del user["payment_methods"][payment["payment_id"]]
    for leg in legs:
        db.edit("flights", leg["flight_number"])["dates"][leg["date"]]["available_seats"][cabin] -= len(passengers)
    user["reservations"].append(free_ids[0])
    db.edited["reservations", free_ids[0]] = {
        "reservation_id": free_ids[0],
        "user_id": user_id,
        "origin": origin,
        "destination": destination,
        "flight_type": flight_type,
        "cabin": cabin,
        "flights": legs,
        "passengers": passengers,
        "payment_history": payment_methods,
        "created_at": NOW,
        "total_baggages": total_baggages,
        "nonfree_baggages": nonfree_baggages,
        "insurance": insurance,
    }


def cancel_reservation(db: Draft, reservation_id: str) -> None:
    reservation = db.edit("reservations", reservation_id)
    history = reservation["payment_history"]
    history += [{"payment_id": payment["payment_id"], "amount": -payment["amount"]} for payment in history]
    reservation["status"] = "cancelled"


def send_certificate(db: Draft, user_id: str, amount: RecordedFloat) -> None:
    methods = db.edit("users", user_id)["payment_methods"]
    free_ids = [key for key in _NEW_CERTIFICATES if key not in methods]
    if not free_ids:
        raise Refused("the ids for new certificates are all taken", user_id)
    methods[free_ids[0]] = {"source": "certificate", "id": free_ids[0], "amount": amount}


def update_reservation_baggages(
    db: Draft, reservation_id: str, total_baggages: Any, nonfree_baggages: Operand, payment_id: str
) -> None:
    reservation = db.edit("reservations", reservation_id)
    _charge(db, reservation, payment_id, BAG_FEE * max(0, nonfree_baggages - reservation["nonfree_baggages"]))
    reservation |= {"total_baggages": total_baggages, "nonfree_baggages": nonfree_baggages}


def update_reservation_flights(
    db: Draft, reservation_id: str, cabin: Cabin, flights: list[Leg], payment_id: str
) -> None:
    reservation = db.edit("reservations", reservation_id)
    seats = len(reservation["passengers"])
    old = reservation["flights"]
    kept = {(leg["flight_number"], leg["date"]): leg for leg in reversed(old) if cabin == reservation["cabin"]}
    legs = [
        dict(kept.get((leg["flight_number"], leg["date"])) or _bookable_leg(db, leg, cabin, seats)) for leg in flights
    ]
    _charge(
        db, reservation, payment_id, seats * (sum(leg["price"] for leg in legs) - sum(leg["price"] for leg in old))
    )
    reservation |= {"flights": legs, "cabin": cabin}


def update_reservation_passengers(db: Draft, reservation_id: str, passengers: list[Passenger]) -> None:
    reservation = db.edit("reservations", reservation_id)
    if len(passengers) != len(reservation["passengers"]):
        raise Refused(f"it changes the number of passengers on {reservation_id}", reservation_id)
    reservation["passengers"] = passengers


def _bookable_leg(db: Draft, leg: Leg, cabin: str, seats: int) -> Record:
    """Returns the leg as a reservation stores it. Raises Refused if it cannot be booked."""
    number = leg["flight_number"]
    date = leg["date"]
    flight = db.read("flights", number)
    day = flight["dates"].get(date, {"status": "not scheduled"})
    if day["status"] != "available":
        raise Refused(f"{number} cannot be booked on {date}: it is {day['status']}", number)
    if cabin not in day.get("prices", {}) or day.get("available_seats", {}).get(cabin, 0) < seats:
        raise Refused(f"{number} has too few seats in {cabin} on {date}", number)
    return {"origin": flight["origin"], "destination": flight["destination"], **leg, "price": day["prices"][cabin]}


def _charge(db: Draft, reservation: Record, payment_id: str, amount: float) -> None:
    """Charges `amount` to one of the owner's payment methods, or refunds it if it is negative."""
    method = payment_method(db.edit("users", reservation["user_id"]), payment_id)
    if method["source"] == "certificate":
        raise Refused("a certificate cannot pay for a change", payment_id)
    if method["source"] == "gift_card":
        check_funds(payment_id, method["amount"], amount)
        method["amount"] -= amount
    if amount:  # A fraction fails only here, once a gift card has paid it.
        reservation["payment_history"].append(conformed({"payment_id": payment_id, "amount": amount}, Payment))


def _dump(table: str, record: Record) -> Record:
    dumped: Record = with_numbers(record, int_if_whole)
    if table == "reservations":
        dumped.setdefault("status", None)
    if table == "users":
        dumped["payment_methods"] = with_numbers(dumped.get("payment_methods"), float)
    return dumped


class _Day(TypedDict):
    status: str
    available_seats: NotRequired[dict[str, int]]
    prices: NotRequired[dict[str, int]]


class _Flight(TypedDict):
    origin: str
    destination: str
    dates: dict[str, _Day]


class _StoredLeg(Leg):
    origin: str
    destination: str
    price: int


class _StoredPayment(TypedDict):
    payment_id: str
    amount: int


class _Reservation(TypedDict):
    user_id: str
    origin: str
    destination: str
    flight_type: str
    cabin: Cabin
    flights: list[_StoredLeg]
    passengers: list[Passenger]
    payment_history: list[_StoredPayment]
    created_at: str
    total_baggages: int
    nonfree_baggages: int
    insurance: str


class _Method(TypedDict):
    source: str
    amount: NotRequired[float]


class _User(TypedDict):
    name: dict[str, Any]
    dob: str
    membership: Literal["regular", "silver", "gold"]
    payment_methods: dict[str, _Method]
    saved_passengers: NotRequired[list[Passenger]]
    reservations: list[str]


class _Database(TypedDict):
    flights: dict[str, _Flight]
    reservations: dict[str, _Reservation]
    users: dict[str, _User]


AIRLINE = World(
    writes=by_name(
        book_reservation,
        cancel_reservation,
        send_certificate,
        update_reservation_baggages,
        update_reservation_flights,
        update_reservation_passengers,
    ),
    reads={
        "calculate": ("expression",),
        "get_flight_status": ("flight_number", "date"),
        "get_reservation_details": ("reservation_id",),
        "get_user_details": ("user_id",),
        "list_all_airports": (),
        "search_direct_flight": ("origin", "destination", "date"),
        "search_onestop_flight": ("origin", "destination", "date"),
        "transfer_to_human_agents": ("summary",),
    },
    shape=_Database,
    dump=_dump,
    unconverted=("total_baggages", "nonfree_baggages"),
)
