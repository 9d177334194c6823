"""Logs of coding agents, made up in place, and the folder of real ones."""

import json
from itertools import count
from pathlib import Path

import pytest

from pytest_procedural._traces.model import Message, Pairing

REAL = Path(__file__).resolve().parents[3] / "shared" / "coding"
needs_real_logs = pytest.mark.skipif(not REAL.is_dir(), reason="../shared/coding is not there")
SESSION = "11111111-2222-3333-4444-555555555555"
_numbers = count()


def record(kind, content, *, turn=None, **fields):
    message = {"role": kind, "content": content, "id": turn}
    head = {"type": kind, "uuid": f"u{next(_numbers)}", "sessionId": SESSION, "cwd": "/repo"}
    return {**head, "message": message, **fields}


def asks(id, tool, args, **fields):
    part = {"type": "tool_use", "id": id, "name": tool, "input": args}
    return record("assistant", [part], **fields)


def answers(id, text, *, error=False, **fields):
    part = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": error}
    return record("user", [part], **fields)


def used(tool, text="ok", *, error=False, **args):
    """A call and its result."""
    id = f"toolu_{next(_numbers)}"
    return [asks(id, tool, args), answers(id, text, error=error)]


def write_log(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(line)}\n" for line in records), "utf-8")
    return path


def calls_of(trace):
    return [call for item in trace.messages if type(item) is Message for call in item.calls]


def exchanges(trace):
    """Each answered call's message, the call and its result, in the order of the results."""
    pairing = Pairing()
    for item in trace.messages:
        if type(item) is not Message:
            yield *pairing.answered(item.id), item
        elif item.calls:
            pairing.asked([(call.id, (item, call)) for call in item.calls])


def said(trace, by):
    return [m.text for m in trace.messages if type(m) is Message and m.by == by and m.text]
