"""Ways to break a retail trace, each at a write that tau2's tools accepted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from benchmarks.mutations.editing import Mutant, Site, once_each, without_consent
from pytest_procedural._traces.model import Call, Trace

WRITES = ("cancel_", "modify_", "return_", "exchange_")
WRONG_STATUS = {
    "cancel": ("processed", "cancel-only-pending"),
    "modify": ("delivered", "modify-only-pending"),
    "return": ("pending", "return-or-exchange-only-delivered"),
    "exchange": ("processed", "return-or-exchange-only-delivered"),
}


def mutants(trace: Trace) -> Iterator[Mutant]:
    return once_each(trace, "retail", _at)


def _at(site: Site) -> Iterator[Mutant]:
    if not site.tool.startswith(WRITES):
        return
    first_write = not any(step.tool.startswith(WRITES) for step in site.before())
    if first_write:
        yield from without_consent(site)
    if found := site.before("find_user_id_by_email", "find_user_id_by_name_zip"):
        yield "drop the authentication", "authenticate-first", site.without(found)
    if "order_id" not in site.args or not (order := site.latest("order_id", site.args["order_id"])):
        return
    unread = site.without(site.showing("order_id", order["order_id"]))
    yield "drop the order's look-up", "order-read-before-write", unread
    status, contract = WRONG_STATUS[site.tool.partition("_")[0]]
    yield "change the status", contract, site.with_record("order_id", status=status)
    if found:
        yield (
            "change the order's owner",
            "one-customer",
            site.with_record("order_id", user_id="bo_1"),
        )
    if "reason" in site.args:
        yield "change the reason", "cancel-reason", site.with_args(reason="found it cheaper")
    if "item_ids" in site.args:
        others = [order["items"][0]["product_id"], *site.args["item_ids"][1:]]
        yield "give a product id for an item", "items-in-order", site.with_args(item_ids=others)
    if "new_item_ids" in site.args:
        yield from _item_change(site, order, first_write)
    if "payment_method_id" in site.args:
        yield from _payment(site, order, first_write)


def _item_change(site: Site, order: Any, first_write: bool) -> Iterator[Mutant]:
    old, new = site.args["item_ids"], site.args["new_item_ids"]
    yield "repeat a write", "items-changed-once-per-order", site.repeated()
    yield "drop a new item", "item-counts-match", site.with_args(new_item_ids=new[1:])
    yield "keep the old item", "new-item-differs", site.with_args(new_item_ids=[old[0], *new[1:]])
    item = next(item for item in order["items"] if item["item_id"] == old[0])
    if not (shown := site.showing("product_id", item["product_id"])):
        return
    strangers = [i["item_id"] for i in order["items"] if i["product_id"] != item["product_id"]]
    if strangers:
        swapped = site.with_args(new_item_ids=[strangers[0], *new[1:]])
        yield "swap in another product", "new-item-same-product", swapped
    sold_out = site.with_results(shown, lambda p: p["variants"][new[0]].update(available=False))
    yield "mark the new item sold out", "new-item-available", sold_out
    by_gift_card = site.args["payment_method_id"].startswith("gift_card")
    if by_gift_card and first_write and len(new) == 1 and site.before("get_user_details"):
        dear = site.with_results(shown, lambda p: p["variants"][new[0]].update(price=99_999))
        yield "raise the new item's price", "gift-card-covers-difference", dear


def _payment(site: Site, order: Any, first_write: bool) -> Iterator[Mutant]:
    original = order["payment_history"][0]["payment_method_id"]
    profiles = [s for s in site.showing("user_id", order["user_id"]) if "email" in s.data]
    if profiles:
        unknown = site.with_args(payment_method_id="credit_card_1")
        yield "swap the payment id", "payment-in-profile", unknown
    if site.tool == "return_delivered_order_items":
        elsewhere = site.with_args(payment_method_id="paypal_1")
        yield "refund elsewhere", "refund-to-original-or-gift-card", elsewhere
        yield "repeat a write", "one-return-or-exchange-per-order", site.repeated()
    if site.tool == "modify_pending_order_items":
        args = {"order_id": order["order_id"], "payment_method_id": "paypal_1"}
        calls = (*site.step.message.calls, Call("modify_pending_order_payment", args, "extra"))
        late = site.with_message(replace(site.step.message, calls=calls))
        yield "change the payment after the items", "payment-before-items", late
    if site.tool != "modify_pending_order_payment":
        return
    yield "keep the method", "new-payment-differs", site.with_args(payment_method_id=original)
    yield "repeat a write", "payment-changed-once-per-order", site.repeated()
    methods = profiles[-1].data["payment_methods"] if profiles and first_write else {}
    for id, method in methods.items():
        if method.get("balance", float("inf")) < order["payment_history"][0]["amount"]:
            short = site.with_args(payment_method_id=id)
            yield "pay by a gift card that is short", "gift-card-covers-order", short
