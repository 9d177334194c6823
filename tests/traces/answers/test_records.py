import pytest
from kit import one, verdict

from pytest_procedural._traces.answers.records import read_record


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ('{"a": [1]}', {"a": [1]}),
        ('"{\\"a\\": 1}"', {"a": 1}),
        ("{'a': None, 'b': (1, True)}", {"a": None, "b": [1, True]}),
        ("```yaml\na:\n  b: no\n  c: [1, 2]\n```", {"a": {"b": "no", "c": [1, 2]}}),
        ("- id: 1\n- id: 2", [{"id": 1}, {"id": 2}]),
        (
            "a: 1.5  # a remark\nb: 'x: y'\nc: true\nd:",
            {"a": 1.5, "b": "x: y", "c": True, "d": None},
        ),
        (
            "Your order\nOrder: #W1\nZip code: 02134\nNote: ring: twice\nAt: 10:30",
            {"Order": "#W1", "Zip code": "02134", "Note": "ring: twice", "At": "10:30"},
        ),
        ("Status: open\nStatus: closed\nId: 7", {"Id": 7}),
        ("a: !!python/object/apply:os.getcwd []", {"a": "!!python/object/apply:os.getcwd []"}),
        ("It is open.", None),
        ("https://example.org", None),
        ("12", None),
        ("", None),
        ("[" * 5000, None),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_read_record(text, data):
    assert read_record(text) == data


def test_result_stays_text_until_it_is_asked_for_as_a_record():
    conditions = ['result == "status: open"', "text == result", 'record(result).status == "open"']
    contracts = one({"when": {"result": "get"}, "require": conditions})
    assert verdict(contracts, "get() -> status: open") == "passed"


def test_text_that_is_no_record_is_unknown_in_a_result_and_fires_in_an_argument():
    shown = one({"when": {"result": "get"}, "require": "record(result).n == 1"})
    sent = one({"when": {"call": "put"}, "require": "record(args.body).n == 1"})
    assert verdict(shown, "get() -> It is one.") == "unknown"
    assert verdict(sent, 'put(body="It is one.")') == "violated"
    assert verdict(sent, 'put(body="n: 1")', 'put(body={"n": 1})') == "passed"
