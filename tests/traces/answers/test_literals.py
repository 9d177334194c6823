import pytest
from kit import one, verdict

from pytest_procedural._traces.answers.parsing import parse_result


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("True", True),
        ("None", None),
        ("(True, 3)", [True, 3]),
        ("(True,)", [True]),
        ("(True, {'a': None})", [True, {"a": None}]),
        ("[True, 'a b=c']", [True, "a b=c"]),
        ("[(1, 2)]", [[1, 2]]),
        ("{1: 'a'}", {"1": "a"}),
    ],
)
def test_what_python_printed_is_data(text, value):
    assert repr(parse_result(text)) == repr(value)


@pytest.mark.parametrize("text", ["True story", "(3)", "(1,500)", "(see, above)", "[ok]", "[...]"])
def test_prose_stays_text(text):
    assert parse_result(text) == text


@pytest.mark.parametrize(
    ("answer", "result", "expected"),
    [
        ("result[1]", "(True, True)", "passed"),
        ("result[1]", "(True, False)", "violated"),
        ("result[1]", "True", "passed"),
        ("result[1] if result[0] == true else result", "(True, False)", "violated"),
        ("result[1] if result[0] == true else result", "['A', False]", "unknown"),
        ({"*": "result[1]", "check": "result.data"}, '{"data": false}', "violated"),
    ],
)
def test_a_pack_says_once_where_the_answer_lies(answer, result, expected):
    facts = {"fine": {"from": "check", "value": "result"}}
    contracts = one({"when": {"call": "act"}, "require": "fine"}, facts=facts, answer=answer)
    assert verdict(contracts, f"check() -> {result}", "act()") == expected


@pytest.mark.parametrize(
    ("pack", "result", "expected"),
    [
        ({}, "(False, 'wrong password')", "unknown"),
        ({"tools": {"login": {"effect": "write"}, "act": {}}}, "(False, 'no')", "violated"),
        ({"answer": "result[1]", "failed_if": "not result[0]"}, "(False, True)", "violated"),
        ({"failed_if": 'looks_failed or text == "No"'}, "KeyError: 'a'", "violated"),
        ({"failed_if": 'looks_failed or text == "No"'}, "(True, False)", "passed"),
    ],
)
def test_failure_is_judged_on_the_whole_result(pack, result, expected):
    contracts = one({"when": {"call": "act"}, "preceded_by": {"result": "login"}}, **pack)
    assert verdict(contracts, f"login() -> {result}", "act()") == expected
