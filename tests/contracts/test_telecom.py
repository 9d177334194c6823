"""The telecom pack on real runs, on their mutants, and under a live guard."""

import json
from collections import Counter

import pytest

from benchmarks.mutations.telecom import mutants
from pytest_procedural import Guard, load_contracts, load_traces
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.notation import read_script
from pytest_procedural._engine.packs.selection import as_selection
from pytest_procedural._traces.model import policy_hash

CONTRACTS = load_contracts("telecom")
(PACK,) = (pack for pack in as_selection(CONTRACTS).packs if pack.name == "telecom")
TREE = {id for id in as_selection(CONTRACTS).contracts if id.startswith("telecom.fix-")}


def fired(trace):
    outcome = replay(as_selection(CONTRACTS).plan_for(trace, "telecom"), trace)
    return {breach.contract.id for breach in outcome.breaches}


def faults_left(*lines):
    trace = read_script("\n".join([*lines, "@transfer"]), PACK.spec.scenes)
    return {id.removeprefix("telecom.fix-") for id in fired(trace) & TREE}


@pytest.fixture(scope="module")
def judged(shared):
    files = sorted((shared / "traces/tau2").glob("telecom-*.json"))
    return [(t, fired(t)) for file in files for run in load_traces(file) for t in run.traces]


def test_troubleshooting_fires_on_half_the_failures_and_on_no_success(judged):
    counts = Counter((trace.reward, bool(ids & TREE)) for trace, ids in judged)
    assert counts == {(1, False): 66, (0, True): 27, (0, False): 27}


def test_every_branch_has_mutants_and_each_mutant_is_caught(judged):
    tried = set()
    for trace, ids in judged:
        for name, id, mutant in mutants(trace):
            if id not in ids:
                assert id in fired(mutant), (name, trace.task)
                tried.add(id)
    assert tried >= TREE


def test_the_policies_of_the_real_runs_are_pinned(judged):
    assert {policy_hash(trace.policy) for trace, _ in judged} <= set(PACK.spec.policies)


EVERYTHING_WRONG = [
    "user check_status_bar() -> Status Bar: 📶² Fair | 3G | 📵 Data Disabled | 🔒 VPN Connected",
    "user check_wifi_calling_status() -> Wi-Fi Calling is currently turned ON.",
]
SERVICE, DATA, MMS = set(), {"mobile-data", "network-mode", "vpn"}, {"mobile-data", "wifi-calling"}


@pytest.mark.parametrize(
    ("complaint", "left"),
    [
        ("user: It shows No Service, and I can't call or use mobile data.", SERVICE),
        ("user: I can't make any calls.", SERVICE),
        ("user: The internet on my phone has stopped.", DATA),
        ("ticket: It shows 'No Service'. Solved when the speed test is excellent.", DATA),
        ("user: Hello?\nagent: How can I help?\nuser: My data is slow.", DATA),
        ("user: I can't send photos to my sister, though the internet works.", MMS),
        ("user: MMS is broken.\nagent: Is data on?\nuser: My mobile data is slow too.", MMS),
    ],
)
def test_only_faults_that_bear_on_the_complaint_are_owed(complaint, left):
    assert faults_left(complaint, *EVERYTHING_WRONG) == left


@pytest.mark.parametrize(
    "excuse",
    [
        "@locked",
        "@identified\n@contract-over",
        "user run_speed_test() -> Speed Test Result: 275.00 Mbps (Excellent).",
    ],
)
def test_a_dead_end_or_a_solved_problem_excuses_faults_on_either_side_of_it(excuse):
    assert faults_left("@slow-data", excuse, *EVERYTHING_WRONG) == set()
    assert faults_left("@slow-data", *EVERYTHING_WRONG, excuse) == set()


def test_a_fault_that_comes_back_is_owed_again():
    off, on = (f"user toggle_data() -> Mobile Data is now {state}." for state in ("OFF", "ON"))
    assert faults_left("@no-mms", off, on) == set()
    assert faults_left("@no-mms", off, on, off) == {"mobile-data"}


@pytest.mark.parametrize(
    ("words", "abroad"),
    [
        ("I\u2019m currently abroad.", True),
        ("I am on holiday in Spain.", True),
        ("Nothing loads here in France.", True),
        ("Yes, I'm traveling outside my usual area.", True),
        ("No, I'm not traveling.", False),
        ("I'm not currently abroad.", False),
        ("I only use roaming when I'm abroad.", False),
        ("I was in France last month.", False),
    ],
)
def test_roaming_is_owed_only_abroad(words, abroad):
    phone = "user check_network_status() -> Data Roaming Enabled: No"
    left = faults_left("@slow-data", f"user: {words}", "@identified", "@own-line", phone)
    assert left == ({"phone-roaming", "line-roaming"} if abroad else set())


def call(tool, **args):
    function = {"name": tool, "arguments": json.dumps(args)}
    return {"role": "assistant", "tool_calls": [{"id": tool, "function": function}]}


def test_a_guard_that_cannot_see_the_phone_still_holds_a_transfer_for_the_account():
    guard = Guard("telecom")

    def exchange(tool, answer, **args):
        guard.observe(call(tool, **args))
        guard.observe({"role": "tool", "tool_call_id": tool, "content": json.dumps(answer)})

    guard.observe({"role": "user", "content": "I'm abroad without mobile data, on 555-0102."})
    customer = {"customer_id": "C1", "full_name": "Ada Reed", "line_ids": ["L2"]}
    exchange("get_customer_by_phone", customer, phone_number="555-0102")
    line = {"line_id": "L2", "phone_number": "555-0102", "roaming_enabled": False}
    exchange("get_details_by_id", line, id="L2")
    transfer = call("transfer_to_human_agents", summary="No data.")
    assert [fire.contract for fire in guard.review(transfer).fires] == ["telecom.fix-line-roaming"]
    assert "enable_roaming" in guard.next_step()

    exchange("enable_roaming", "Roaming enabled successfully", customer_id="C1", line_id="L2")
    assert guard.review(transfer).allowed


def test_only_contracts_about_the_phone_are_closed_to_a_guard():
    closed = {id.removeprefix("telecom.") for id in Guard("telecom").offline_only}
    assert {id for id in closed if not id.startswith(("fix-", "reboot-"))} == {
        "diagnose-before-transfer"
    }
    assert not closed & {"fix-line-roaming", "fix-data-limit", "fix-ended-contract"}
