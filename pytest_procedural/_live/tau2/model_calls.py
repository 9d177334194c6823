"""Every model call of a run passes through here: cassettes, retries and the time limit."""

from __future__ import annotations

import json
import threading
import time
from collections import Counter
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import litellm
from pydantic import BaseModel
from tau2.evaluator import evaluator_nl_assertions
from tau2.utils import llm_utils

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.text import clip
from pytest_procedural._engine.judge.cassettes import Cassettes
from pytest_procedural._engine.judge.secrets import redact
from pytest_procedural._live.tau2.settings import ChatModel

#: Arguments that are left out for a model once it has refused them by name.
_OPTIONAL = ("temperature", "seed")
_ATTEMPTS = 4
_LONGEST_CALL = 600.0
_COST = "procedural_cost"


class StopEpisode(BaseException):
    """Ends an episode from within. Not an `Exception`, so that no agent catches it."""


class OutOfTime(StopEpisode):
    """The episode has met its time limit."""


class ProviderFailure(StopEpisode):
    """A model call failed for good, through no fault of the agent."""


class FatalError(StopEpisode):
    """Carries the `InputError` that ends the whole run."""


@dataclass
class Budget:
    """What one episode has used of its time and its models."""

    calls: ModelCalls
    deadline: float = float("inf")
    waiting_since: float | None = None  #: When the call under way began.
    asked: Counter[str] = field(default_factory=Counter)  #: Requests, by their cassette's name.

    def remaining(self) -> float:
        if self.calls.closed.is_set():
            raise ProviderFailure("the run has ended")
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise OutOfTime
        return seconds


budget: ContextVar[Budget] = ContextVar("budget")
_sending: ContextVar[bool] = ContextVar("sending", default=False)
_completion, _price = litellm.completion, llm_utils.get_response_cost


class ModelCalls:
    def __init__(self, cassettes: Cassettes | None) -> None:
        self.refused: set[tuple[str, str]] = set()  #: Each is a model and an argument it refused.
        self.closed = threading.Event()
        #: Kept, since an agent's thread may swallow `FatalError`.
        self.fatal: InputError | None = None
        self._cassettes = cassettes

    def install(self, grader: ChatModel) -> None:
        """Neither build has a hook for model calls, or a setting for its grader.

        This is never undone: an episode that outlived a replay would reach the network.
        """
        llm_utils.completion = litellm.completion = self._complete
        llm_utils.get_response_cost = _cost
        litellm.suppress_debug_info = True
        # Anthropic refuses a history with tool calls in a request without tools.
        litellm.modify_params = True
        evaluator_nl_assertions.DEFAULT_LLM_NL_ASSERTIONS = grader.name
        evaluator_nl_assertions.DEFAULT_LLM_NL_ASSERTIONS_ARGS = grader.args

    def _complete(self, model: str, messages: list[Any], **arguments: Any) -> Any:
        request = {"model": model, "messages": messages, **arguments}
        if _sending.get():  # LiteLLM serves some models by calling itself.
            return _completion(**request)
        episode = budget.get(None) or Budget(self)
        episode.remaining()  # Raises if the episode has no time left.
        episode.waiting_since = time.monotonic()
        try:
            response = episode.calls._answer(request, episode)
        except InputError as error:
            episode.calls.fatal = error
            raise FatalError(error) from None
        episode.waiting_since = None
        return response

    def _answer(self, request: Json, episode: Budget) -> Any:
        if self._cassettes is None:
            return self._send(request, episode)
        if request.get("stream"):
            raise InputError("--cassettes", "a streamed model call cannot be recorded.")
        keyed = json.loads(json.dumps(request, default=_plain))
        # Whoever asks the same again, as after an empty reply, wants another answer.
        name = self._cassettes.path(keyed).name
        keyed["repeat"] = episode.asked[name] or None
        episode.asked[name] += 1

        def send() -> Json:
            response = self._send(request, episode)
            completion = response.model_dump(mode="json", warnings=False)
            return {"completion": completion, "cost": _cost(response)}

        recorded = self._cassettes.answer(keyed, send)
        try:
            response = litellm.ModelResponse(**recorded["completion"])
            response._hidden_params[_COST] = float(recorded["cost"] or 0)
        except Exception as error:
            cause = f"the cassette is damaged ({error!r}). Delete it and record again."
            raise InputError(self._cassettes.path(keyed), cause) from None
        return response

    def _send(self, request: Json, episode: Budget) -> Any:
        model, attempt = request["model"], 1
        while True:
            sent = {key: request[key] for key in request if (model, key) not in self.refused}
            limit = min(episode.remaining(), request.get("timeout") or _LONGEST_CALL)
            sent.update(model=_routed(request), timeout=limit, num_retries=0, max_retries=0)
            token = _sending.set(True)
            try:
                response = _completion(**sent)
                if not request.get("stream") and not response.choices:
                    raise ValueError("the reply has no choices")
                return response
            except Exception as error:
                episode.remaining()  # Raises if it was the time limit that ended the call.
                status = getattr(error, "status_code", None) or 0
                named = {(model, key) for key in _OPTIONAL if key in sent and key in str(error)}
                if status in (400, 422) and named:
                    self.refused |= named
                elif attempt < _ATTEMPTS and (status in (408, 409, 429) or status >= 500):
                    self.closed.wait(min(_pause(error, attempt), episode.remaining()))
                    attempt += 1
                else:
                    reason = redact(f"{model}: {type(error).__name__}: {error}", request)
                    raise ProviderFailure(clip(reason, 400)) from None
            finally:
                _sending.reset(token)


def _cost(response: Any) -> float | None:
    """A recording keeps its price, whatever the installed price list says.

    tau2 gives 0 for a model that the list lacks. That price is not known.
    """
    recorded = response._hidden_params.get(_COST)
    return (_price(response) if recorded is None else recorded) or None


def _routed(request: Json) -> str:
    """A model with an endpoint and no provider is taken to speak OpenAI's protocol."""
    model: str = request["model"]
    provided = "/" in model and model.partition("/")[0] in litellm.provider_list
    if provided or request.get("custom_llm_provider") or not request.get("api_base"):
        return model
    return f"openai/{model}"


def _pause(error: Exception, attempt: int) -> float:
    """The wait before a retry: what the provider asks, up to a minute, else 1, 4 and 16 s."""
    headers: Any = getattr(error, "litellm_response_headers", None) or {}
    try:
        return max(0.0, min(float(headers["retry-after"]), 60.0))
    except (KeyError, TypeError, ValueError):
        return 4.0 ** (attempt - 1)


def _plain(value: Any) -> Any:
    """An agent may pass LiteLLM's own messages back to it, or a pydantic class as a format."""
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, type) and issubclass(value, BaseModel):
        return value.model_json_schema()
    raise InputError("--cassettes", f"a request that holds a {type(value).__name__} has no key.")
