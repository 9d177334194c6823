"""What a first pack says about results: where their answers lie, and the facts that they hold."""

import keyword
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pytest_procedural._authoring.catalog import KnownTool
from pytest_procedural._authoring.proposals import argument, guess_effect, is_plain
from pytest_procedural._authoring.yaml_output import flow, line
from pytest_procedural._base.text import clip
from pytest_procedural._engine.expressions.compiler import LITERALS
from pytest_procedural._engine.expressions.dates import read_date
from pytest_procedural._engine.expressions.fields import FIELDS
from pytest_procedural._engine.expressions.functions import FUNCTIONS
from pytest_procedural._engine.expressions.values import DATE, Unknown, type_of
from pytest_procedural._engine.speech.text import name_parts

_VERBS = ("get", "list", "find", "search", "read", "lookup", "fetch", "show", "retrieve", "check")
#: A list that is no such pair must stay whole.
_SECOND = "result[1] if result[0] == true else result"
_FAILED_PAIR = 'looks_failed or startswith(text, "(False,")'
_TAKEN = {*FIELDS, *FUNCTIONS, *LITERALS, *keyword.kwlist}


def conventions(tools: Sequence[KnownTool]) -> Iterator[str]:
    """For tools that answer as Python functions often do: `(True, answer)`, or `False`."""
    lists = {
        t.name: found for t in tools if (found := [v for v in t.received() if type(v) is list])
    }
    paired = [name for name, values in lists.items() if all(map(_is_pair, values))]
    if not paired:
        return
    yield from ("", "# These tools say whether they worked, and then give their answer.")
    everywhere = len(paired) == len(lists)
    yield f"answer: {line(_SECOND if everywhere else dict.fromkeys(paired, _SECOND))}"
    failures = {"*": f'{_FAILED_PAIR} or text == "False"'}
    for tool in tools:
        if guess_effect(tool.name) == "read" and any(map(_is_yes_or_no, tool.received())):
            failures[tool.name] = _FAILED_PAIR  # Its plain `False` is an answer.
    yield f"failed_if: {flow(failures if len(failures) > 1 else failures['*'])}"


def _is_pair(value: list[Any]) -> bool:
    return len(value) == 2 and type(value[0]) is bool


def _is_yes_or_no(value: Any) -> bool:
    return value is True or (type(value) is list and _is_pair(value) and type(value[1]) is bool)


def facts(tools: Iterable[KnownTool]) -> Iterator[str]:
    """One for each look-up, under the arguments that it is always given."""
    taken = {*_TAKEN}
    for tool in tools:
        if guess_effect(tool.name) == "write" or not (received := tool.received()):
            continue
        words = [word for word in name_parts(tool.name) if word.isascii() and word.isalnum()]
        start = next((n + 1 for n, word in enumerate(words) if word in _VERBS), 0)
        names = ["_".join(words[start:]), "_".join(words), f"{'_'.join(words)}_result"]
        if not (name := next((n for n in names if n.isidentifier() and n not in taken), None)):
            continue
        taken.add(name)
        sent = tool.sent()
        always = [key for args in sent[:1] for key in args if all(key in one for one in sent)]
        key = [argument(key) for key in always if is_plain(key)]
        fact = {"from": tool.name, "key": key[0] if len(key) == 1 else key, "value": "result"}
        holds = " or ".join(sorted({*map(_kind, received)}))
        yield f"  {flow(name)}: {flow({k: v for k, v in fact.items() if v})}  # {clip(holds, 200)}"


def _kind(value: Any) -> str:
    """What a value is like. The value itself may be someone's personal data."""
    if type(value) is dict:
        return f"a record of {', '.join(sorted(value)[:20])}"
    with suppress(ValueError, OverflowError, Unknown):
        if type(value) is str and not value.isdecimal() and read_date(value):
            return f"{DATE} as text"
    return type_of(value)
