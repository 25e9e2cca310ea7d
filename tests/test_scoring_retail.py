"""What each retail call does to a small DB. The sums are worked out from tau2's rules."""

from copy import deepcopy
from dataclasses import replace

import pytest
from benchpin.runtime.benchmarks.tau2.model import with_changes
from benchpin.runtime.benchmarks.tau2.retail import RETAIL
from benchpin.runtime.logs import Call

ADDRESS = {"address1": "1 Elm St", "address2": "Flat 2", "city": "Oak", "state": "OR", "country": "USA", "zip": "97"}


def variant(price, colour, *, available=True):
    return {"price": price, "options": {"colour": colour}, "available": available}


def item(product, item_id, price, colour):
    return {"product_id": product, "item_id": item_id, "price": price, "options": {"colour": colour}}


def entry(kind, amount, method):
    return {"transaction_type": kind, "amount": amount, "payment_method_id": method}


def order(status, *history):
    return {"user_id": "ada", "status": status, "items": [MUG, LAMP], "payment_history": list(history)}


MUG = item("mug", "mug-red", 10.0, "red")
LAMP = item("lamp", "lamp-white", 20.0, "white")
PAID = entry("payment", 30.0, "card")
MUGS = {
    "mug-red": variant(11.0, "red"),  # It has gone up since it was ordered.
    "mug-blue": variant(10.1, "blue"),
    "mug-grey": variant(10.0, "grey"),
    "mug-plain": variant(7.0, "plain"),
    "mug-gold": variant(60.0, "gold"),
    "mug-gone": variant(10.0, "green", available=False),
}
SEED = {
    "products": {"mug": {"variants": MUGS}, "lamp": {"variants": {"lamp-black": variant(25.0, "black")}}},
    "users": {"ada": {"payment_methods": {"card": {}, "paypal": {}, "gift": {"balance": 40.2}}}},
    "orders": {
        "pending": order("pending", PAID),
        "delivered": order("delivered", PAID, entry("payment", 1.0, "paypal")),
        "modified": order("pending (item modified)", PAID),
        "by gift card": order("pending", entry("payment", 30.1, "gift")),
        "partly refunded": order("pending", PAID, entry("refund", 0.1, "gift")),
        "costly": order("pending", entry("payment", 40.21, "card")),
    },
}


def cancel(order_id, reason="no longer needed"):
    return Call("cancel_pending_order", {"order_id": order_id, "reason": reason})


def swap(tool, order_id, old, new, method):
    return Call(tool, {"order_id": order_id, "item_ids": old, "new_item_ids": new, "payment_method_id": method})


def exchange(old, new, method="card", order_id="delivered"):
    return swap("exchange_delivered_order_items", order_id, old, new, method)


def change_items(old, new, method="card", order_id="pending"):
    return swap("modify_pending_order_items", order_id, old, new, method)


def change_payment(order_id, method):
    return Call("modify_pending_order_payment", {"order_id": order_id, "payment_method_id": method})


def change_address(order_id):
    return Call("modify_pending_order_address", {"order_id": order_id, **ADDRESS})


def send_back(items, method="card", order_id="delivered"):
    return Call("return_delivered_order_items", {"order_id": order_id, "item_ids": items, "payment_method_id": method})


def db_after(call):
    seed = deepcopy(SEED)
    replay = RETAIL.replay(seed, [call])
    assert seed == SEED, "a replay must leave its seed alone"
    assert replay.failed == []
    return with_changes(seed, replay.changes)


def seed_with(order_id, *, new_entries=(), gift_balance=40.2, **fields):
    db = deepcopy(SEED)
    db["orders"][order_id] |= fields
    db["orders"][order_id]["payment_history"] += new_entries
    db["users"]["ada"]["payment_methods"]["gift"]["balance"] = gift_balance
    return db


@pytest.mark.parametrize(
    ("order_id", "refunds", "gift_balance"),
    [
        ("pending", [entry("refund", 30.0, "card")], 40.2),
        ("by gift card", [entry("refund", 30.1, "gift")], 70.3),
        ("partly refunded", [entry("refund", 30.0, "card"), entry("refund", 0.1, "gift")], 40.3),
    ],
)
def test_cancelling_refunds_every_entry_even_a_refund_and_rounds_the_balance(order_id, refunds, gift_balance):
    cancelled = {"status": "cancelled", "cancel_reason": "ordered by mistake"}
    expected = seed_with(order_id, new_entries=refunds, gift_balance=gift_balance, **cancelled)
    assert db_after(cancel(order_id, "ordered by mistake")) == expected


def test_an_exchange_records_sorted_ids_and_a_rounded_difference_and_moves_no_money():
    assert db_after(exchange(["mug-red", "lamp-white"], ["mug-blue", "lamp-black"], "gift")) == seed_with(
        "delivered",
        status="exchange requested",
        exchange_items=["lamp-white", "mug-red"],
        exchange_new_items=["lamp-black", "mug-blue"],
        exchange_payment_method_id="gift",
        exchange_price_difference=5.1,
    )


