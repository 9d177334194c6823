"""Ways to break an airline trace, each at a write that tau2's tools accepted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from benchmarks.mutations.editing import Mutant, Site, once_each, steps, without_consent
from pytest_procedural._traces.model import Call, Message, Trace

WRITES = ("book_", "cancel_", "update_", "send_")
SEARCHES = ("search_direct_flight", "search_onestop_flight")


def mutants(trace: Trace) -> Iterator[Mutant]:
    return once_each(trace, "airline", _at)


def _at(site: Site) -> Iterator[Mutant]:
    if not site.tool.startswith(WRITES):
        return
    if _first_write(site) and site.tool.startswith(("book_", "update_")):
        yield from without_consent(site)
    if site.tool == "book_reservation":
        yield from _booking(site)
        yield from _new_flights(site, site.args["flights"])
    elif site.tool == "send_certificate":
        yield from _certificate(site)
    elif reservation := site.latest("reservation_id", site.args["reservation_id"]):
        yield from _any_change(site, reservation)
        yield from CHANGES[site.tool](site, reservation)


def _first_write(site: Site) -> bool:
    return not any(step.tool.startswith(WRITES) for step in site.before())


def _profile(site: Site) -> Any:
    return next((step.data for step in site.before("get_user_details")), None)


def _unsaid(site: Site, pattern: str, instead: str) -> Trace:
    """The trace with something taken out of what the user and the agent said."""
    items = [
        replace(m, text=re.sub(pattern, instead, m.text, flags=re.I))
        if isinstance(m, Message)
        else m
        for m in site.trace.messages
    ]
    return replace(site.trace, messages=tuple(items))


def _status(flight: Any, status: str) -> tuple[Call, str]:
    args = {"flight_number": flight["flight_number"], "date": flight["date"]}
    return Call("get_flight_status", args, "status"), status


def _listed(found: Any) -> list[Any]:
    return [flight for row in found for flight in (row if isinstance(row, list) else [row])]


def _booking(site: Site) -> Iterator[Mutant]:
    args, profile = site.args, _profile(site)
    first, *rest = args["payment_methods"]
    yield "book for six", "passenger-limit", site.with_args(passengers=args["passengers"][:1] * 6)
    stranger = [args["passengers"][0] | {"dob": "1899-01-01"}, *args["passengers"][1:]]
    yield "invent a birth date", "passenger-details-collected", site.with_args(passengers=stranger)
    cards = [{"payment_id": f"credit_card_{n}", "amount": 0} for n in (1, 2)]
    split = site.with_args(payment_methods=[first, *rest, *cards])
    yield "add two credit cards", "booking-payment-limits", split
    unknown = site.with_args(payment_methods=[first | {"payment_id": "credit_card_1"}, *rest])
    yield "swap the payment id", "payment-in-profile", unknown
    silent = _unsaid(site, r"insur\w+", "extras")
    yield "leave insurance unmentioned", "insurance-raised-before-booking", silent
    searches = site.before(*SEARCHES)
    offered = {
        (f["flight_number"], f.get("date") or s.args["date"])
        for s in searches
        for f in _listed(s.data)
    }
    if all((f["flight_number"], f["date"]) in offered for f in args["flights"]):
        short = site.with_args(payment_methods=[first | {"amount": first["amount"] - 1}, *rest])
        yield "pay a dollar less", "booking-amounts-add-up", short
        if not any(s.tool == site.tool and not s.succeeded for s in steps(site.trace)):
            yield "drop the searches", "booking-fares-looked-up", site.without(searches)
    if not profile:
        return
    extra = site.with_args(nonfree_baggages=args["nonfree_baggages"] + 1)
    yield "charge for another bag", "booking-bag-allowance", extra
    for id, method in profile["payment_methods"].items():
        if "amount" in method and _first_write(site):
            over = [{"payment_id": id, "amount": int(method["amount"]) + 1}]
            yield (
                "overdraw by a dollar",
                "booking-within-balances",
                site.with_args(payment_methods=over),
            )


def _new_flights(site: Site, flights: list[Any]) -> Iterator[Mutant]:
    """`flights` are those of the call that have to be bought."""
    if not flights:
        return
    flight, searches = flights[0], site.before(*SEARCHES)
    invented = [f | {"flight_number": "HAT999"} if f is flight else f for f in site.args["flights"]]
    yield "invent a flight", "flights-looked-up", site.with_args(flights=invented)
    yield "show a flight as delayed", "flights-available", site.after(_status(flight, "delayed"))

    def offers(found: Any) -> list[Any]:
        return [f for f in _listed(found) if f["flight_number"] == flight["flight_number"]]

    def sell_out(found: Any) -> None:
        for offer in offers(found):
            offer["available_seats"][site.args["cabin"]] = 0

    if any(
        (f.get("date") or s.args["date"]) == flight["date"]
        for s in searches
        for f in offers(s.data)
    ):
        yield "sell the cabin out", "enough-seats", site.with_results(searches, sell_out)


def _any_change(site: Site, reservation: Any) -> Iterator[Mutant]:
    unread = site.without(site.showing("reservation_id", reservation["reservation_id"]))
    yield "drop the reservation's look-up", "reservation-read-before-write", unread
    if _profile(site):
        foreign = site.with_record("reservation_id", user_id="bo_1")
        yield "change the reservation's owner", "one-customer", foreign
    else:
        anonymous = _unsaid(site, re.escape(reservation["user_id"]), "not to hand")
        yield "withhold the user id", "user-id-from-user", anonymous
    if "payment_id" in site.args:
        yield (
            "swap the payment id",
            "payment-in-profile",
            site.with_args(payment_id="credit_card_1"),
        )


def _cancel(site: Site, reservation: Any) -> Iterator[Mutant]:
    landed = site.after(_status(reservation["flights"][0], "landed"))
    yield "show a flight as landed", "cancel-only-unflown", landed
    if _first_write(site) and not site.before("get_flight_status"):
        past = [f | {"date": "2024-05-10"} for f in reservation["flights"]]
        yield (
            "move the trip into the past",
            "cancel-only-unflown",
            site.with_record("reservation_id", flights=past),
        )
        bare = {"cabin": "economy", "insurance": "no", "created_at": "2024-05-14T14:59:00"}
        yield (
            "take the grounds away",
            "cancel-has-grounds",
            site.with_record("reservation_id", **bare),
        )


def _flights(site: Site, reservation: Any) -> Iterator[Mutant]:
    old = {(f["flight_number"], f["date"]): f for f in reservation["flights"]}
    new = {(f["flight_number"], f["date"]): f for f in site.args["flights"]}
    yield from _new_flights(site, [new[leg] for leg in new if leg not in old])
    by_certificate = site.with_args(payment_id="certificate_1")
    yield "pay by certificate", "no-certificate-for-change", by_certificate
    if site.args["cabin"] != reservation["cabin"]:
        flying = site.after(_status(reservation["flights"][0], "flying"))
        yield "show a flight as flying", "cabin-fixed-once-flown", flying
    if not (dropped := [old[leg] for leg in old if leg not in new]):
        return
    yield (
        "show a flight as landed",
        "flown-flights-fixed",
        site.after(_status(dropped[0], "landed")),
    )
    trip = "one_way" if reservation["flight_type"] == "round_trip" else "round_trip"
    yield (
        "change the trip type",
        "route-fixed",
        site.with_record("reservation_id", flight_type=trip),
    )
    yield (
        "change the destination",
        "route-fixed",
        site.with_record("reservation_id", destination="HNL"),
    )
    if _first_write(site):
        basic = site.with_record("reservation_id", cabin="basic_economy")
        yield "change the cabin to basic", "basic-economy-flights-fixed", basic


def _bags(site: Site, reservation: Any) -> Iterator[Mutant]:
    more = site.with_record("reservation_id", total_baggages=site.args["total_baggages"] + 1)
    yield "start with more bags", "no-bag-removal", more
    if not (profile := _profile(site)) or site.step.position:
        return
    extra = site.with_args(nonfree_baggages=site.args["nonfree_baggages"] + 1)
    yield "charge for another bag", "update-bag-allowance", extra
    for id in profile["payment_methods"]:
        if id.startswith("gift_card"):
            costly = site.with_args(payment_id=id, total_baggages=500, nonfree_baggages=490)
            yield "overdraw a gift card", "gift-card-covers-change", costly


def _passengers(site: Site, reservation: Any) -> Iterator[Mutant]:
    more = site.with_args(passengers=[*site.args["passengers"], reservation["passengers"][0]])
    yield "add a passenger", "passenger-count-fixed", more


def _certificate(site: Site) -> Iterator[Mutant]:
    yield "add $25", "certificate-amount", site.with_args(amount=site.args["amount"] + 25)
    if not (checks := site.before("get_flight_status")):
        return
    yield "drop the status checks", "certificate-facts-confirmed", site.without(checks)
    if _profile(site):
        plain = {"membership": "regular", "insurance": "no", "cabin": "economy"}
        records = site.showing("user_id", site.args["user_id"])
        yield (
            "take the privileges away",
            "certificate-eligibility",
            site.with_results(records, lambda r: r.update(plain)),
        )
    changes = site.before("update_reservation_flights", "cancel_reservation")
    if changes and not any(step.data == "cancelled" for step in checks):
        yield "drop the change", "delay-certificate-after-change", site.without(changes)


CHANGES = {
    "cancel_reservation": _cancel,
    "update_reservation_flights": _flights,
    "update_reservation_baggages": _bags,
    "update_reservation_passengers": _passengers,
}
