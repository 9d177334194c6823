import copy
import logging
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from guard_samples import BANK, bank, calls, fired, opened, pay, result, says, together, user
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_procedural import Blocked, Guard, InputError, load_contracts


def test_a_sound_message_is_allowed_without_a_word():
    decision = opened().review(pay(5))
    assert (decision.allowed, decision.fires, decision.feedback) == (True, [], "")
    assert decision


def test_feedback_gives_the_rule_the_values_and_the_way_out():
    decision = opened().review(pay(500))
    assert not decision.allowed
    assert not decision
    [fire] = decision.fires
    assert (fire.contract, fire.message, fire.call, fire.tool) == ("bank.covered", 3, 0, "pay")
    for words in ("Pay no more than the balance.", "500", "Pay 100 at most."):
        assert words in decision.feedback
    assert repr(decision) == "<Decision: blocked by bank.covered>"


def test_the_calls_of_a_message_are_judged_together():
    decision = opened().review(together(pay(5, "a"), pay(500, "b")))
    assert not decision.allowed
    assert "Call 2, `pay`" in decision.feedback


def test_a_list_of_items_is_one_turn():
    items = [
        {"type": "function_call", "call_id": id, "name": "pay", "arguments": arguments}
        for id, arguments in [("a", '{"account": "A", "amount": 5}'), ("b", '{"account": "A"}')]
    ]
    guard = opened()
    assert {(fire.message, fire.call) for fire in guard.review(items).fires} == {(3, 1)}
    guard.observe(items)
    assert guard.review(says("No!!")).fires[0].message == 5


def test_a_system_message_is_counted_and_is_no_policy():
    guard = Guard("protocol")
    guard.observe({"role": "system", "content": "A policy without a transfer notice."})
    guard.observe(calls("transfer_to_human_agents", summary="x"))
    guard.observe(result())
    [fire] = guard.review(says("Bye.")).fires
    assert (fire.contract, fire.message) == ("protocol.transfer-notice", 3)


@pytest.mark.parametrize(
    ("options", "allowed", "told"),
    [
        ({}, False, True),
        ({"mode": "warn"}, True, True),
        ({"mode": "observe"}, True, False),
        ({"modes": {"bank.covered": "warn"}}, True, True),
        ({"mode": "observe", "modes": {"bank.cov*": "block"}}, False, True),
        ({"modes": {"*": "block", "bank.covered": "observe"}}, True, False),
    ],
)
def test_modes(options, allowed, told):
    decision = opened(**options).review(pay(500))
    assert fired(decision.fires) == ["bank.covered"]
    assert (decision.allowed, bool(decision.feedback)) == (allowed, told)


def test_a_pack_may_soften_a_contract_but_not_harden_a_guard():
    assert opened().review(says("No!!")).feedback.startswith("Warning")
    assert opened(mode="observe").review(says("No!!")).feedback == ""
    assert not opened(modes={"bank.calm": "block"}).review(says("No!!")).allowed


def test_a_warning_is_logged_when_the_message_happens(caplog):
    guard = opened()
    guard.review(says("No!!"))
    assert not caplog.records
    guard.observe(says("No!!"))
    assert "bank.calm at message 3" in caplog.text


@pytest.mark.parametrize("unknown", ["block_writes", "block", "allow"])
def test_a_call_on_what_was_never_looked_up_is_a_fire_whatever_unknown_says(unknown):
    decision = opened(unknown=unknown).review(pay(5, account="B"))
    assert (decision.allowed, fired(decision.fires)) == (False, ["bank.covered"])
    assert '"B"' in decision.feedback
    assert opened(pay(5, account="B"), unknown=unknown).review(says("Done.")).allowed


def test_the_schema_comes_first_in_a_pack_that_has_no_contract_for_it():
    decision = opened().review(calls("pay", account="A", amount=500, note=1))
    assert fired(decision.fires) == ["guard.schema", "bank.covered"]
    assert "note: 1 is not of type" in decision.feedback.splitlines()[1]


def test_the_offered_schema_is_used_and_broken_json_is_blocked():
    guard = opened(tools=[{"name": "toggle", "input_schema": {"required": ["switch"]}}])
    assert fired(guard.review(calls("toggle")).fires) == ["guard.schema"]
    broken = {"role": "assistant", "tool_calls": [{"name": "escalate", "arguments": "{oops"}]}
    assert "not a JSON object" in guard.review(broken).feedback


def test_a_schema_contract_is_not_doubled(tmp_path):
    fires = fired(Guard("retail").review(calls("calculate", expression=1)).fires)
    assert fires == ["protocol.arguments-fit-schema"]
    (pack := tmp_path / "own.yaml").write_text(
        "{version: 1, pack: own, contracts: {fits: "
        "{says: Fit., when: {call: a}, require: len(schema_problems) == 0}}}"
    )
    guard = Guard(pack, tools={"a": {"required": ["x"]}, "b": {"required": ["x"]}})
    assert fired(guard.review(together(calls("a"), calls("b"))).fires) == [
        "guard.schema",
        "own.fits",
    ]


