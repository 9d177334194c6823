import pytest
from reader_samples import MESSAGES, STORY, lines, said, save, story

from pytest_procedural._traces.readers.runs import load_traces

REPLIES = [n for n, message in enumerate(MESSAGES) if message["role"] == "assistant"]
OTHER = [said("user", "Something else."), *MESSAGES[1:]]


@pytest.fixture(autouse=True, params=["whole", "streamed"])
def _both_ways(request):
    if request.param == "streamed":
        request.getfixturevalue("in_pieces")


def read(folder, records):
    [run] = load_traces(save(folder / "log.jsonl", lines(records)))
    return run.traces


def whole(messages=MESSAGES, start=lambda n: 0, **fields):
    return [
        {"request": {"messages": messages[start(n) : n]}, "response": messages[n], **fields}
        for n in REPLIES
    ]


def held(link):
    """Each request has only what is new."""
    return [
        {
            "request": {"messages": MESSAGES[last + 1 : n], **link(last)},
            "response": {**MESSAGES[n], "id": f"r{n}"},
        }
        for last, n in zip([-1, *REPLIES], REPLIES, strict=False)
    ]


@pytest.mark.parametrize(
    "records",
    [
        whole(),
        whole()[::-1],
        [x for r in whole() for x in (r["request"], {"choices": [{"message": r["response"]}]})],
        [{key: record[key]} for record in whole() for key in record],
        [{"messages": MESSAGES[:n]} for n in (1, 4, 6, 7)],
        [{"request": {"messages": MESSAGES[:4]}, "error": "Timeout"}, *whole()[1:]],
        [*whole()[:2], {"request": {"messages": MESSAGES[:6]}, "error": "Timeout"}, whole()[2]],
        whole(start=lambda n: 4 if n == 6 else 0),
        held(lambda last: {"previous_response_id": f"r{last}"} if last > 0 else {}),
        held(lambda last: {"thread": {"previous_message_id": f"r{last}"}} if last > 0 else {}),
        held(lambda last: {}),
    ],
)
def test_a_log_of_every_request_is_one_conversation(tmp_path, records):
    assert [(story(trace), trace.unread) for trace in read(tmp_path, records)] == [(STORY, ())]


def test_a_reply_on_its_own_is_not_given_to_one_of_two_waiting_requests(tmp_path):
    records = [{"messages": MESSAGES[:1]}, {"messages": OTHER[:1]}, {"response": MESSAGES[1]}]
    assert [len(trace.messages) for trace in read(tmp_path, records)] == [1, 1, 1]


def test_a_stored_conversation_may_have_begun_before_the_log(tmp_path):
    [trace] = read(tmp_path, held(lambda last: {"conversation": "c"}))
    assert story(trace) == STORY
    assert [part.reason for part in trace.unread] == ["the provider holds the earlier history"]


@pytest.mark.parametrize("second", [whole(), whole(OTHER)])
def test_conversations_that_are_logged_in_turn_stay_apart(tmp_path, second):
    mixed = [record for pair in zip(whole(), second, strict=True) for record in pair]
    assert [story(trace)[1:] for trace in read(tmp_path, mixed)] == [STORY[1:]] * 2


@pytest.mark.parametrize("fields", [{"reward": 0}, {"task_id": "other"}, {"session_id": "other"}])
def test_a_conversation_of_its_own_is_not_continued(tmp_path, fields):
    records = [{"messages": MESSAGES[:2], **fields}, {"messages": MESSAGES}]
    assert len(read(tmp_path, records)) == 2
