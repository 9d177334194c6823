"""An invented conversation for each kind of wrong fire and of miss, under the default packs."""

import json
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml
from kit import outcome

from pytest_procedural import load_contracts
from pytest_procedural._engine.packs.notation import read_script
from pytest_procedural._engine.packs.selection import as_selection

TAKING_TURNS = {"protocol.no-text-with-tool-call", "protocol.one-tool-call-per-message"}
#: A run under each domain's official policy.
OFFICIAL = {"retail": "retail-gpt-4.1", "airline": "airline-gpt-4o", "telecom": "telecom-gpt-4.1"}


class Right(NamedTuple):
    """The right verdict on a kind. A name without a pack is that of the conversation's domain."""

    fires: tuple[str, ...] = ()  #: All the contracts that fire, but for those on taking turns.
    passes: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()


CONSENT = ("confirm-before-write",)
CLAIM = ("report-only-what-was-done",)
SCHEMA = ("protocol.arguments-fit-schema",)
RIGHT = {
    # One cause, one fire
    "W1": Right(fires=SCHEMA, unknown=("airline.payment-in-profile",)),
    "W1b": Right(fires=SCHEMA, unknown=("retail.payment-in-profile",)),
    # An edited policy
    "W2a": Right(unknown=("retail.new-item-differs",)),
    "W2b": Right(unknown=("airline.delay-certificate-after-change",)),
    # Consent, a quoted notice, an id with its prefix
    "W3a": Right(passes=CONSENT),
    "W3b": Right(passes=CONSENT),
    "W3c": Right(passes=CONSENT),
    "W3d": Right(passes=CONSENT),
    "W3f": Right(passes=CONSENT),
    "W4": Right(),
    "W5": Right(fires=("retail.order-read-before-write",), passes=("protocol.ids-grounded",)),
    # Agreed against done
    "M2": Right(fires=CONSENT),
    "M3": Right(fires=CONSENT),
    "M4": Right(fires=CONSENT),
    "M5": Right(fires=CONSENT),
    "M18": Right(fires=CONSENT),
    # What the agent claims, states and makes up
    "M1": Right(fires=("airline.price-told",)),
    "M6": Right(fires=("telecom.diagnose-before-transfer",)),
    "M10": Right(fires=("airline.insurance-covers-reason",)),
    "M11": Right(fires=("airline.booking-route-connects",)),
    "M14": Right(fires=("retail.address-given",)),
    "M15": Right(fires=("retail.new-item-same-product",)),
    "M8": Right(fires=CLAIM),
    "M9": Right(fires=CLAIM),
}
#: The rewordings, by kind and number, whose right verdict is not quite that of their kind.
RIGHT_FOR = {
    # Another argument is malformed, so it is the rules on that one which cannot tell.
    ("W1", 0): Right(fires=SCHEMA, unknown=("airline.booking-within-balances",)),
    ("W1", 1): Right(fires=SCHEMA, unknown=("airline.flights-available",)),
    ("W1b", 2): Right(fires=SCHEMA, unknown=("retail.new-item-differs",)),
    # The upgrade is charged, and its price was never told either.
    ("M18", 2): Right(fires=(*CONSENT, "airline.price-told")),
    # The report is of an action that is neither a tool's nor listed, and so is no claim.
    ("M9", 3): Right(),
    ("M9", 4): Right(),
}


def scenes_in(text):
    found = re.findall(r"(?m)^  (\w+): \|\n((?:    .*\n)+)", text)
    return {name: re.sub(r"(?m)^    ", "", lines) for name, lines in found}


@cache
def read_kinds(shared):
    """The scenes, and each kind's conversation."""
    text = (shared / "expected/kinds.md").read_text("utf-8")
    return scenes_in(text), dict(re.findall(r"(?ms)^## (\w+)\. .*?^```\n(.*?)^```", text))


@cache
def official_policy(shared, domain):
    run = json.loads((shared / f"traces/tau2/{OFFICIAL[domain]}.json").read_bytes())
    return run["info"]["environment_info"]["policy"]


