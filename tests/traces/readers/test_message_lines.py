import pytest
from reader_samples import FORMATS, MESSAGES, STORY, lines, read_one, said, save, story

from pytest_procedural._traces.readers.runs import load_traces


def test_message_lines_are_split_by_their_ids(tmp_path):
    mixed = [{**message, "task_id": task} for message in MESSAGES for task in (1, 2)]
    footer = {"task_id": 2, "reward": 1}
    [run] = load_traces(save(tmp_path / "log.jsonl", lines([*mixed, footer])))
    found = [(trace.task, trace.reward, story(trace)) for trace in run.traces]
    assert found == [("1", None, STORY), ("2", 1.0, STORY)]


@pytest.mark.parametrize("name", ["chat", "responses", "anthropic", "langchain"])
@pytest.mark.parametrize("form", [list, lines, lambda messages: [messages]])
def test_messages_may_be_bare_or_one_to_a_line(tmp_path, name, form):
    record = FORMATS[name]()
    assert story(read_one(tmp_path, form(record.get("messages") or record["input"]))) == STORY


@pytest.mark.parametrize(
    "keyed",
    [
        *(lambda n, key=key: {key: n} for key in ("trace_id", "chatId", "run_id", "ticket_id")),
        *(lambda n, key=key: {key: n} for key in ("case", "cid", "CallSid")),
        lambda n: {"context": {"trace_id": n}},
        lambda n: {"session": {"id": n}},
        lambda n: {"metadata": {"thread_id": n}},
        lambda n: {"session_id": "one", "chat_id": n},
    ],
)
def test_any_id_that_tells_conversations_apart_splits_the_lines(tmp_path, keyed):
    mixed = [message | keyed(n) for message in MESSAGES for n in (1, 2)]
    [run] = load_traces(save(tmp_path / "log.jsonl", lines(mixed)))
    assert [(trace.task, story(trace)) for trace in run.traces] == [("1", STORY), ("2", STORY)]


@pytest.mark.parametrize(
    "conversations",
    [[[said("assistant", "Welcome."), *MESSAGES]] * 2, [MESSAGES, MESSAGES[:1], MESSAGES]],
)
def test_conversations_may_open_with_a_greeting_or_be_one_line(tmp_path, conversations):
    keyed = [{**m, "ticket_id": n} for n, messages in enumerate(conversations) for m in messages]
    [run] = load_traces(save(tmp_path / "log.jsonl", lines(keyed)))
    assert [len(trace.messages) for trace in run.traces] == [*map(len, conversations)]


@pytest.mark.parametrize("key", ["message_id", "turn_id", "author_id"])
def test_an_id_that_changes_within_a_conversation_splits_nothing(tmp_path, key):
    value = {"message_id": lambda n: n, "turn_id": lambda n: n // 7, "author_id": lambda n: n % 2}
    marked = [{**message, key: value[key](n)} for n, message in enumerate(MESSAGES * 2)]
    assert story(read_one(tmp_path, lines(marked))) == STORY * 2