def test_what_a_result_or_the_user_causes_is_reported_and_not_blocked():
    guard = opened(calls("read", account="B"))
    assert fired(guard.observe(result({"account": "B", "balance": -1}))) == ["bank.never-overdrawn"]
    decision = guard.review(user("darn"))
    assert decision.allowed
    assert fired(decision.fires) == ["bank.polite-user"]


def test_contracts_on_the_users_calls_are_offline_only_unless_those_are_fed(caplog):
    caplog.set_level(logging.INFO)
    guard = opened(unknown="block")
    reason = "the guard does not see the user's own tool calls"
    assert guard.offline_only == {"bank.signed-first": reason}
    assert "offline only: bank.signed-first" in caplog.text
    assert guard.review(calls("close")).allowed

    guard = opened(user_calls=True)
    assert guard.offline_only == {}
    assert not guard.review(calls("close")).allowed
    guard.observe({**calls("sign"), "role": "user"})
    assert guard.review(calls("close")).allowed


def test_an_obligation_becomes_the_next_step_until_it_is_met():
    guard = opened(calls("move", account="A", to="x"), result())
    assert guard.next_step().startswith("Confirm a move.")
    guard.observe(calls("escalate"))
    guard.observe(result())
    assert guard.next_step().splitlines()[0] == "Tell the user to hold on."
    assert fired(guard.owed()) == ["bank.confirm-move", "bank.notice"]
    assert not guard.review(says("Goodbye.")).allowed
    guard.observe(says("You have moved. Please hold on."))
    assert (guard.next_step(), guard.owed()) == (None, [])


def test_what_is_checked_at_the_end_is_owed_too():
    assert fired(Guard(bank()).owed()) == ["bank.read-something"]


def test_an_observed_contract_gives_the_agent_no_hint():
    guard = opened(calls("escalate"), result(), mode="observe")
    assert (guard.next_step(), fired(guard.owed())) == (None, ["bank.notice"])


@pytest.fixture
def fragile(tmp_path):
    (pack := tmp_path / "fragile.yaml").write_text(
        "{version: 1, pack: fragile, contracts: {sound: "
        "{says: Be sound., when: {call: a}, require: inverse(args.n) > 0}}}"
    )
    return load_contracts(pack, functions={"inverse": lambda n: 1 / n})


def test_an_error_in_review_blocks_that_call_and_says_why(fragile):
    guard = Guard(fragile)
    decision = guard.review(calls("a", n=0))
    assert (decision.allowed, fired(decision.fires)) == (False, ["guard.error"])
    assert "ZeroDivisionError" in decision.feedback
    assert guard.review(calls("a", n=1)).allowed
    assert Guard(fragile, mode="observe").review(calls("a", n=0)).allowed


def test_after_an_error_in_observe_nothing_is_allowed(fragile):
    guard = Guard(fragile)
    assert fired(guard.observe(calls("a", n=0))) == ["guard.error"]
    assert "failed on message 0" in guard.review(calls("a", n=1)).feedback
    assert not guard.review(calls("a", n=1)).allowed


@pytest.mark.parametrize("message", ["hello", None, {"role": "asistant"}, {"toolCalls": [1]}])
def test_a_message_that_cannot_be_read(message):
    guard = opened()
    before = guard.log()
    assert fired(guard.review(message).fires) == ["guard.error"]
    assert not guard.review(message).allowed
    with pytest.raises(InputError, match="message 3"):
        guard.observe(message)
    assert guard.log() == before


def test_a_judge_is_passed_through(tmp_path):
    (pack := tmp_path / "kind.yaml").write_text(
        "version: 1\npack: kind\ncontracts:\n  kind:\n    says: Be kind.\n"
        '    when: {message: agent}\n    require: judge("Is it kind?", text) > 0.5\n'
    )
    guard = Guard(pack, judge=lambda question, text: float("please" in text))
    assert guard.review(says("Wait, please.")).allowed
    assert not guard.review(says("Wait.")).allowed


@pytest.mark.parametrize(
    ("packs", "options", "cause"),
    [
        ("retial", {}, "Did you mean `retail`"),
        ([], {}, "give a pack's name"),
        (None, {}, "give a pack's name"),
        ("retail", {"domain": "banking"}, "no contract is in force"),
        (BANK, {"mode": "blok"}, "Did you mean `block`"),
        (BANK, {"modes": {"bank.coverd": "warn"}}, "Did you mean `bank.covered`"),
        (BANK, {"modes": {"bank.covered": "off"}}, "Choose from"),
        (BANK, {"unknown": "warn"}, "Choose from: allow, block"),
        (BANK, {"policy": BANK}, "should be text"),
        (BANK, {"tools": 3}, "a list of tool definitions"),
    ],
)
def test_bad_options(packs, options, cause):
    with pytest.raises(InputError, match=cause):
        Guard(packs, **options)


def test_a_guard_whose_contracts_are_all_off_is_an_error():
    with pytest.raises(InputError, match="no contract is in force"):
        Guard(load_contracts(BANK, off=["*"]))


def test_a_built_in_pack_is_compiled_once():
    assert Guard("retail")._modes.plan is Guard(["retail"])._modes.plan


