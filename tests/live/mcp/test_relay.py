import json

import pytest
from order_desk import PACK

from pytest_procedural import Guard
from pytest_procedural._live.mcp import relay
from pytest_procedural._live.mcp.calls import GAPS

SCHEMA = {"properties": {"order_id": {"type": "string"}}}
TOOLS = [{"name": name, "inputSchema": SCHEMA} for name in ("get_order", "cancel_order")]
PENDING = {"content": [{"type": "text", "text": '{"status": "pending"}'}]}


def line(**message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def call(id, tool, order_id="P1", **more):
    params = {"name": tool, "arguments": {"order_id": order_id}, **more}
    return line(id=id, method="tools/call", params=params)


class Wire(relay.Relay):
    def __init__(self, *, listed=True):
        self.client, self.server, self.guard = [], [], Guard(PACK, gaps=GAPS)
        super().__init__(self.guard, to_client=self.client.append, to_server=self.server.append)
        if listed:
            self.from_client(line(id="list", method="tools/list"))
            self.answer(tools=TOOLS)

    def answer(self, **result):
        self.from_server(line(id=json.loads(self.server[-1])["id"], result=result))

    def passes(self, request):
        before = len(self.server)
        self.from_client(request)
        return self.server[before:] == [request]

    @property
    def told(self):
        return json.loads(self.client[-1])["result"]["content"][0]["text"]


@pytest.fixture
def wire():
    """P1 has been read."""
    wire = Wire()
    assert wire.passes(call(1, "get_order"))
    wire.answer(**PENDING)
    return wire


@pytest.mark.parametrize(
    "text",
    [
        b'{ "id" : 1, "method":"ping", "params": {"n": 1.10, "s": "\\u00e9 \xc3\xa9"} }\r\n',
        b'{"id": 1, "result": {"roots": []}}\n',
        b'{"id": {}, "method": [], "params": 7}\n',
        b'[{"method": "notifications/progress"}, 7]\n',
        b"Listening \xff\n",
        b"\n",
    ],
)
def test_everything_else_passes_byte_for_byte(wire, text):
    assert wire.passes(text)
    wire.from_server(text)
    assert wire.client[-1] == text


def test_a_blocked_call_is_answered_and_never_sent(wire):
    assert not wire.passes(call("x", "cancel_order", "P2"))
    reply = json.loads(wire.client[-1])
    assert (reply["id"], reply["result"]["isError"]) == ("x", True)
    assert "P2 has not been read" in wire.told


@pytest.mark.parametrize(
    "text",
    [
        b"[" + call(2, "cancel_order", "P2").strip() + b"]\n",
        call(2, "cancel_order", "P2").replace(b'"id": 2, ', b""),
        call(2, "cancel_order", "P2").strip() * 2 + b"\n",
        line(id=2, method="tools/call", params={"name": "cancel_order", "arguments": [1]}),
    ],
    ids=["in a batch", "as a notification", "not JSON", "no object"],
)
def test_a_call_in_another_shape_is_not_sent_either(wire, text):
    before = len(wire.server)
    wire.from_client(text)
    assert wire.server[before:] == []


def test_a_request_of_the_server_with_the_same_id_is_no_result():
    wire = Wire()
    wire.from_client(call(1, "get_order"))
    wire.from_server(line(id=1, method="roots/list"))
    wire.answer(content=[], structuredContent={"status": "shipped"})
    assert not wire.passes(call(2, "cancel_order"))
    assert "P1 is shipped" in wire.told


@pytest.mark.parametrize(
    ("reply", "again"),
    [
        ({"result": {"content": [{"type": "text", "text": "Closed."}], "isError": True}}, True),
        ({"error": {"code": -32602, "message": "Invalid params"}}, True),
        ({"error": {"code": -32603, "message": "Internal error"}}, False),
        ({"result": {"content": []}}, False),
    ],
)
def test_only_a_write_that_failed_is_sent_again(wire, reply, again):
    wire.from_client(call(2, "cancel_order"))
    wire.from_server(line(id=2, **reply))
    assert wire.passes(call(3, "cancel_order")) == again


def test_it_lists_the_tools_itself_page_by_page_and_again_when_they_change():
    wire = Wire(listed=False)
    wire.from_client(call(1, "get_order", 7))
    wire.answer(tools=TOOLS[1:], nextCursor="2")
    assert (json.loads(wire.server[-1])["params"], wire.client) == ({"cursor": "2"}, [])
    wire.answer(tools=TOOLS[:1])
    assert len(wire.client) == 1
    assert "do not fit the tool's schema" in wire.told
    wire.from_server(line(method="notifications/tools/list_changed"))
    wire.from_client(request := call(2, "get_order", 7))
    wire.answer(tools=[{"name": "get_order", "inputSchema": {"type": "object"}}])
    assert wire.server[-1] == request


def test_a_server_that_lists_nothing_still_gets_its_calls_but_no_cancelled_one(monkeypatch):
    monkeypatch.setattr(relay, "_LISTING_SECONDS", 0.01)
    wire = Wire(listed=False)
    with wire._held_lock:
        wire.from_client(call(1, "get_order"))
        wire.from_client(call(2, "get_order"))
        wire.from_client(line(method="notifications/cancelled", params={"requestId": 1}))
    wire.drain()
    assert wire.server[2:] == [call(2, "get_order")]


def test_a_call_that_asks_for_input_goes_on_once(wire):
    wire.from_client(call(2, "cancel_order"))
    wire.answer(resultType="input_required", requestState="s")
    assert wire.passes(call(3, "cancel_order", requestState="s"))
    wire.answer(content=[{"type": "text", "text": "Cancelled."}])
    assert not wire.passes(call(4, "cancel_order", requestState="s"))
    assert "Cancelled." in wire.told


@pytest.mark.parametrize(
    ("created", "method", "result"),
    [
        ({"task": {"taskId": "t"}}, "tasks/result", PENDING),
        ({"taskId": "t"}, "tasks/get", {"status": "completed", "result": PENDING}),
    ],
)
def test_the_result_of_a_task_is_its_calls(created, method, result):
    wire = Wire()
    wire.from_client(call(1, "get_order"))
    wire.answer(**created)
    wire.from_client(line(id=2, method="tasks/get", params={"taskId": "t"}))
    wire.answer(status="working")
    assert not wire.passes(call(3, "cancel_order"))
    wire.from_client(line(id=4, method=method, params={"taskId": "t"}))
    wire.answer(**result)
    assert wire.passes(call(5, "cancel_order"))


def test_a_repeated_write_is_told_the_first_answer_without_its_envelope(wire):
    assert wire.passes(call(2, "cancel_order"))
    wire.answer(content=[{"type": "text", "text": "Cancelled."}])
    assert not wire.passes(call(3, "cancel_order"))
    assert wire.told.endswith("Its result was: Cancelled.")
