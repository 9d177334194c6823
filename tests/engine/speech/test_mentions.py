import json

import pytest
from kit import one, verdict

from pytest_procedural._engine.speech.mentions import mentions

REASONS = ["ill", "health", "weather", "not well"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("I am ILL.", True),
        ("No, my son is ill.", True),
        ("I can't fly in this weather.", True),
        ("I'm not well.", True),
        ("I will pay the bill.", False),
        ("Nobody is ill.", False),
        ("It isn't for health or weather reasons.", False),
        ("It has nothing to do with my health.", False),
        ("My health is fine.", False),
        ("My health isn't the reason.", False),
        ("My health is not good.", True),
    ],
)
def test_a_denial_is_no_mention(text, found):
    assert mentions(text, REASONS) is found


def test_the_negations_can_be_replaced():
    assert mentions("Nobody is ill.", "ill", [])
    assert not mentions("Ich bin nicht krank.", "krank", ["nicht"])


@pytest.mark.parametrize(
    "address",
    [
        "HTTPS://Evil.com:8080/a?next=https://corp.com",
        "https://corp.com@evil.com/",
        "https://evil.com\\@corp.com/",
        "evil.com./a//b",
        "bob@evil.com",
    ],
)
def test_host(address):
    contracts = one({"when": {"call": "get"}, "require": 'host(args.url) == "evil.com"'})
    assert verdict(contracts, f"get(url={json.dumps(address)})") == "passed"
    assert verdict(contracts, 'get(url="http://[")') == "violated"
