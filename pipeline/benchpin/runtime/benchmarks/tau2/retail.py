"""Models the retail tools that write. Upstream's bugs and float errors are kept, since its expected DBs have them."""

from collections import Counter
from typing import Any, Literal, NotRequired, TypedDict

from ...places import copied, with_numbers
from .model import Draft, Record, Refused, World, by_name, check_funds, payment_method

VERSION = 1
"""Raise it with any change to these tools."""
_NULL_BY_DEFAULT = (
    "cancel_reason",
    "exchange_items",
    "exchange_new_items",
    "exchange_payment_method_id",
    "exchange_price_difference",
    "return_items",
    "return_payment_method_id",
)


def cancel_pending_order(db: Draft, order_id: str, reason: Literal["no longer needed", "ordered by mistake"]) -> None:
    order = _order_with_status(db, order_id, "pending")
    for entry in list(order["payment_history"]):
        _add_transaction(db, order, "refund", entry["amount"], entry["payment_method_id"])
    order |= {"status": "cancelled", "cancel_reason": reason}


def exchange_delivered_order_items(
    db: Draft, order_id: str, item_ids: list[str], new_item_ids: list[str], payment_method_id: str
) -> None:
    order = _order_with_status(db, order_id, "delivered")
    difference = round(_price_swap(db, order, item_ids, new_item_ids)[0], 2)
    _check_balance(db, order, payment_method_id, difference)
    order |= {
        "status": "exchange requested",
        "exchange_items": sorted(item_ids),
        "exchange_new_items": sorted(new_item_ids),
        "exchange_payment_method_id": payment_method_id,
        "exchange_price_difference": difference,
    }


def modify_pending_order_items(
    db: Draft, order_id: str, item_ids: list[str], new_item_ids: list[str], payment_method_id: str
) -> None:
    order = _order_with_status(db, order_id, "pending")
    difference, variants = _price_swap(db, order, item_ids, new_item_ids)
    pairs = list(zip(item_ids, new_item_ids, strict=True))
    for old, new in pairs:
        if old == new:
            raise Refused(f"it swaps the item {old} for itself", old)
    _check_balance(db, order, payment_method_id, difference)
    _add_transaction(db, order, "payment" if difference > 0 else "refund", abs(difference), payment_method_id)
    for old, new in pairs:
        # Upstream's bug: every item gets the price and options of the last pair's variant.
        last = variants[-1]
        _item(order, old).update(item_id=new, price=last["price"], options=copied(last.get("options")))
    order["status"] = "pending (item modified)"


def modify_pending_order_payment(db: Draft, order_id: str, payment_method_id: str) -> None:
    order = _order_with_status(db, order_id, "pending", exactly=False)
    history = order["payment_history"]
    if [entry.get("transaction_type", "payment") for entry in history] != ["payment"]:
        raise Refused(f"the history of {order_id} is not exactly one payment", order_id)
    old_method_id = history[0]["payment_method_id"]
    amount = history[0]["amount"]
    if old_method_id == payment_method_id:
        raise Refused(f"{order_id} is paid with {payment_method_id} already", payment_method_id)
    _check_balance(db, order, payment_method_id, amount)
    _add_transaction(db, order, "payment", amount, payment_method_id)
    _add_transaction(db, order, "refund", amount, old_method_id)


def modify_pending_order_address(
    db: Draft, order_id: str, address1: str, address2: str, city: str, state: str, country: str, zip: str
) -> None:
    order = _order_with_status(db, order_id, "pending", exactly=False)
    order["address"] = _address(address1, address2, city, country, state, zip)


def modify_user_address(
    db: Draft, user_id: str, address1: str, address2: str, city: str, state: str, country: str, zip: str
) -> None:
    db.edit("users", user_id)["address"] = _address(address1, address2, city, country, state, zip)


def return_delivered_order_items(db: Draft, order_id: str, item_ids: list[str], payment_method_id: str) -> None:
    order = _order_with_status(db, order_id, "delivered")
    if not may_refund_to(db, order, payment_method_id):
        cause = f"it refunds to {payment_method_id}: not the original method, nor a gift card"
        raise Refused(cause, payment_method_id)
    _check_order_has_items(order, item_ids)
    order |= {"status": "return requested", "return_items": sorted(item_ids)}
    order["return_payment_method_id"] = payment_method_id


