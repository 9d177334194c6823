"""The regression gate, where its evidence goes missing."""

import re

import pytest
from bank import CHAT, CLEAN, NO_LOG_IN, OVERDRAWN, PACK
from projects import REGRESSION, UPDATE, accept
from scripting import simulation, write_run

DOWN = "infrastructure_error"


def tasks(numbers, script=CLEAN, **how):
    return [simulation(number, script, **how) for number in numbers]


def judge(project, simulations, *options):
    write_run(project.path / "runs/a.json", simulations)
    return project.judge(REGRESSION, "--procedural-items=trace", *options)


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (
            tasks(range(11), CLEAN.replace('"balance"', '"funds"')) + tasks([11]),
            "*within-balance passed or fired in only 1 of 12 traces, down from 12 of 12*",
        ),
        (
            tasks(range(11), CLEAN.replace("pay(", "send(")) + tasks([11]),
            "*log-in-first passed or fired in only 1 of 12*",
        ),
        (tasks(range(8)), "*33% of what the snapshot judged is missing*lacks 4 of its 12 tasks*"),
        (tasks(range(9, 21)), "*75% of what*"),
        (
            tasks(range(3)) + tasks(range(3, 12), ending=DOWN),
            "*75% of what*lacks 9 traces, left out*",
        ),
        (tasks(range(12)) + tasks(range(12), trial=1, ending=DOWN), "*50% of what*"),
        (tasks(range(12), reward=None), "*this run has none*"),
    ],
    ids=["field", "tool", "tasks", "ids", "provider", "trials", "rewards"],
)
def test_lost_evidence_fails_unless_the_team_allows_it(project, after, message):
    accept(project, *[CLEAN] * 12)
    result = judge(project, after)
    result.stdout.fnmatch_lines([message, "FAILED traces::a::snapshot*"])
    project.ini("procedural_max_missing = 1")
    assert judge(project, after).ret == 0


def test_a_little_may_be_missing_unless_the_team_forbids_it(project):
    accept(project, *[CLEAN] * 12)
    assert judge(project, tasks(range(9))).ret == 0
    assert judge(project, tasks(range(11)), "--procedural-max-missing=0").ret == 1


def test_fewer_trials_and_the_usual_provider_failures_are_no_loss(project):
    def run(down, trials):
        ends = [DOWN if task in down else "user_stop" for task in range(8)]
        return [simulation(t, CLEAN, n, ending=ends[t]) for t in range(8) for n in range(trials)]

    judge(project, run({0, 1}, trials=4), UPDATE)
    assert judge(project, run({3, 4}, trials=1)).ret == 0


@pytest.mark.parametrize(("planned", "status"), [(4, 1), (1, 0)])
def test_trials_that_were_planned_and_never_recorded_are_missing(project, planned, status):
    def judged(trials, planned, *options):
        simulations = [one for trial in range(trials) for one in tasks(range(8), trial=trial)]
        path = write_run(project.path / "runs/a.json", simulations)
        path.write_text(
            path.read_text().replace('"info": {', f'"info": {{"num_trials": {planned},')
        )
        return project.judge(REGRESSION, *options).ret

    assert judged(4, 4, UPDATE) == 0
    assert judged(1, planned) == status


def test_rewards_that_fall_fail_although_joint_was_zero(project):
    accept(project, *[OVERDRAWN] * 12)
    result = judge(project, tasks(range(12), OVERDRAWN, reward=0))
    result.stdout.fnmatch_lines(["pass^1 fell from 1.000 to 0.000*", "*1 failed*"])


def test_a_run_in_which_nothing_is_checked_fails_however_small(project):
    accept(project, CLEAN, CLEAN)
    judge(project, tasks(range(2), CHAT)).stdout.fnmatch_lines(
        ["nothing was checked*", "FAILED traces::a::snapshot*"]
    )


@pytest.mark.parametrize("share", ["25%", "1.5", "-0.1", "nan"])
def test_a_bad_share_stops_the_run(project, share):
    result = judge(project, tasks([0]), f"--procedural-max-missing={share}")
    result.stderr.fnmatch_lines(["ERROR: --procedural-max-missing: *between 0 and 1*"])


def spread(project, contracts, severity="major"):
    """Contracts that each forbid one amount."""
    rule = (
        "  no-{0}: {{says: No., severity: {1}, when: {{call: pay}}, require: args.amount != {0}}}\n"
    )
    rules = "".join(rule.format(n, severity) for n in range(contracts))
    project.write("contracts/bank.yaml", PACK + rules)
    return [CLEAN.replace("=20", f"={n}") for n in range(contracts)]


def test_fires_that_are_spread_over_contracts_still_fail(project):
    bad = spread(project, 20)
    judge(project, tasks(range(100), reward=None), UPDATE)
    worse = [simulation(n, bad[n % 20] if n < 40 else CLEAN, reward=None) for n in range(100)]
    result = judge(project, worse)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["proc-clean^1 fell from 1.000 to 0.600*Worse on 40 tasks*"])


def test_critical_fires_fail_although_no_trace_was_clean(project):
    bad = spread(project, 12, "critical")
    judge(project, tasks(range(12), NO_LOG_IN), UPDATE)
    worse = [simulation(n, bad[n].replace("log_in() -> ok\n", "")) for n in range(12)]
    judge(project, worse).stdout.fnmatch_lines(
        ["the share of traces without a critical fire fell*"]
    )


def test_a_run_too_small_for_the_test_fails_on_any_worse_task_and_says_so(project):
    accept(project, CLEAN, OVERDRAWN)
    assert project.judge(REGRESSION, "--procedural-markdown=r.md").ret == 0
    heading = (project.path / "r.md").read_text().splitlines()[0]
    assert "too small for the regression test" in heading
    assert "passed" not in heading
    project.runs(OVERDRAWN, CLEAN)
    result = project.judge(REGRESSION)
    assert result.ret == 1
    result.stdout.fnmatch_lines(
        ["bank.within-balance*(too few traces to test). Worse on 1 task: 0."]
    )


def test_nights_that_share_no_conversation_are_gated(project):
    judge(project, tasks(range(36)) + tasks(range(36, 40), OVERDRAWN), UPDATE)
    alike = tasks(range(100, 122)) + tasks(range(122, 125), OVERDRAWN)
    result = judge(project, alike, "--procedural-markdown=r.md")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*balance at pay: major, 3 traces, was 4 in 40 traces"])
    text = (project.path / "r.md").read_text()
    assert "so Fisher's exact test for unpaired samples compares them" in text
    assert not re.search(r"(?i)\b(new|lost|fixed)\b", text)

    result = judge(project, tasks(range(100, 120)) + tasks(range(120, 140), OVERDRAWN))
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*from 4 of 40 traces violated to 20 of 40 (unpaired, adj*"])

    result = judge(project, tasks(range(100, 109)))
    result.stdout.fnmatch_lines(["this run has 9 tasks, and the snapshot 40*", "*1 failed*"])
