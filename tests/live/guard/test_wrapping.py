import asyncio
import copy
import inspect
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pydantic
import pytest
from guard_samples import calls, fired, logged_calls, opened, result, says, together, user
from guard_samples import pay as proposed

from pytest_procedural import Blocked, InputError
from pytest_procedural._live.guard.tracker import WrappedCall
from pytest_procedural._traces.model import Call


class Till:
    def __init__(self, error=None):
        self.paid, self.error = [], error

    def pay(self, account: str, amount: float, note: str | None = None) -> dict:
        """Send money."""
        self.paid.append(amount)
        if self.error:
            raise self.error
        return {"receipt": len(self.paid)}


@pytest.fixture
def till():
    return Till()


def test_a_wrapper_keeps_name_docstring_and_signature(till):
    async def read(account: str): ...

    guard = opened()
    pay, awaited = guard.wrap([till.pay, read])
    assert (pay.__name__, pay.__doc__) == ("pay", "Send money.")
    assert inspect.signature(pay) == inspect.signature(till.pay)
    assert inspect.iscoroutinefunction(awaited)
    with pytest.raises(Blocked):
        guard.wrap({"pay": partial(till.pay)})["pay"]("A", 500)


def test_a_blocked_call_runs_nothing_and_is_logged_apart(till):
    guard = opened()
    with pytest.raises(Blocked, match="Pay 100 at most") as raised:
        guard.wrap(till.pay)("A", 500)
    assert till.paid == []
    assert fired(raised.value.decision.fires) == ["bank.covered"]
    assert logged_calls(guard) == ["read"]
    assert guard.log()["blocked"][0]["calls"][0]["args"] == {"account": "A", "amount": 500}
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_no_call_of_a_blocked_message_gets_a_token(till):
    guard = opened(together(proposed(5, "a"), proposed(500, "b")))
    for amount in (5, 500):
        with pytest.raises(Blocked, match="Pay 100 at most"):
            guard.wrap(till.pay)("A", amount)
    assert till.paid == []


def test_review_issues_no_token(till):
    guard = opened()
    assert guard.review(proposed(5)).allowed
    with pytest.raises(Blocked, match="not one that the guard allowed"):
        guard.wrap(till.pay, strict=True)("A", 5)
    assert till.paid == []
    guard.observe(proposed(5))
    assert guard.wrap(till.pay, strict=True)("A", 5) == {"receipt": 1}


def test_a_token_is_for_one_exact_call_once():
    flips = []
    guard = opened(calls("toggle", switch="wifi"))
    toggle = guard.wrap({"toggle": lambda switch: flips.append(switch)}, strict=True)["toggle"]
    with pytest.raises(Blocked):
        toggle("roaming")
    toggle("wifi")
    with pytest.raises(Blocked):
        toggle("wifi")
    assert flips == ["wifi"]
    assert [entry["contracts"] for entry in guard.log()["blocked"]] == [["guard.token"]] * 2


@pytest.mark.parametrize("later", [user("Wait, no."), result("Error: skipped")])
def test_a_token_lapses_when_the_conversation_moves_on(till, later):
    with pytest.raises(Blocked):
        opened(proposed(5), later).wrap(till.pay, strict=True)("A", 5)
    assert till.paid == []


@pytest.mark.parametrize("fake", ["none", "made", "copied", "foreign", "other call", "reused"])
def test_a_forged_or_reused_token_runs_nothing(till, monkeypatch, fake):
    def request(amount):
        return WrappedCall(Call("pay", {"account": "A", "amount": amount}), {})

    guard = opened()
    genuine = guard._tracker.admit(request(5))
    if fake == "reused":
        guard._tracker.use_token(genuine, request(5))
    token = {
        "none": None,
        "made": object(),
        "copied": copy.copy(genuine.token),
        "foreign": opened()._tracker.admit(request(5)).token,
    }.get(fake, genuine.token)
    monkeypatch.setattr(guard._tracker, "admit", lambda _: genuine._replace(token=token))
    with pytest.raises(Blocked):
        guard.wrap(till.pay)("A", 6 if fake == "other call" else 5)
    assert till.paid == []