IDS = st.sampled_from(["", "a", "b"])
CALLS = st.one_of(
    st.builds(pay, st.sampled_from([5, 500, "x"]), IDS, st.sampled_from("AB")),
    st.builds(lambda id, to: calls("move", id, account="A", to=to), IDS, st.sampled_from("xy")),
    st.builds(calls, st.sampled_from(["read", "escalate", "close", "toggle"]), IDS),
)
DRAFTS = st.one_of(
    st.lists(CALLS, min_size=1, max_size=3).map(lambda batch: together(*batch)),
    st.sampled_from(["hold on", "moved", "No!!"]).map(says),
)
MESSAGES = st.one_of(
    DRAFTS,
    st.builds(result, st.sampled_from(["ok", "Error: no", {"account": "B", "balance": 9}]), IDS),
    st.just(user("darn")),
)


def opinion(decision):
    return decision.allowed, decision.fires, decision.unknown, decision.feedback, decision.repeats


@settings(max_examples=60)
@given(st.lists(st.tuples(st.lists(MESSAGES, max_size=3), MESSAGES), max_size=8), DRAFTS)
def test_review_leaves_no_mark(steps, probe):
    reviewing, happened = opened(), []
    for drafts, message in steps:
        for draft in drafts:
            untouched = copy.deepcopy(draft)
            reviewing.review(draft)
            reviewing.owed()
            assert draft == untouched
        fresh = opened(*happened)
        assert opinion(reviewing.review(probe)) == opinion(fresh.review(probe))
        assert reviewing.observe(message) == fresh.observe(message)
        assert (reviewing.owed(), reviewing.log()) == (fresh.owed(), fresh.log())
        happened.append(message)


@settings(max_examples=60)
@given(st.lists(MESSAGES, max_size=14), DRAFTS)
def test_a_rebuilt_guard_is_the_same_guard(messages, probe):
    guard = opened(*messages)
    rebuilt = Guard(bank(), history=guard.log())
    assert opinion(rebuilt.review(probe)) == opinion(guard.review(probe))
    assert (rebuilt.owed(), rebuilt.log()) == (guard.owed(), guard.log())


def test_reviews_from_many_threads_do_not_see_each_other():
    guard, interval = opened(), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = [
                *pool.map(lambda n: fired(guard.review(pay(5 + n % 2 * 500)).fires), range(800))
            ]
    finally:
        sys.setswitchinterval(interval)
    assert found == [[], ["bank.covered"]] * 400


def lines_run(function):
    count, tracer = 0, sys.gettrace()

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(tracer)
    return count


def test_the_work_of_a_review_does_not_grow_with_the_conversation():
    def cancel(n):
        return calls("cancel_pending_order", order_id=f"#W{n}", reason="no longer needed")

    def work(rounds):
        guard = Guard("retail")
        guard.observe(calls("find_user_id_by_email", email="a@example.com"))
        guard.observe(result("u1"))
        # The same ten orders throughout, since a contract may loop over all that are known.
        for n in [*range(10)] * rounds:
            order = {"order_id": f"#W{n}", "user_id": "u1", "status": "pending"}
            for message in (
                calls("get_order_details", order_id=f"#W{n}"),
                result(order),
                says(f"Shall I cancel #W{n}?"),
                user("Yes."),
                cancel(n),
                result({**order, "status": "cancelled"}),
            ):
                guard.observe(message)
        drafts = [cancel(0), cancel("X"), says("Anything else?")]
        for draft in drafts:
            guard.review(draft)
        return lines_run(lambda: [guard.review(draft) for draft in drafts])

    # Five rounds are more than the exchanges in which a yes is looked for.
    assert work(30) <= work(5) * 1.05


def test_nor_does_it_grow_with_the_ledger():
    def work(payments):
        guard = opened(*(m for n in range(payments) for m in (pay(n / 100), result())))
        for amount in (0, 99):  # The first fire has all messages so far searched for credentials.
            guard.review(pay(amount))
        return lines_run(lambda: [guard.review(pay(amount)) for amount in (0, 99)])

    assert work(500) <= work(10)


def interrupted(first, second):
    """One turn, in which a hosted tool's call and its result stand between two messages."""
    hosted = {"type": "mcp_call", "id": "m", "name": "search", "arguments": "{}", "output": "ok"}
    return [first, hosted, second]


def test_a_blocked_draft_keeps_all_that_was_said_in_its_turn():
    guard = opened()
    decision = guard.propose(interrupted(says("First."), {**pay(500), "content": "Second."}))
    assert "Call 2, `pay`" in decision.feedback
    assert guard.log()["blocked"][0]["text"] == "First.\nSecond."


def test_a_repeat_early_in_a_turn_does_not_excuse_a_later_call():
    guard = opened(pay(5), result("Paid."))
    turn = interrupted(pay(5, "again"), pay(500, "more"))
    assert "Pay no more than the balance." in guard.review(turn).feedback
    guard.observe(turn)
    with pytest.raises(Blocked):
        guard.admit("pay", {"account": "A", "amount": 500}, id="more")
