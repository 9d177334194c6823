"""The guard against replay, on real traces and with generated facts."""

import json
from collections import defaultdict

import pytest
from guard_samples import calls, result, user
from hypothesis import example, given, reject, settings
from hypothesis import strategies as st
from kit import chat, one, outcome

from pytest_procedural import Guard, InputError, check, load_contracts, load_traces


def by_trace(fires):
    found = defaultdict(list)
    for fire in fires:
        found[fire.task, fire.trial].append(fire)
    return found


def places(fires, without=()):
    kept = (fire for fire in fires if fire.contract not in without)
    return sorted((f.message, f.contract, str(f.call), f.explanation) for f in kept)


@pytest.mark.parametrize("told", ["ticket", "user_calls", "no ticket"])
def test_the_guard_flags_exactly_what_replay_flags(shared, told):
    user_calls = told == "user_calls"
    files = sorted((shared / "traces" / "tau2").rglob("*.json"))
    contracts, compared, flagged = load_contracts(), 0, 0
    if user_calls:  # Only there does the user make calls.
        files = [file for file in files if "telecom" in file.name and "solo" not in file.name]
    if told == "no ticket":
        files = [file for file in files if "solo" in file.name]
    for file in files:
        [run] = load_traces(file)
        replayed = by_trace(check(run, contracts).runs[0].fires)
        simulations = json.loads(file.read_bytes())["simulations"]
        recorded = {(str(s["task_id"]), s["trial"]): s["messages"] for s in simulations}
        for trace in (trace for trace in run.traces if not trace.excluded):
            guard = Guard(
                trace.domain.split("-")[0],
                domain=trace.domain,
                policy=trace.policy,
                solo=trace.solo,
                ticket=None if told == "no ticket" else trace.ticket,
                tools=trace.tools,
                user_calls=user_calls,
                unknown="allow",  # So that only a fire stops a message.
            )
            messages = recorded[trace.task, trace.trial]
            reviewed, observed, stopped = [], [], set()
            for index, message in enumerate(messages):
                if message["role"] == "assistant":
                    decision = guard.review(message)
                    reviewed += decision.fires
                    if not decision.allowed:
                        stopped.add(index)
                observed += guard.observe(message)

            where, offline = (file.name, trace.task, trace.trial), guard.offline_only
            fires = [f for f in replayed[trace.task, trace.trial] if f.contract not in offline]
            on_the_way = [fire for fire in fires if not fire.at_end]
            by_agent = [f for f in on_the_way if messages[f.message]["role"] == "assistant"]
            assert places(reviewed) == places(by_agent), where
            assert places(observed) == places(on_the_way), where
            blockable = {fire.message for fire in by_agent if fire.blockable or user_calls}
            assert stopped == blockable, where
            if trace.complete:
                owed = sorted((fire.contract, fire.message) for fire in guard.owed())
                assert owed == sorted((f.contract, f.message) for f in fires if f.at_end), where
            compared, flagged = compared + 1, flagged + len(reviewed)
    assert compared > 20
    assert flagged > 20


def test_the_logs_of_real_conversations_replay_as_the_conversations_do(shared, tmp_path):
    file = shared / "traces" / "tau2" / "airline-gpt-4o.json"
    source = json.loads(file.read_bytes())
    for number, simulation in enumerate(source["simulations"]):
        policy = source["info"]["environment_info"]["policy"]
        Guard("airline", policy=policy, history=simulation["messages"]).log(
            tmp_path / "logs" / f"{number}.json",
            task_id=simulation["task_id"],
            trial=simulation["trial"],
            ending=simulation["termination_reason"],
        )
    fires = by_trace(check(file).runs[0].fires)
    assert fires
    assert by_trace(check(tmp_path / "logs").runs[0].fires) == fires


KEEPS = st.sampled_from(["latest", "first", "all", "words", "sum", "count"])
KEYS = st.sampled_from([{}, {"key": "args.id"}, {"key": "result.id"}])
READS = st.builds(
    lambda keep, key, value: {"from": "read", "keep": keep, "value": value, **key},
    KEEPS,
    KEYS,
    st.sampled_from(["args.id", "result", "result.n"]),
)
COPIES = st.builds(
    lambda keep, key, value: {"from": "mark", "keep": keep, "value": value, **key},
    st.sampled_from(["latest", "first", "all"]),
    KEYS,
    st.sampled_from(["reads", '{"reads": reads}', "[reads]", '{"all": [reads, marks]}']),
)
STEPS = st.lists(
    st.tuples(
        st.sampled_from(["read", "mark", "act"]),
        st.sampled_from("ABC"),
        st.sampled_from([{"id": "A", "n": 1}, {"id": "B", "n": 2}, {"n": 3}, "No.", "Error: no"]),
    ),
    max_size=8,
)
GROWING = [("read", "A", "ok"), ("mark", "A", "ok"), ("read", "B", "ok"), ("act", "B", "ok")]
IDS = {"from": "read", "value": "args.id"}


@settings(max_examples=150)
@given(READS, COPIES, st.sampled_from(["false", "args.id in marks"]), STEPS)
@example(IDS | {"keep": "all"}, {"from": "mark", "value": '{"reads": reads}'}, "false", GROWING)
@example(IDS | {"keep": "words"}, {"from": "mark", "value": "reads"}, "args.id in marks", GROWING)
def test_the_guard_and_replay_agree_on_facts_that_hold_facts(reads, marks, require, steps):
    contract = {"when": {"call": "act"}, "require": require, "explain": "{marks}"}
    try:
        contracts = one(contract, facts={"reads": reads, "marks": marks})
    except InputError:
        reject()
    guard, messages, live = Guard(contracts), [], []
    for tool, id, answer in steps:
        guard.review(calls("mark", "c", id="C"))
        live += [fire.explanation for fire in guard.review(calls(tool, id=id)).fires]
        for message in (calls(tool, id=id), result(answer)):
            guard.observe(message)
            messages.append(message)
    replayed = outcome(contracts, chat(user("Hello."), *messages)).breaches
    assert live == [f"A rule. {breach.detail}".rstrip() for breach in replayed]
    if steps == GROWING:
        assert len(live) == 1
        assert '"B"' not in live[0]
