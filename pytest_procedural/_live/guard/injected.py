"""Tells the parameters that a framework fills in from those that the model does.

A framework's context holds the application's state, and often its keys.
"""

import dataclasses
import inspect
from collections.abc import Callable
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pytest_procedural._base.regex import LazyRegex

_FRAMEWORKS = LazyRegex(
    r"(agents|pydantic_ai|langchain\w*|langgraph|(fast)?mcp|google\.adk|strands|llama_index)\b"
)
_CONTEXT = LazyRegex(r"(Context(Wrapper)?|Runtime)$")
_INJECTED = LazyRegex(r"Injected|RunnableConfig|(Async)?CallbackManager")


def is_context(kind: type) -> bool:
    """Whether the class is a framework's context, or derives from one."""
    # A record of the application's own may well be called `OrderContext`, and come from the model.
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "model_dump")
    if _CONTEXT.search(kind.__name__) and not (is_record or hasattr(kind, "__len__")):
        return True
    return any(
        _CONTEXT.search(base.__name__) or _INJECTED.match(base.__name__)
        for base in kind.__mro__
        if _FRAMEWORKS.match(base.__module__)
    )


def injected_parameters(function: Callable[..., Any]) -> set[str]:
    """The parameters that are annotated as a framework's. Their values may be plain data."""
    names = getattr(inspect.unwrap(function), "__globals__", {})
    found = set()
    for name, parameter in inspect.signature(function).parameters.items():
        # An annotation may name what is imported only for type checkers.
        with suppress(Exception):
            annotation = parameter.annotation
            if _marks(eval(annotation, names) if isinstance(annotation, str) else annotation):
                found.add(name)
    return found


def _marks(annotation: Any) -> bool:
    origin = get_origin(annotation)
    if origin in (Annotated, Union, UnionType):
        return any(map(_marks, get_args(annotation)))
    kind = origin or annotation
    return is_context(kind if isinstance(kind, type) else type(kind))
