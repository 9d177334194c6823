import json

import pytest
from bank import CHAT, CLEAN, NO_LOG_IN, OVERDRAWN, OVERDRAWN_TWICE, PACK, UNREADABLE
from projects import REGRESSION, UPDATE, accept


@pytest.mark.parametrize(
    ("scripts", "item", "message"),
    [
        ((CLEAN, OVERDRAWN_TWICE), "1/0::bank.within-balance", "*more fires than the snapshot*"),
        ((CLEAN, CLEAN), "snapshot", "*within-balance improved*1/0*--snapshot-update*"),
        ((CHAT, OVERDRAWN), "snapshot", "*log-in-first triggers less*"),
        ((UNREADABLE, OVERDRAWN), "0/0::bank.within-balance", "*does not accept an unknown here*"),
        ((CLEAN,), "snapshot", "*1 trace of the snapshot missing: 1/0*"),
    ],
)
def test_what_fails_the_snapshot_gate(project, scripts, item, message):
    accept(project, CLEAN, OVERDRAWN)
    project.runs(*scripts)
    result = project.judge()
    assert result.parseoutcomes()["failed"] == 1
    result.stdout.fnmatch_lines([message, f"FAILED traces::a::{item}*"])


def test_a_contract_that_stops_triggering_or_is_deleted_fails(project):
    accept(project, CLEAN)
    project.write("contracts/bank.yaml", PACK.replace("{call: pay}", "{call: wire}", 1))
    project.judge().stdout.fnmatch_lines(["*log-in-first stopped triggering*", "*1 failed*"])
    project.write("contracts/bank.yaml", PACK[: PACK.index("  within-balance")])
    project.judge().stdout.fnmatch_lines(["*did not judge this run: bank.within-b*", "*1 failed*"])


def test_a_new_trace_does_not_make_up_for_a_verdict_that_was_lost(project):
    accept(project, CLEAN, CLEAN)
    project.runs(UNREADABLE, CLEAN, CLEAN)
    project.judge().stdout.fnmatch_lines(
        ["*within-balance decides less in 1 task: 0*", "*1 failed*"]
    )


def test_a_fire_that_turns_unknown_is_no_improvement(project):
    accept(project, OVERDRAWN)
    project.runs(UNREADABLE)
    result = project.judge()
    result.stdout.fnmatch_lines(
        ["*fired in 0/0, and is unknown there now*", "FAILED traces::a::snapshot*"]
    )
    assert "improved" not in result.stdout.str()


def test_new_clean_traces_only_warn(project):
    accept(project, CLEAN)
    project.runs(CLEAN, CLEAN)
    result = project.judge()
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*gate warning*1 trace not in the snapshot yet: 1/0*"])


def test_the_regression_gate_lets_chance_pass(anywhere):
    accept(anywhere, *[OVERDRAWN] * 3, *[CLEAN] * 17)
    anywhere.runs(*[CLEAN] * 16, *[OVERDRAWN] * 4)
    assert anywhere.judge(REGRESSION).ret == 0
    anywhere.runs(*[OVERDRAWN] * 15, *[CLEAN] * 5)
    result = anywhere.judge(REGRESSION)
    assert result.parseoutcomes()["failed"] == 1
    result.stdout.fnmatch_lines(["*bank.within-balance*", "FAILED traces::a::snapshot*"])
    assert anywhere.judge(REGRESSION, "--procedural-level=0.00001").ret == 0


def without_authentication(simulation):
    dropped, kept = set(), []
    for message in simulation["messages"]:
        calls = message.get("tool_calls") or []
        if any(call["name"].startswith("find_user_id") for call in calls):
            dropped |= {call["id"] for call in calls}
        elif message["role"] != "tool" or message["id"] not in dropped:
            kept.append(message)
    simulation["messages"] = kept


@pytest.mark.parametrize("baseline", [1, 2, 3])
def test_real_repeats_pass_until_authentication_is_removed(project, shared, baseline):
    def judge(repeat, *options, broken=0):
        results = json.loads(
            (shared / f"traces/tau2/retail-gpt-4o-repeats/run{repeat}.json").read_bytes()
        )
        for one in results["simulations"][:broken]:
            without_authentication(one)
        project.write("runs/agent.json", json.dumps(results))
        return project.judge("--contracts=retail", "--procedural-items=trace", REGRESSION, *options)

    assert judge(baseline, UPDATE).ret == 0
    for repeat in (1, 2, 3):
        assert judge(repeat).ret == 0
        result = judge(repeat, broken=12)
        assert result.ret == 1
        result.stdout.fnmatch_lines(["*gate failure*retail.authenticate-first*"])


def test_a_deselected_new_fire_hides_no_lost_verdict(project):
    accept(project, CLEAN, CLEAN)
    project.runs(NO_LOG_IN, CLEAN)
    assert project.judge("-k", "balance").ret == 0
    project.runs(NO_LOG_IN, UNREADABLE)
    assert project.judge().parseoutcomes()["failed"] == 2
    assert project.judge("-k", "balance").ret == project.judge("-k", "snapshot").ret == 1
