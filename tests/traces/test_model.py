import pytest
from kit import one, outcome

from pytest_procedural._traces.model import Call, Message, Result, Trace


def asked(*ids):
    return [Call("get", {"n": n}, id) for n, id in ids]


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([asked((1, "a"), (2, "b")), ("b", 2), ("a", 1)], id="out of order"),
        pytest.param([asked((1, ""), (2, "")), ("", 1), ("", 2)], id="empty"),
        pytest.param([asked((1, "a"), (2, "a")), ("a", 1), ("a", 2)], id="shared"),
        pytest.param([asked((1, "a")), ("a", 1), asked((2, "a")), ("a", 2)], id="reused"),
        pytest.param([asked((0, "a")), asked((1, "a")), ("a", 1)], id="reused while open"),
        pytest.param([asked((0, "")), asked((1, "")), ("", 1)], id="empty while open"),
        pytest.param([asked((1, "a")), asked((2, "b")), ("a", 1), ("b", 2)], id="late"),
        pytest.param([asked((1, "a"), (2, "b")), ("", 1), ("", 2)], id="only calls have ids"),
        pytest.param([("z", 0), asked((1, "a")), ("z", 0), ("a", 1)], id="stray"),
    ],
)
def test_a_result_meets_its_own_call(steps):
    messages = [
        Message(i, "agent", "", tuple(step))
        if isinstance(step, list)
        else Result(i, str(step[1]), step[0])
        for i, step in enumerate(steps)
    ]
    contracts = one({"when": {"result": "get"}, "require": "false", "explain": "{args.n}={result}"})
    paired = [b.detail for b in outcome(contracts, Trace(messages=tuple(messages))).breaches]
    assert paired == [f"{s[1]}={s[1]}" for s in steps if isinstance(s, tuple) and s[1]]
