import pytest
from kit import fires, one, verdict


def judged(condition, text):
    return verdict(one({"when": {"call": "f"}, "require": condition}), f"f(d={text!r})")


@pytest.mark.parametrize(
    "text",
    ["October 13th, 2024", "13 Oct 2024", "Sunday, October 13, 2024", "13/10/2024", "10/13/2024",
     "2024/10/13", "13.10.2024", "13-OCT-2024", "Oct 13, 2024 12:00 AM"],
)  # fmt: skip
def test_usual_spellings(text):
    assert judged('date(args.d) == date("2024-10-13")', text) == "passed"


@pytest.mark.parametrize("zone", ["+0200", "UTC+2", "GMT+02:00"])
def test_an_offset_is_ahead_of_utc(zone):
    condition = 'date(args.d) == date("2024-10-13T08:00Z")'
    assert judged(condition, f"13 Oct 2024 10:00 {zone}") == "passed"


@pytest.mark.parametrize(
    "text", ["03/04/2024", "May 5", "May 2024", "13/10/24", "Monday", "May 5, 2024 10:00 CST"]
)
def test_an_ambiguous_date_is_unknown_even_if_the_agent_wrote_it(text):
    assert judged('date(args.d) > date("2000-01-01")', text) == "unknown"


@pytest.mark.parametrize("text", ["soon", "", "7", "February 30, 2024"])
def test_what_is_no_date_is_a_bad_argument(text):
    assert judged('date(args.d) > date("2000-01-01")', text) == "violated"


def test_a_format_settles_it():
    assert judged('date(args.d, "%d/%m/%Y") == date("2024-04-03")', "03/04/2024") == "passed"


@pytest.mark.parametrize(
    ("function", "start", "end", "count"),
    [
        ("days", "2024-02-28T23:59", "2024-03-01T00:01", 2),
        ("days", "2024-03-01", "2024-02-28", -2),
        ("years", "2008-07-07T18:00", "2024-07-07", 16),
        ("years", "2008-07-07", "2024-07-06", 15),
        ("years", "2008-02-29", "2025-02-28", 16),
        ("years", "2024-07-06", "2008-07-07", -15),
    ],
)
def test_calendar_counts(function, start, end, count):
    condition = f'{function}_between(date("{start}"), date(args.d)) == {count}'
    assert judged(condition, end) == "passed"


def test_an_explanation_leaves_out_the_steps_between():
    rule = {"when": {"call": "f"}, "require": "days_between(date(args.a), date(args.b)) < 2"}
    ((_, why),) = fires(one(rule), 'f(a="May 1, 2024", b="May 5, 2024")')
    assert why == (
        "Here `days_between(date(args.a), date(args.b))` is 4; "
        '`args.a` is "May 1, 2024"; `args.b` is "May 5, 2024".'
    )
