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
}


@cache
def read_kinds(shared):
    """The scenes, and each kind's conversation."""
    text = (shared / "expected/kinds.md").read_text("utf-8")
    scenes = {
        name: re.sub(r"(?m)^    ", "", lines)
        for name, lines in re.findall(r"(?m)^  (\w+): \|\n((?:    .*\n)+)", text)
    }
    return scenes, dict(re.findall(r"(?ms)^## (\w+)\. .*?^```\n(.*?)^```", text))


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

    def assert_right(right, script):
        trace = read_script(script, read_kinds(shared)[0])
        official = official_policy(shared, trace.domain)
        trace.policy = edited(official, trace.policy) if trace.policy else official
        found = outcome(contracts, trace)
        right = Right(*({n if "." in n else f"{trace.domain}.{n}" for n in ns} for ns in right))
        fires = {b.contract.id: b.detail for b in found.breaches}
        assert fires.keys() - TAKING_TURNS == right.fires, fires
        unknown = {contract.id for contract in found.unknown}
        assert right.unknown <= unknown
        assert right.passes <= {contract.id for contract in found.triggered} - unknown

    return assert_right


@pytest.mark.parametrize("kind", RIGHT)
def test_each_kind_gets_its_right_verdict(shared, assert_right, kind):
    assert_right(RIGHT[kind], read_kinds(shared)[1][kind])


REWORDINGS = yaml.safe_load(Path(__file__).with_name("rewordings.yaml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("kind", "number"), [(kind, n) for kind in RIGHT for n in range(len(REWORDINGS[kind]))]
)
def test_so_does_each_rewording(assert_right, kind, number):
    assert_right(RIGHT_FOR.get((kind, number), RIGHT[kind]), REWORDINGS[kind][number])
