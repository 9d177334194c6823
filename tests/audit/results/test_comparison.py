from math import comb

import pytest
from made_reports import judged, run, trace

from pytest_procedural._audit.results.comparison import compare
from pytest_procedural._audit.results.intervals import (
    Moments,
    interval,
    mean_interval,
    unpaired_interval,
)
from pytest_procedural._traces.model import BlockedDraft


def figures(a, b):
    comparison = compare(*judged(run("a", *a), run("b", *b)).runs)
    return {figure.name: figure for figure in comparison.figures + comparison.contracts}


def sides(figure):
    return figure.a, figure.b, figure.difference


def test_figures_are_means_over_the_shared_tasks():
    found = figures(
        [trace(1, 0), trace(1, 1, reward=0.0), trace(2, 0), trace(2, 1), trace(3, reward=0.0)],
        [trace(1, 0), trace(1, 1), trace(2, 0, status="sent", chatty=True), trace(2, 1)],
    )
    assert {name: sides(figure) for name, figure in found.items()} == {
        "pass^1": (0.75, 1, 0.25),
        "proc-clean^1": (1, 0.75, -0.25),
        "joint^1": (0.75, 0.75, 0),
        "tax^1": (0, 0.25, 0.25),
        "pass^2": (0.5, 1, 0.5),
        "proc-clean^2": (1, 0.5, -0.5),
        "joint^2": (0.5, 0.5, 0),
        "tax^2": (0, 0.5, 0.5),
        "fires per trace": (0, 0.5, 0.5),
        "unknowns per trace": (0, 0, 0),
        "cost per trace": (None, None, None),
        "duration per trace": (None, None, None),
        "shop.only-pending": (0, 0.25, 0.25),
        "shop.quiet-calls": (0, 0.25, 0.25),
    }


def test_what_is_not_recorded_is_never_zero():
    found = figures(
        [trace(1, reward=None, cost=1.0, duration=4.0), trace(2, reward=None, cost=9.0)],
        [trace(1, cost=3.0), trace(2)],
    )
    assert sides(found["pass^1"]) == (None, 1, None)
    assert sides(found["duration per trace"]) == (4, None, None)
    cost = found["cost per trace"]
    assert (*sides(cost), cost.tasks, cost.interval) == (1, 3, 2, 1, None)


def test_blocked_drafts_with_their_cost():
    draft = BlockedDraft(3, ("shop.only-pending",), "No.", cost=0.5)
    found = figures([trace(1), trace(2)], [trace(1, blocked=(draft,) * 3), trace(2)])
    assert sides(found["blocked per trace"]) == (0, 1.5, 1.5)
    assert sides(found["blocked cost per trace"]) == (0, 0.75, 0.75)
    assert sides(found["blocked time per trace"]) == (0, None, None)
    assert found["fires per trace"].b == 0


def test_a_contract_that_judged_one_run_has_no_difference():
    a, b = judged(run("a", trace(1)), run("b", trace(1, chatty=True))).runs
    del a.contracts["shop.quiet-calls"]
    comparison = compare(a, b)
    assert [sides(figure) for figure in comparison.contracts] == [(None, 1, None)]
    assert comparison.warnings[0].startswith("1 contract judged only one")


@pytest.mark.parametrize(("n", "t"), [(2, 12.7062), (3, 4.3027), (6, 2.5706), (121, 1.9799)])
def test_the_interval_is_students(n, t):
    # One difference of n among zeros has a mean and a standard error of exactly 1.
    assert interval([n] + [0] * (n - 1), "dollars") == pytest.approx((1 - t, 1 + t), abs=1e-4)


def test_agreeing_tasks_claim_no_certainty():
    assert interval([1.0], "rate") is None
    assert interval([0.1] * 9, "dollars") is None
    assert interval([1.0] * 3, "rate") == (-1, 1)
    assert interval([0.0] * 40, "rate") == pytest.approx((-0.069, 0.069), abs=1e-3)


@pytest.mark.parametrize("n", [2, 5, 10, 40])
@pytest.mark.parametrize(("up", "down"), [(0.02, 0), (0.1, 0.1), (0.3, 0.05), (0.5, 0), (0.9, 0)])
def test_exact_coverage_of_a_rate(n, up, down):
    covered = 0
    for rose in range(n + 1):
        for fell in range(n + 1 - rose):
            same = n - rose - fell
            low, high = interval([1] * rose + [-1] * fell + [0] * same, "rate")
            chance = up**rose * down**fell * (1 - up - down) ** same
            covered += comb(n, rose) * comb(n - rose, fell) * chance * (low <= up - down <= high)
    assert covered > 0.94


def test_runs_of_other_tasks_are_compared_unpaired():
    found = figures(
        [trace(f"mon-{n}") for n in range(30)],
        [trace(f"tue-{n}", status="sent" if n < 10 else "pending") for n in range(20)],
    )
    rate = found["shop.only-pending"]
    assert sides(rate) == (0, 0.5, 0.5)
    assert 0 < rate.interval[0] < 0.5 < rate.interval[1] < 1
    assert found["pass^1"].interval[0] < 0 < found["pass^1"].interval[1]


def outcomes(n, p):
    return [(Moments(n, k, k), comb(n, k) * p**k * (1 - p) ** (n - k)) for k in range(n + 1)]


@pytest.mark.parametrize(("n", "m"), [(5, 5), (10, 40), (60, 60)])
@pytest.mark.parametrize(("p", "q"), [(0.02, 0.02), (0.1, 0.3), (0.5, 0.5), (0.05, 0.9)])
def test_exact_coverage_of_unpaired_rates(n, m, p, q):
    def holds(ends, truth):
        return ends[0] <= truth <= ends[1]

    assert sum(c for one, c in outcomes(m, q) if holds(mean_interval(one, "rate"), q)) > 0.94
    pairs = ((a, b, c * d) for a, c in outcomes(n, p) for b, d in outcomes(m, q))
    assert sum(c for a, b, c in pairs if holds(unpaired_interval(a, b, "rate"), q - p)) > 0.94