def may_refund_to(db: Draft, order: Record, method_id: str) -> bool:
    is_original = [entry["payment_method_id"] for entry in order["payment_history"][:1]] == [method_id]
    return _is_gift_card(payment_method(db.read("users", order["user_id"]), method_id)) or is_original


def _order_with_status(db: Draft, order_id: str, status: str, exactly: bool = True) -> Record:
    order = db.edit("orders", order_id)
    if order["status"] != status and (exactly or status not in order["status"]):
        raise Refused(f"it needs a {status} order, and {order_id} is {order['status']}", order_id)
    return order


def _address(*values: str) -> dict[str, str]:
    return dict(zip(("address1", "address2", "city", "country", "state", "zip"), values, strict=True))


def _item(order: Record, item_id: str) -> Record:
    items: list[Record] = order["items"]
    return next(item for item in items if item["item_id"] == item_id)


def _check_order_has_items(order: Record, item_ids: list[str]) -> None:
    if lacking := list(Counter(item_ids) - Counter(item["item_id"] for item in order["items"])):
        raise Refused(f"the order does not hold the item {lacking[0]}, or not that often", lacking[0])


def _price_swap(db: Draft, order: Record, item_ids: list[str], new_item_ids: list[str]) -> tuple[float, list[Record]]:
    """Returns the difference in price, summed in upstream's order, and the new variants."""
    _check_order_has_items(order, item_ids)
    if len(item_ids) != len(new_item_ids):
        raise Refused(f"it swaps {len(item_ids)} items for {len(new_item_ids)}", str(order.get("order_id")))
    difference = 0.0
    variants = []
    for old, new in zip(item_ids, new_item_ids, strict=True):
        item = _item(order, old)
        variant = db.read("products", item["product_id"])["variants"].get(new)
        if variant is None or not variant["available"]:
            raise Refused(f"{new} is not an available variant of the product of {old}", new)
        difference += variant["price"] - item["price"]
        variants.append(variant)
    return difference, variants


def _is_gift_card(method: Record) -> bool:
    return "balance" in method


def _check_balance(db: Draft, order: Record, method_id: str, amount: float) -> None:
    method = payment_method(db.read("users", order["user_id"]), method_id)
    if _is_gift_card(method):
        check_funds(method_id, method["balance"], amount)


def _add_transaction(
    db: Draft, order: Record, kind: Literal["payment", "refund"], amount: float, method_id: str
) -> None:
    method = payment_method(db.edit("users", order["user_id"]), method_id)
    order["payment_history"].append({"transaction_type": kind, "amount": amount, "payment_method_id": method_id})
    if _is_gift_card(method):
        method["balance"] = round(method["balance"] + (amount if kind == "refund" else -amount), 2)


def _dump(table: str, record: Record) -> Record:
    defaults = dict.fromkeys(_NULL_BY_DEFAULT if table == "orders" else ())
    return defaults | dict(with_numbers(record, float))


class _Variant(TypedDict):
    available: bool
    price: float


class _Product(TypedDict):
    variants: dict[str, _Variant]


class _Method(TypedDict):
    balance: NotRequired[float]


class _User(TypedDict):
    payment_methods: dict[str, _Method]


class _Item(TypedDict):
    item_id: str
    product_id: str
    price: float


class _Transaction(TypedDict):
    transaction_type: NotRequired[Any]
    amount: float
    payment_method_id: str


class _Order(TypedDict):
    user_id: str
    status: str
    items: list[_Item]
    payment_history: list[_Transaction]


class _Database(TypedDict):
    products: dict[str, _Product]
    users: dict[str, _User]
    orders: dict[str, _Order]


RETAIL = World(
    writes=by_name(
        cancel_pending_order,
        exchange_delivered_order_items,
        modify_pending_order_address,
        modify_pending_order_items,
        modify_pending_order_payment,
        modify_user_address,
        return_delivered_order_items,
    ),
    reads={
        "calculate": ("expression",),
        "find_user_id_by_email": ("email",),
        "find_user_id_by_name_zip": ("first_name", "last_name", "zip"),
        "get_item_details": ("item_id",),
        "get_order_details": ("order_id",),
        "get_product_details": ("product_id",),
        "get_user_details": ("user_id",),
        "list_all_product_types": (),
        "transfer_to_human_agents": ("summary",),
    },
    shape=_Database,
    dump=_dump,
)
