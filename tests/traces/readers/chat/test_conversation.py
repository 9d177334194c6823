import msgspec
import pytest
from reader_samples import MESSAGES, as_chat, lines, read_chat, read_one, said, story

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.model import BlockedDraft, Call

USER = {"role": "user", "content": "Hi"}
REPLY = {"role": "assistant", "content": "Hello"}


def test_fields_beside_the_messages():
    beside = {"task_id": 7.0, "trial": "2", "reward": True, "domain": "shop", "solo": True}
    more = {"policy": "P", "ticket": "T", "cost": 1, "duration": 2, "ending": "max_steps"}
    trace = read_chat({**as_chat(), **beside, **more, "metadata": {"model": "m", "task_id": "far"}})
    assert (trace.task, trace.trial, trace.reward, trace.model) == ("7", 2, 1.0, "m")
    assert (trace.domain, trace.solo, trace.policy, trace.ticket) == ("shop", True, "P", "T")
    assert (trace.cost, trace.duration, trace.complete) == (1.0, 2.0, False)


def test_a_chat_log_records_no_ending_and_no_outcome():
    trace = read_chat([USER])
    assert (trace.task, trace.trial, trace.complete, trace.reward) == ("0", 0, None, None)
    assert read_chat({"messages": [USER], "termination_reason": "user_stop"}).complete


@pytest.mark.parametrize(
    "record",
    [
        {"request": {"messages": [USER]}, "response": {"choices": [{"message": REPLY}]}},
        {"messages": [USER], "response": REPLY},
        {"messages": [USER, REPLY], "response": REPLY},
        {"input": "Hi", "output": [REPLY]},
        {"inputs": {"messages": [USER]}, "outputs": {"messages": [USER, REPLY]}},
        {"values": {"messages": [USER, REPLY]}},
        {"messages": lines([[USER, REPLY]])},
    ],
)
def test_a_request_and_its_response_make_one_conversation(record):
    assert story(read_chat(record)) == [("user", "Hi", []), ("agent", "Hello", [])]


def test_gaps():
    assert read_chat([said("user", None, ("a", "f", {}))]).gaps == set()
    assert read_chat([said("user", "Hi", turn_idx=0)]).gaps == set()
    assert read_chat({"messages": [USER], "gaps": ["batches"]}).gaps == {"batches"}
    with pytest.raises(InputError, match="Did you mean `batches`"):
        read_chat({"messages": [USER], "gaps": ["batch"]})


def test_a_guard_log_keeps_what_was_blocked(tmp_path):
    blocked = BlockedDraft(
        1, ("shop.look",), "Look first.", calls=(Call("cancel", {"id": 7}, "a"),)
    )
    log = {"guard_log": 1, "messages": MESSAGES, "blocked": [msgspec.to_builtins(blocked)]}
    assert read_one(tmp_path, log).blocked == (blocked,)
    with pytest.raises(InputError, match=r"here: guard log format 3 is newer.*Upgrade"):
        read_chat({**log, "guard_log": 3})
    with pytest.raises(InputError, match="`blocked` record is damaged"):
        read_chat({**log, "blocked": [{}]})
