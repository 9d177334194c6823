"""Puts a plain or async function behind the guard."""

import copy
import functools
import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import detached
from pytest_procedural._base.text import clip
from pytest_procedural._live.guard.injected import injected_parameters, is_context
from pytest_procedural._live.guard.ledger import Attempt
from pytest_procedural._live.guard.permit import Permit
from pytest_procedural._live.guard.tracker import CallTracker, WrappedCall
from pytest_procedural._traces.model import Call

ToolFunction = Callable[..., Any]
Refusals = type[BaseException] | tuple[type[BaseException], ...]


@dataclass(frozen=True)
class ToolWrapper:
    tracker: CallTracker
    strict: bool
    refusals: Refusals
    ignore: Collection[str]

    def wrap(self, function: ToolFunction, name: str | None = None) -> ToolFunction:
        name = name or getattr(function, "__name__", None)
        if not callable(function) or not name or name == "<lambda>":
            cause = (
                "is no named function. Give functions, or a mapping from names to them. "
                "For a framework's tools, use its module in `pytest_procedural.adapters`."
            )
            raise InputError("wrap", f"{clip(repr(function), 60)} {cause}")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise InputError("wrap", f"`{name}` is a generator, which has no one result to judge.")
        request_for, tracker = self._call_converter(function, name), self.tracker

        @functools.wraps(function)
        def plain(*args: Any, **kwargs: Any) -> Any:
            grant = tracker.admit(request := request_for(args, kwargs))
            if grant.first:
                if running := grant.first.running:
                    running.result()
                return _earlier_result(tracker.repeat(grant, request))
            with self._running(tracker.use_token(grant, request)) as keep:
                if inspect.iscoroutine(value := function(*args, **kwargs)):
                    value.close()
                    raise InputError("wrap", f"`{name}` gave a coroutine. Make it `async def`.")
                return keep(value)

        @functools.wraps(function)
        async def awaited(*args: Any, **kwargs: Any) -> Any:
            grant = tracker.admit(request := request_for(args, kwargs))
            if grant.first:
                if running := grant.first.running:
                    import asyncio  # It is slow to import, and here it is running already.

                    await asyncio.wrap_future(running)
                return _earlier_result(tracker.repeat(grant, request))
            with self._running(tracker.use_token(grant, request)) as keep:
                return keep(await function(*args, **kwargs))

        is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        wrapper = awaited if is_async else plain
        wrapper.__name__ = name
        return wrapper

    def _call_converter(
        self, function: ToolFunction, name: str
    ) -> Callable[[Any, Any], WrappedCall]:
        """Turns a Python call into the tool call that it stands for."""
        signature = inspect.signature(function)
        parameters = signature.parameters.values()
        optional = {p.name: p.default for p in parameters if p.default is not p.empty}
        ignored = {*self.ignore, *injected_parameters(function)}

        def from_model(values: Mapping[str, Any]) -> dict[str, Any]:
            return {k: v for k, v in values.items() if k not in ignored and not is_context(type(v))}

        defaults: Any = detached(from_model(optional))
        rest = next((p.name for p in parameters if p.kind is p.VAR_KEYWORD), "")

        def read(args: Any, kwargs: Any) -> WrappedCall:
            argument_error = None
            try:
                given = signature.bind(*args, **kwargs).arguments
                given.update(given.pop(rest, {}))
            except TypeError as error:
                given, argument_error = kwargs, f"`{name}` cannot take these arguments: {error}."
            # Frameworks pass None for an optional argument that the model left out.
            left_out = {k for k, v in given.items() if v is None and optional.get(k, k) is None}
            given = {k: v for k, v in from_model(given).items() if k not in left_out}
            try:
                return WrappedCall(
                    Call(name, detached(given)), defaults, self.strict, argument_error
                )
            except (TypeError, ValueError, RecursionError) as error:
                argument_error = f"The arguments of `{name}` are not JSON data: {error}."
                return WrappedCall(
                    Call(name, clip(argument_error, 200)), defaults, self.strict, argument_error
                )

        return read

    @contextmanager
    def _running(self, attempt: Attempt) -> Iterator[Callable[[Any], Any]]:
        permit = Permit(self.tracker, attempt)

        def keep(value: Any) -> Any:
            if attempt.key is not None:
                attempt.returned = (_snapshot(value),)
            permit.finish(value)
            return value

        try:
            yield keep
        except BaseException as error:
            attempt.raised = error if attempt.key is not None else None
            permit.finish(error, outcome="failed" if isinstance(error, self.refusals) else None)
            raise


def _earlier_result(first: Attempt) -> Any:
    if first.raised is not None and first.outcome == "failed":
        raise first.raised
    return _snapshot(first.returned[0]) if first.returned else first.result


def _snapshot(value: Any) -> Any:
    """A deep copy, since tools often return a live record that later writes change."""
    try:
        return copy.deepcopy(value)
    except (TypeError, copy.Error, RecursionError):
        return value
