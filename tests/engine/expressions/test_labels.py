import pytest
from kit import fires, one


@pytest.mark.parametrize(
    ("require", "call", "why"),
    [
        (
            "all(p.id != 0 for p in args.rows)",
            "f(rows=[{}])",
            "In this call, `args.rows[*].id` is missing.",
        ),
        (
            'matches(args.id, "^#W[0-9]+$")',
            'f(id="x")',
            'Here `matches(args.id, ...)` is false; `args.id` is "x".',
        ),
        (
            'find(args.id, "[0-9]+") == "1"',
            'f(id="x")',
            'In this call, `args.id` is "x", where text of another form is needed.',
        ),
        (
            "sum([(p.n + 1) * 2 for p in args.rows]) < 1",
            'f(rows=[{"n": 1}])',
            "Here `sum([(args.rows[*].n + 1) * 2, ...])` is 4; "
            "`[(args.rows[*].n + 1) * 2, ...]` is [4].",
        ),
        ("short(args.id)", 'f(id="xy")', 'Here `len(args.id)` is 2; `args.id` is "xy".'),
    ],
)
def test_a_fire_names_no_variable_parameter_or_pattern(require, call, why):
    contracts = one({"when": {"call": "f"}, "require": require}, let={"short(t)": "len(t) < 2"})
    assert fires(contracts, call) == [(0, why)]
