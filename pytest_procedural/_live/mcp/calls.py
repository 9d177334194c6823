"""One conversation's `tools/call` requests and their results, for the proxy and the middleware."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json, dumps
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._live.guard.decision import Blocked
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.guard.permit import Permit
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.answers.failure import STOPPED
from pytest_procedural._traces.model import Gap
from pytest_procedural._traces.readers.coercion import dig, string

#: A server sees calls one by one, and no messages.
GAPS: tuple[Gap, ...] = ("user_text", "agent_text", "batches")
#: The requests whose answers may hold a tool's result.
METHODS = ("tools/call", "tasks/get", "tasks/result")
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_SEEN_BY_MODEL = ("content", "structuredContent", "isError")
#: JSON-RPC's codes for a request that was refused unread, and MCP's for one that must wait for
#: the user to visit a URL. Any other error may follow an effect.
_REFUSALS = (-32600, -32601, -32602, -32042)
#: All that the Python SDK says of a tool that crashed. A tool's own refusal has a reason after it.
_CRASH = LazyRegex(r"Error executing tool \S+")


class Failure(NamedTuple):
    """A request ended with no result. The `code` is JSON-RPC's, if there was an answer."""

    message: str
    code: object = None


class Refused(Exception):
    """Carries the result that the client gets in place of the server's."""

    def __init__(self, feedback: str, params: Json) -> None:
        self.result: Json = {"content": [{"type": "text", "text": feedback}], "isError": True}
        if dig(params, "_meta", _VERSION_KEY):  # Only the protocols that have both keys.
            self.result["resultType"] = "complete"


class GuardedCalls:
    def __init__(self) -> None:
        #: The calls that the server has deferred: to ask for input, or to run them as tasks.
        self._asking: dict[str, Permit] = {}
        self._tasks: dict[object, Permit] = {}

    def begin(self, guard: Guard, method: str, params: Json) -> Callable[[Json | Failure], None]:
        """What to call with the request's outcome. Raises `Refused` if it must not be sent."""
        if method != "tools/call":
            return partial(self._polled, string(params.get("taskId")))
        name, arguments = dig(params, "name"), dig(params, "arguments")
        key = dumps([name, arguments, params.get("requestState")])
        continues = "requestState" in params or "inputResponses" in params
        permit = self._asking.pop(key, None) if continues else None
        try:
            permit = permit or guard.admit(name, arguments)
        except Blocked as blocked:
            raise Refused(str(blocked), params) from None
        except InputError as error:
            raise Refused(f"{STOPPED}\n- The guard could not judge it: {error}", params) from None
        return partial(self._answered, permit, [name, arguments])

    def _answered(self, permit: Permit, call: list[Any], outcome: Json | Failure) -> None:
        if isinstance(outcome, Failure):
            _finish(permit, outcome)
        elif outcome.get("resultType") == "input_required":
            self._asking[dumps([*call, outcome.get("requestState")])] = permit
        elif task := string(dig(outcome, "task", "taskId") or outcome.get("taskId")):
            self._tasks[task] = permit
        else:
            _finish(permit, outcome)

    def _polled(self, task: str | None, outcome: Json | Failure) -> None:
        """`tasks/result` answers with the tool's result, and a later `tasks/get` holds it."""
        if isinstance(outcome, dict):
            result = outcome.get("result") if "status" in outcome else outcome
            if isinstance(result, dict) and (permit := self._tasks.pop(task, None)):
                _finish(permit, result)


def _finish(permit: Permit, outcome: Json | Failure) -> None:
    if isinstance(outcome, Failure):
        refused = outcome.code in _REFUSALS
        permit.finish(f"Error: {outcome.message}", outcome="failed" if refused else "unknown")
        return
    seen = {"isError": False} | {k: outcome[k] for k in _SEEN_BY_MODEL if k in outcome}
    if not seen["isError"]:
        permit.finish(seen)
    else:
        crashed = _CRASH.fullmatch(read_answer(dumps(seen)).text)
        permit.finish(seen, outcome="unknown" if crashed else None, error=True)