@pytest.mark.parametrize("loop", ["tools only", "message first", "no results", "message last"])
def test_every_loop_counts_a_call_once(till, loop):
    guard = opened()
    pay = guard.wrap(till.pay)
    for amount in (5, 6):
        if loop in ("message first", "no results"):
            guard.observe(proposed(amount))
        receipt = pay(account="A", amount=float(amount), note=None)
        if loop == "message last":
            assert guard.observe(proposed(amount)) == []
        if loop.startswith("message"):
            guard.observe(result(receipt))
    assert till.paid == [5, 6]
    assert logged_calls(guard) == ["read", "pay", "pay"]
    assert guard.review(says("No!!")).fires[0].message == 7
    assert guard.review(proposed(6)).repeats == {0: '{"receipt": 2}'}


def test_what_a_wrapped_read_returns_becomes_a_fact(till):
    class Account(pydantic.BaseModel):
        account: str
        balance: int = 7

    def read(account):
        return Account(account=account)

    read, pay = opened().wrap([read, till.pay])
    assert read("B") == Account(account="B")
    with pytest.raises(Blocked, match="Pay 7 at most"):
        pay("B", 8)


def test_a_repeat_gets_the_first_result_as_it_was(till):
    guard = opened()
    pay = guard.wrap(till.pay)
    pay("A", 5)["receipt"] = "changed by the caller"
    assert pay(amount=5, account="A") == {"receipt": 1}
    guard.observe(proposed(5))
    assert pay("A", 5) == {"receipt": 1}
    assert till.paid == [5]


def test_duplicates_in_one_observed_message_run_once_and_stop_no_other_call(till):
    batch = together(proposed(5, "a"), proposed(5, "b"), proposed(6, "c"))
    pay = opened(batch).wrap(till.pay)
    assert [pay("A", amount)["receipt"] for amount in (5, 5, 6)] == [1, 1, 2]


def test_100_duplicates_in_threads_have_one_effect(monkeypatch):
    guard, effects, admitted = opened(), [], threading.Semaphore(0)
    admit = guard._tracker.admit
    monkeypatch.setattr(guard._tracker, "admit", lambda r: (admit(r), admitted.release())[0])

    @guard.wrap
    def pay(account, amount):
        effects.append(amount)
        # It ends only when all the others have arrived, so they really are concurrent.
        assert all(admitted.acquire(timeout=30) for _ in range(100))
        return {"receipt": len(effects)}

    with ThreadPoolExecutor(100) as pool:
        receipts = [*pool.map(lambda _: pay("A", 5), range(100))]
    assert (effects, receipts) == ([5], [{"receipt": 1}] * 100)
    assert logged_calls(guard) == ["read", "pay"]
    assert len(guard.log()["blocked"]) == 99


def gathered(till, **options):
    async def pay(account, amount):
        await asyncio.sleep(0)
        return till.pay(account, amount)

    async def all_at_once(pay):
        return await asyncio.gather(*(pay("A", 5) for _ in range(100)), return_exceptions=True)

    return asyncio.run(all_at_once(opened().wrap(pay, **options)))


def test_100_async_duplicates_have_one_effect(till):
    assert gathered(till) == [{"receipt": 1}] * 100
    assert till.paid == [5]


def test_concurrent_duplicates_share_a_refusal():
    till = Till(ValueError("closed"))
    assert gathered(till, refusals=ValueError) == [till.error] * 100
    assert till.paid == [5]


def test_concurrent_duplicates_of_a_lost_write_are_blocked():
    till = Till(TimeoutError())
    assert [*map(type, gathered(till))] == [TimeoutError] + [Blocked] * 99
    assert till.paid == [5]


def test_cancelling_a_duplicate_spares_the_write_and_cancelling_the_write_loses_it():
    async def pay(account, amount):
        await asyncio.Event().wait()

    async def run(pay):
        first, second, third = (asyncio.create_task(pay("A", 5)) for _ in range(3))
        await asyncio.sleep(0)
        second.cancel()
        await asyncio.wait([second])
        assert not first.done()
        first.cancel()
        with pytest.raises(Blocked, match="not known whether"):
            await third

    asyncio.run(run(opened().wrap(pay)))


