from random import Random

import pytest
from made_reports import judged, run, trace

from pytest_procedural._audit.results.intervals import Moments
from pytest_procedural._audit.results.trends import Measured, measure, trend


def night(rates, tasks=200, random=None):
    def bad(rate):
        count = sum(random.random() < rate for _ in range(tasks)) if random else rate * tasks
        return Moments(tasks, count, count)

    causes = {f"c{n}": bad(rate) for n, rate in enumerate(rates)}
    figures = dict.fromkeys(EMPTY.figures, Moments())
    return Measured(tasks, None, frozenset(causes), figures, causes, tasks)


EMPTY = measure(judged(run("a", trace(1))).runs[0])


def shifts(nights):
    found = trend([*map(str, range(len(nights)))], nights)
    return [(one.name, s.run, s.direction) for one in found.causes for s in one.shifts]


def test_a_change_is_marked_where_it_began_and_where_it_was_mended():
    rates = [0.05] * 4 + [0.3] * 3 + [0.05] * 3
    assert shifts([night([0.2, rate]) for rate in rates]) == [
        ("c1", 4, "worse"),
        ("c1", 7, "better"),
    ]


@pytest.mark.parametrize("bad", [0, 1, 14, 29])
def test_one_bad_night_among_many_is_marked(bad):
    found = shifts([night([0.3 if n == bad else 0.1] + [0.1] * 20) for n in range(30)])
    ends = [("c0", bad, "worse"), ("c0", bad + 1, "better")]
    assert found == [end for end in ends if 0 < end[1] < 30]


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "nights"), [(40, 10), (200, 5)])
def test_steady_nights_seldom_show_a_change(tasks, nights):
    random, rates = Random(0), [0.5, 0.2, 0.1, 0.05, 0.02, 0.01]
    series = ([night(rates, tasks, random) for _ in range(nights)] for _ in range(300))
    assert sum(bool(shifts(one)) for one in series) <= 0.05 * 300


def test_a_contract_that_did_not_judge_a_run_is_no_zero_there():
    found = trend("abc", [night([0.5]), night([0.5, 0.5]), night([0.5, 0.5])])
    assert [point.value for point in found.causes[1].points] == [None, 0.5, 0.5]
    assert not found.causes[1].shifts
    assert found.warnings == ["the set of contracts changes at b, which can move the figures."]


def test_a_figure_is_a_mean_over_tasks():
    traces = trace(1, 0, status="sent"), trace(1, 1), trace(1, 2), trace(1, 3), trace(2, reward=0.0)
    found = trend("a", [measure(judged(run("a", *traces)).runs[0])])
    assert {one.name: one.points[0].value for one in (*found.figures, *found.causes)} == {
        "pass^1": 0.5,
        "proc-clean^1": 0.875,
        "joint^1": 0.375,
        "fires per trace": 0.125,
        "traces with an unknown": 0,
        "shop.only-pending": 0.125,
    }