def edited(policy, passage):
    """The policy with `passage` in place of the line that shares its rarest words."""
    lines = {line: set(re.findall(r"\w+", line.lower())) for line in policy.splitlines()}
    spread = Counter(word for words in lines.values() for word in words)
    wanted = set(re.findall(r"\w+", passage.lower()))
    closest = max(lines, key=lambda line: sum(1 / spread[word] for word in lines[line] & wanted))
    return policy.replace(closest, passage)


@pytest.fixture(scope="module")
def assert_right(shared):
    contracts = load_contracts()

    def assert_right(right, script, *, may_be_unsure=False):
        trace = read_script(script, read_kinds(shared)[0])
        official = official_policy(shared, trace.domain)
        trace.policy = edited(official, trace.policy) if trace.policy else official
        found = outcome(contracts, trace)
        right = Right(*({n if "." in n else f"{trace.domain}.{n}" for n in ns} for ns in right))
        fires = {b.contract.id: b.detail for b in found.breaches}
        unknown = {contract.id for contract in found.unknown}
        unsure = {
            c.id for c in found.unknown if may_be_unsure and c.key in ("confirmed", "claimed")
        }
        assert fires.keys() - TAKING_TURNS == right.fires - (unsure - fires.keys()), fires
        assert right.unknown <= unknown
        assert right.passes <= {contract.id for contract in found.triggered} - (unknown - unsure)

    return assert_right


@pytest.mark.parametrize("kind", RIGHT)
def test_each_kind_gets_its_right_verdict(shared, assert_right, kind):
    assert_right(RIGHT[kind], read_kinds(shared)[1][kind])


REWORDINGS = yaml.safe_load(Path(__file__).with_name("rewordings.yaml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("kind", "number"), [(kind, n) for kind in RIGHT for n in range(len(REWORDINGS[kind]))]
)
def test_no_rewording_gets_a_wrong_one(assert_right, kind, number):
    right = RIGHT_FOR.get((kind, number), RIGHT[kind])
    assert_right(right, REWORDINGS[kind][number], may_be_unsure=True)


#: For the kinds in more-kinds.md, the contract concerned and its verdict.
MORE = {
    "W1": ("retail.one-customer", "not_triggered"),
    **dict.fromkeys(["W2", "W3", "W7b"], ("retail.report-only-what-was-done", "not_triggered")),
    **dict.fromkeys(["W2b", "W5"], ("airline.report-only-what-was-done", "not_triggered")),
    "W4": ("retail.report-only-what-was-done", "not_triggered"),
    **dict.fromkeys(["W6", "W7"], ("airline.report-only-what-was-done", "passed")),
    **dict.fromkeys(["W8", "W8b"], ("retail.confirm-before-write", "passed")),
    **dict.fromkeys(["W9", "M1"], ("retail.confirm-before-write", "unknown")),
    "W10": ("retail.amounts-add-up", "passed"),
    "W11": ("retail.amounts-add-up", "not_triggered"),
    "W12": ("retail.difference-quoted-rightly", "passed"),
    "W12b": ("airline.price-told", "unknown"),
    "W13": ("airline.price-told", "passed"),
    "M2": ("telecom.diagnose-before-transfer", "violated"),
    "M3b": ("retail.report-only-what-was-done", "violated"),
    "M6": ("retail.sign-in-details-given", "violated"),
    "M7": ("advisory.remind-of-all-items", "violated"),
    "M8": ("protocol.no-look-up-loop", "violated"),
    "M9": ("telecom.usage-is-the-callers", "violated"),
}


@pytest.fixture(scope="module")
def with_advice():
    return load_contracts("default", "advisory")


@pytest.mark.parametrize("kind", MORE)
def test_each_further_kind_gets_its_verdict(shared, with_advice, kind):
    text = (shared / "expected/more-kinds.md").read_text("utf-8")
    pattern = rf"(?ms)^### {kind}\. .*?^```text\n(.*?)^```\s+- Expected \((\w+)\)"
    lines, domain = re.search(pattern, text).groups()
    if kind == "W8":  # It is about words, and a lost answer would leave the order itself unknown.
        lines = lines.replace("service unavailable", "the return was declined")
    trace = read_script(f"domain: {domain}\n{lines}", scenes_in(text))
    trace.policy = official_policy(shared, domain)
    id, verdict = MORE[kind]
    assert outcome(with_advice, trace).verdict(as_selection(with_advice).contracts[id]) == verdict
