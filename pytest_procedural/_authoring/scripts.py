"""A trace in the notation of examples, as parts that can each be taken away."""

import json
import keyword
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import printable
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Call, Folders, Message, Pairing, Party, Result, Trace

_SENTENCE = LazyRegex(r".+?(?:[.!?](?=\s)|\n|\Z)\s*", re.DOTALL)


class Sentences(list[str]):
    """A text as its sentences and lines."""

    def __init__(self, text: str) -> None:
        super().__init__(_SENTENCE.findall(text.strip()))


@dataclass(eq=False)
class ScriptCall:
    written: str  #: The tool and its arguments, which stay whole.
    folders: Folders | None
    answer: Any = None  #: JSON data or `Sentences`. None if the call got no answer.
    answered_at: int | None = None
    approval: str | None = None


@dataclass(eq=False)
class ScriptTurn:
    index: int  #: That of its message in the trace.
    by: Party
    text: Sentences
    calls: list[ScriptCall] = field(default_factory=list)
    time: datetime | None = None
    agent: str | None = None


@dataclass
class Script:
    header: dict[
        str, Any
    ]  #: Each line's word, with `Sentences`, JSON data, or None for a bare word.
    turns: list[ScriptTurn]

    def __str__(self) -> str:
        lines = [
            word if value is None else f"{word}: {_rendered(value)}"
            for word, value in self.header.items()
            if word != "..."
        ]
        lines += self._conversation()
        lines += ["..."] * ("..." in self.header)
        indented = (_indented(line.strip()) for line in lines)
        return printable("\n".join(indented), keep="\n\t")

    def _conversation(self) -> Iterator[str]:
        cwd = time = agent = None
        for turn in self.turns:
            if turn.time and turn.time != time:
                yield f"time: {(time := turn.time).isoformat()}"
            if turn.agent and turn.agent != agent:
                yield f"as: {(agent := turn.agent)}"
            if speaks := bool(turn.text or not turn.calls):
                yield f"{turn.by}: {_rendered(turn.text)}"
            for position, call in enumerate(turn.calls):
                if call.folders and call.folders.cwd != cwd:
                    if cwd is None and call.folders.workspace != call.folders.cwd:
                        yield f"cwd: {call.folders.workspace}"
                    yield f"cwd: {(cwd := call.folders.cwd)}"
                lead = "+ " if speaks or position else "user " * (turn.by == "user")
                lead += f"{call.approval} " if call.approval and turn.by == "agent" else ""
                answer = "?" if call.answer is None else _rendered(call.answer)
                yield f"{lead}{call.written}{'' if answer in ('', 'ok') else f' -> {answer}'}"


def _indented(line: str) -> str:
    """An indented line continues the one before."""
    first, *rest = map(str.strip, line.split("\n"))
    return "\n".join([first, *(part and f"  {part}" for part in rest)])


def _rendered(value: Any) -> str:
    return "".join(value) if isinstance(value, Sentences) else json.dumps(value, ensure_ascii=False)


def as_script(trace: Trace, domain: str | None, mask: Mask) -> Script:
    """All of the trace that the notation can hold, without its credentials."""
    turns, pairing = [], Pairing()
    for item in trace.messages:
        if isinstance(item, Message):
            calls = [_call(call, mask) for call in item.calls]
            text = Sentences(mask.text(item.text))
            turns.append(ScriptTurn(item.index, item.by, text, calls, item.time, item.agent))
            if calls:
                pairing.asked([*zip((call.id for call in item.calls), calls, strict=True)])
        elif call := pairing.answered(item.id):
            call.answer, call.answered_at = _answer(item, mask), item.index
    return Script(_header(trace, domain, mask), turns)


def _header(trace: Trace, domain: str | None, mask: Mask) -> dict[str, Any]:
    texts = {
        "domain": domain,
        "task": trace.task if trace.task_recorded else None,
        "policy": trace.policy,
        "ticket": (trace.ticket or "") if trace.solo else None,
    }
    data = {
        "tools": trace.tools,
        "metadata": trace.metadata,
        "cost": trace.cost,
        "duration": trace.duration,
        "input_tokens": trace.tokens and trace.tokens.input,
        "output_tokens": trace.tokens and trace.tokens.output,
        "tokens": trace.tokens and trace.tokens.total,
    }
    bare = {"voice": trace.voice, "...": not trace.complete}
    return {
        **{word: Sentences(mask.text(text)) for word, text in texts.items() if text is not None},
        **{word: mask.data(value) for word, value in data.items() if value is not None},
        **{word: None for word, holds in bare.items() if holds},
    }


def _call(call: Call, mask: Mask) -> ScriptCall:
    args = mask.data(call.args)
    plain = isinstance(args, dict) and all(
        name.isascii() and name.isidentifier() and not keyword.iskeyword(name) for name in args
    )
    if plain:
        written = ", ".join(f"{name}={_rendered(value)}" for name, value in args.items())
    else:
        written = f"**{_rendered(args)}"
    return ScriptCall(f"{call.tool}({written})", call.folders, approval=call.approval)


def _answer(result: Result, mask: Mask) -> Any:
    if result.error and not Result(result.index, result.text).failed:
        return Sentences(f"Error: {mask.text(result.text)}")  # The notation has no flag for it.
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(result.text), dict | list):
            return mask.data(data)
    return Sentences(mask.text(result.text))