def test_different_calls_run_side_by_side_and_keep_their_own_results():
    guard, both = opened(), threading.Barrier(2, timeout=30)

    @guard.wrap
    def pay(account, amount):
        both.wait()
        return f"paid {amount}"

    with ThreadPoolExecutor(2) as pool:
        [*pool.map(partial(pay, "A"), (5, 6))]
    assert [guard.review(proposed(n)).repeats[0] for n in (5, 6)] == ["paid 5", "paid 6"]


def test_a_write_that_raised_is_not_retried_until_it_is_settled():
    guard, till = opened(), Till(TimeoutError())
    pay = guard.wrap(till.pay, refusals=ValueError)
    with pytest.raises(TimeoutError):
        pay("A", 5)
    with pytest.raises(Blocked, match="Do not send it again"):
        pay("A", 5)
    guard.settle("pay", {"account": "A", "amount": 5}, outcome="failed")
    till.error = ValueError("closed")
    with pytest.raises(ValueError, match="closed"):
        pay("A", 5)
    till.error = None
    assert pay("A", 5) == {"receipt": 3}


def test_an_observing_guard_changes_nothing(till):
    pay = opened(mode="observe").wrap(till.pay)
    assert [pay("A", 500), pay("A", 500)] == [{"receipt": 1}, {"receipt": 2}]


def test_arguments_that_the_function_cannot_take_are_feedback(till):
    with pytest.raises(Blocked, match="unexpected keyword argument 'tip'"):
        opened().wrap(till.pay)(account="A", amount=5, tip=1)


def test_ignored_parameters_reach_the_function_and_not_the_log():
    def pay(config, **args):
        return config["api_key"]

    guard = opened(proposed(5))
    assert (
        guard.wrap(pay, ignore=["config"], strict=True)({"api_key": 1}, account="A", amount=5) == 1
    )
    assert "api_key" not in str(guard.log())


def test_changing_a_message_after_it_was_observed_does_not_change_its_token(till):
    args = {"account": "A", "amount": 5}
    guard = opened({"role": "assistant", "tool_calls": [{"name": "pay", "arguments": args}]})
    args["amount"] = 500
    with pytest.raises(Blocked):
        guard.wrap(till.pay)(**args)
    assert till.paid == []


def test_what_cannot_be_wrapped():
    def stream():
        yield

    for tools in (stream, lambda: 1, ["pay"], 3):
        with pytest.raises(InputError):
            opened().wrap(tools)
    with pytest.raises(InputError, match="async def"):
        opened().wrap({"toggle": lambda: asyncio.sleep(0)})["toggle"]()


def test_a_context_is_left_out_but_a_record_that_is_called_one_is_not():
    class ToolContext:
        def __repr__(self):
            return "the application's key"

    class OrderContext(pydantic.BaseModel):
        rush: bool

    def toggle(ctx, order: "OrderContext", other: "Unimported" = None): ...  # noqa: F821

    guard = opened()
    guard.wrap(toggle)(ToolContext(), OrderContext(rush=True))
    assert guard.log()["messages"][3]["tool_calls"][0]["arguments"] == {"order": {"rush": True}}


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_decision_can_be_copied_and_still_rejected(clone):
    unreadable = calls("read", account="B"), result("It holds 9.")
    guard = opened(proposed(5), result("Paid."), *unreadable)
    decision = guard.review(
        together(proposed(5, "a"), proposed(500, "b"), proposed(1, account="B"))
    )
    other = clone(clone(Blocked(decision))).decision
    for name in ("allowed", "fires", "feedback", "unknown", "repeats", "unsettled"):
        assert getattr(other, name) == getattr(decision, name)
    assert all((other.fires, other.unknown, other.repeats, not other.allowed))
    assert guard.reject(other) == guard.reject(decision)
    first, second = guard.log()["blocked"]
    assert first == second


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy])
def test_a_copy_of_a_guard_goes_its_own_way(clone, till):
    guard = opened(modes={"bank.covered": "observe"})
    other = clone(guard)
    other.wrap(till.pay)("A", 500)
    assert (logged_calls(guard), logged_calls(other)) == (["read"], ["read", "pay"])
    with pytest.raises(TypeError, match="history="):
        pickle.dumps(guard)