@pytest.mark.parametrize(
    ("colour", "price", "new_entry", "gift_balance"),
    [
        pytest.param("blue", 10.1, entry("payment", 10.1 - 10.0, "gift"), 40.1, id="dearer is paid, unrounded"),
        pytest.param("plain", 7.0, entry("refund", 3.0, "gift"), 43.2, id="cheaper is refunded"),
        pytest.param("grey", 10.0, entry("refund", 0.0, "gift"), 40.2, id="the same price is a refund of nothing"),
    ],
)
def test_changing_an_item_settles_the_difference(colour, price, new_entry, gift_balance):
    changed = {"status": "pending (item modified)", "items": [item("mug", f"mug-{colour}", price, colour), LAMP]}
    expected = seed_with("pending", new_entries=[new_entry], gift_balance=gift_balance, **changed)
    assert db_after(change_items(["mug-red"], [f"mug-{colour}"], "gift")) == expected


def test_as_upstream_every_changed_item_gets_the_last_variants_price_and_options():
    assert db_after(change_items(["lamp-white", "mug-red"], ["lamp-black", "mug-plain"])) == seed_with(
        "pending",
        status="pending (item modified)",
        items=[item("mug", "mug-plain", 7.0, "plain"), item("lamp", "lamp-black", 7.0, "plain")],
        new_entries=[entry("payment", 5.0 - 3.0, "card")],
    )


@pytest.mark.parametrize(
    ("order_id", "amount", "old", "new", "gift_balance"),
    [
        ("pending", 30.0, "card", "gift", 10.2),
        ("modified", 30.0, "card", "paypal", 40.2),
        ("by gift card", 30.1, "gift", "card", 70.3),
    ],
)
def test_changing_the_payment_charges_the_new_method_and_then_refunds_the_old(
    order_id, amount, old, new, gift_balance
):
    entries = [entry("payment", amount, new), entry("refund", amount, old)]
    expected = seed_with(order_id, new_entries=entries, gift_balance=gift_balance)
    assert db_after(change_payment(order_id, new)) == expected


@pytest.mark.parametrize("order_id", ["pending", "modified"])
def test_any_pending_order_takes_a_new_address(order_id):
    assert db_after(change_address(order_id)) == seed_with(order_id, address=ADDRESS)


def test_a_users_new_address_leaves_the_orders_alone():
    db = db_after(Call("modify_user_address", {"user_id": "ada", **ADDRESS}))
    assert db == SEED | {"users": {"ada": SEED["users"]["ada"] | {"address": ADDRESS}}}


@pytest.mark.parametrize("method", ["card", "gift"])
def test_a_return_goes_to_the_first_payment_method_or_a_gift_card_and_moves_no_money(method):
    assert db_after(send_back(["mug-red", "lamp-white"], method)) == seed_with(
        "delivered", status="return requested", return_items=["lamp-white", "mug-red"], return_payment_method_id=method
    )


FAILING_CALLS = {
    "cancelling an unknown order": cancel("unknown"),
    "cancelling a delivered order": cancel("delivered"),
    "cancelling a modified order": cancel("modified"),
    "cancelling for another reason": cancel("pending", "too dear"),
    "exchanging from a pending order": exchange(["mug-red"], ["mug-blue"], order_id="pending"),
    "exchanging an item that was not ordered": exchange(["mug-grey"], ["mug-blue"]),
    "exchanging one item twice": exchange(["mug-red", "mug-red"], ["mug-blue", "mug-blue"]),
    "exchanging one item for two": exchange(["mug-red"], ["mug-blue", "mug-grey"]),
    "exchanging for another product": exchange(["mug-red"], ["lamp-black"]),
    "exchanging for an unavailable variant": exchange(["mug-red"], ["mug-gone"]),
    "exchanging beyond a gift card's balance": exchange(["mug-red"], ["mug-gold"], "gift"),
    "exchanging with another's payment method": exchange(["mug-red"], ["mug-blue"], "stolen"),
    "changing the items of a modified order": change_items(["mug-red"], ["mug-blue"], order_id="modified"),
    "changing an item for itself": change_items(["mug-red"], ["mug-red"]),
    "changing items beyond a gift card's balance": change_items(["mug-red"], ["mug-gold"], "gift"),
    "changing the payment of a delivered order": change_payment("delivered", "gift"),
    "changing the payment after a refund": change_payment("partly refunded", "paypal"),
    "changing the payment to the same method": change_payment("pending", "card"),
    "changing the payment to a gift card that is a cent short": change_payment("costly", "gift"),
    "changing the address of a delivered order": change_address("delivered"),
    "returning from a pending order": send_back(["mug-red"], order_id="pending"),
    "returning an item that was not ordered": send_back(["mug-blue"]),
    "returning to a later payment's method": send_back(["mug-red"], "paypal"),
}


@pytest.mark.parametrize("case", FAILING_CALLS)
def test_a_call_that_fails_changes_nothing(case):
    replay = RETAIL.replay(SEED, [FAILING_CALLS[case]])
    assert len(replay.failed) == 1
    assert replay.changes == {}


def test_a_bug_in_a_tool_is_not_blamed_on_a_valid_seed():
    def buggy_tool(db):
        raise KeyError("the bug")

    with pytest.raises(KeyError, match="the bug"):
        replace(RETAIL, writes={"buggy_tool": buggy_tool}).replay(SEED, [Call("buggy_tool", {})])
