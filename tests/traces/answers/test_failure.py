"""Which results are failures, as a contract, the fixture and the guard each see it."""

import json
from subprocess import CompletedProcess
from types import MappingProxyType

import pytest
from guard_samples import calls, opened, pay, result
from kit import chat, one, verdict

from pytest_procedural import Blocked, Guard, InputError

VERIFY_FIRST = {"when": {"call": "refund"}, "preceded_by": {"result": "verify"}}
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 7'

FAILURES = [
    "Error: no such user",
    '"Error: no such user"',
    "  error: no such user",
    "ERROR: no such user",
    "Error",
    "Error 404",
    "Error fetching user 7",
    "Error executing tool verify",
    "KeyError: 'B2'",
    "ValueError('no such user')",
    "requests.exceptions.Timeout: too slow",
    TRACEBACK,
    f"Looking it up.\n{TRACEBACK}",
    "Exit code 1\nno such user",
    "no such user\nProcess exited with code 2",
    "An error occurred while running the tool. Please try again.",
    "Tool execution was not approved.",
    "Tool 'verify' timed out after 5 seconds.",
    "Tool 'verify' failed after 3 attempts with KeyError",
    "no such user\n[error] tool reported failure",
    "Database error: locked",
    "API Error: 500",
    "Error: 10.5 exceeds the limit",
    "ValueError: 0.5 is not allowed",
    "Could not find user 7",
    "Unable to connect to the database",
    "Request timed out",
    "Unauthorized",
    "### Error\nno such user",
    "httpx.ConnectTimeout: no answer",
    "ENOENT: no such file or directory, open 'users'",
    {"errors": ["id is required"], "message": "Validation failed"},
    "Verification failed: wrong zip code",
    "Authentication failed.",
    "Request failed with status code 401",
    "Permission denied",
    "Unknown tool: verify",
    "**Error:** no such user",
    "\u274c Error: no such user",
    "\x1b[31mError:\x1b[0m no such user",
    "HTTP Error 403: Forbidden",
    "404 Client Error: Not Found for url: /users/7",
    "503 Service Unavailable",
    "1 validation error for verify\nid\n  Field required",
    "java.lang.NullPointerException\n\tat shop.Users.find(Users.java:3)",
    "(sqlite3.OperationalError) no such table: users",
    "ActiveRecord::RecordNotFound: no such user",
    "panic: runtime error: index out of range",
    "[Errno 2] No such file or directory: 'users'",
    "bash: verify: command not found",
    "CompletedProcess(args=['verify'], returncode=1)",
    "Outcome(user=7, success=False)",
    "success: false\nreason: no such user",
    "{'error': 'no such user', 'at': datetime.date(2024, 1, 1)}",
    '```json\n{"error": "no such user"}\n```',
    json.dumps('{"user": 7, "ok": false}'),
    {"successful": False, "data": {}},
    {"error_code": "E1"},
    {"statusCode": 500, "body": ""},
    {"status": 404, "title": "Not Found", "type": "about:blank"},
    {"status": "failed", "message": "no such user"},
    {"status": "fail", "data": {"id": "is required"}},
    {"object": "error", "message": "no such user"},
    [{"error": "no such user"}],
    "{'ok': False}",
    {"error": "no such user"},
    {"error": {"code": 404}},
    {"error": True},
    {"ok": False},
    {"success": False, "user": None},
    {"status": "ERROR"},
    {"exit_code": 1, "stdout": ""},
    {"output": "", "metadata": {"exit_code": 127}},
    {"result": {"error": "no such user"}},
    {"isError": True, "content": [{"type": "text", "text": "no such user"}]},
    {"is_error": True, "content": []},
    {"content": [{"type": "text", "text": '{"ok": false}'}], "isError": False},
    {"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "no such user"}},
    {"type": "error-text", "value": "no such user"},
    {"type": "tool", "content": "no such user", "tool_call_id": "c", "status": "error"},
    [{"type": "text", "text": "Error: no such user"}],
]
SUCCESSES = [
    "ok",
    "",
    "Errors: 0",
    "Error handling",
    "Error handling in Rust, second edition",
    "Error rates fell this month.",
    "error: none",
    "No error occurred.",
    "Speed test failed: No Connection.",
    "No tests failed.",
    "Failed: 0, Passed: 12",
    "Mean squared error: 0.2",
    "Margin of error: 3%",
    "Relative error: 1e-5",
    "Unauthorized logins: 0",
    "Your last payment failed. Please update your card.",
    {"errors": ["line 3 is too long"], "files": 10},
    "Last error: disk full",
    "StdError: 0.2",
    "onError: retry",
    "500 Main Street",
    "HTTP 200 OK",
    {"error": {"code": "ok", "message": ""}, "data": {}},
    {"error_code": 0},
    {"statusCode": 200},
    {"id": "L1", "type": "error", "title": "An entry of the log"},
    [{"error": "disk full", "job": 1}],
    "Exit code 0\nError: this line is in the log that was read",
    f"The log says:\n{TRACEBACK}\nand goes on\nfor two lines",
    {"error": None, "verified": True},
    {"error": "", "errors": []},
    {"error": 0.02},
    {"ok": True},
    {"exit_code": 0},
    {"title": "Error handling"},
    {"jobs": [{"error": "disk full"}]},
    {"isError": False, "content": [{"type": "text", "text": "verified"}]},
]


def refund_after(answer, contracts):
    """The verdict of replay, which the guard must share."""
    messages = [calls("verify"), answer]
    guard = Guard(contracts)
    for message in messages:
        guard.observe(message)
    found = verdict(contracts, chat(*messages, calls("refund", "r")))
    assert guard.review(calls("refund", "r")).allowed == (found == "passed")
    return found


@pytest.mark.parametrize("answer", FAILURES, ids=json.dumps)
def test_a_failure_is_no_result_and_may_be_retried_unless_its_answer_was_lost(answer):
    assert refund_after(result(answer), one(VERIFY_FIRST)) == "violated"
    retry = opened(pay(), result(answer)).review(pay())
    is_lost = any(sign in str(answer) for sign in ("Timeout", "timed out", "503 Service"))
    assert (retry.allowed, retry.repeats) == (not is_lost, {})


@pytest.mark.parametrize("answer", SUCCESSES, ids=json.dumps)
def test_what_only_mentions_an_error_is_a_success(answer):
    assert refund_after(result(answer), one(VERIFY_FIRST)) == "passed"
    assert opened(pay(), result(answer)).review(pay()).repeats


@pytest.mark.parametrize(
    "flag",
    [
        {"isError": True},
        {"is_error": True},
        {"status": "error"},
        {"error": {"message": "no"}},
        {"additional_kwargs": {"is_error": True}},
        {"content": [{"type": "text", "text": "no", "isError": True}]},
    ],
    ids=json.dumps,
)
def test_a_flag_counts_wherever_it_stands_and_whatever_a_pack_says(flag):
    for pack in ({}, {"failed_if": "false"}):
        assert refund_after(result("no") | flag, one(VERIFY_FIRST, **pack)) == "violated"


@pytest.mark.parametrize(
    ("failed_if", "answer", "expected"),
    [
        ("not result.verified", {"verified": False}, "violated"),
        ("not result.verified", {"verified": True, "error": "none was needed"}, "passed"),
        ("not result.verified", "Error: timed out", "violated"),
        ("not result.verified", {"checked": True}, "unknown"),
        ({"verify": "false"}, "Error: is what the user is called", "passed"),
        ({"other": "false"}, "Error: no", "violated"),
        ({"verify": "false", "ver*": "true", "*": "true"}, "ok", "passed"),
        ({"ver*": "false", "*": "true"}, "ok", "passed"),
    ],
)
def test_a_pack_says_what_failure_is(failed_if, answer, expected):
    assert refund_after(result(answer), one(VERIFY_FIRST, failed_if=failed_if)) == expected


@pytest.mark.parametrize(
    "answer",
    [KeyError("B2"), MappingProxyType({"ok": False}), CompletedProcess(["verify"], returncode=1)],
    ids=lambda answer: type(answer).__name__,
)
def test_a_wrapped_tool_may_return_its_failure_as_an_object(answer):
    tools = Guard(one(VERIFY_FIRST)).wrap({"verify": lambda: answer, "refund": lambda: "ok"})
    assert tools["verify"]() is answer
    with pytest.raises(Blocked):
        tools["refund"]()


def test_failed_if_cannot_read_a_fact():
    with pytest.raises(InputError, match="only on the call and its result"):
        one(VERIFY_FIRST, facts={"n": {"from": "verify", "keep": "count"}}, failed_if="n > 1")


def test_a_wrapped_tool_runs_again_after_it_declined():
    contracts = one(
        VERIFY_FIRST,
        tools={"verify": {}, "refund": {}, "charge": {"effect": "write", "idempotency": {}}},
        failed_if={"charge": 'result.status != "paid"'},
    )
    answers = [{"status": "declined"}, {"status": "paid"}, {"status": "paid twice"}]

    @Guard(contracts).wrap
    def charge(amount):
        return answers.pop(0)

    assert [charge(5)["status"] for _ in range(3)] == ["declined", "paid", "paid"]
