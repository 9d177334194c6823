"""mini-swe-agent's trajectories, in which a command is a fenced block or a call to `bash`."""

import re
from functools import partial
from itertools import pairwise
from typing import Any

from pytest_procedural._base.json_data import Json, loads
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import Call, Message, Result, Trace
from pytest_procedural._traces.readers.chat.messages import read_message
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coding.session import SessionBuilder
from pytest_procedural._traces.readers.coercion import (
    as_list,
    dig,
    identifier,
    mappings,
    number,
    string,
)
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile

_BLOCK = LazyRegex(r"```(bash|mswea_bash_command)[ \t]*\n(.*?)\n```", re.DOTALL)
_EXIT_CODE = LazyRegex(r"\s*(?:<exception>.*?</exception>\s*)?<returncode>(-?\d{1,9})<", re.DOTALL)
_TIMED_OUT = LazyRegex(r"The last command <command>.*</command> timed out", re.DOTALL)
_SUBMITS = LazyRegex(r"COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")


def fits(record: Any) -> bool:
    if (string(dig(record, "trajectory_format")) or "").startswith("mini-swe-agent"):
        return True
    messages = record.get("messages") if isinstance(record, dict) else record
    return isinstance(messages, list) and any(
        dig(answer, "role") == "user"
        and "<returncode>" in (text := text_of(answer.get("content")))[:40]
        and _EXIT_CODE.match(text)
        and _BLOCK.search(text_of(dig(asking, "content")))
        for asking, answer in pairwise(messages)
    )


def read_file(file: JsonFile) -> Contents:
    contents = Contents()
    contents.add(partial(read, file.document), where=file.path)
    return contents


def read(record: Any) -> Trace:
    record = record if isinstance(record, dict) else {"messages": record}
    config = dig(record, "info", "config")
    session, policy = SessionBuilder(), None
    session.move_to(dig(config, "environment", "cwd"))
    waiting: list[Call] = []
    begun = submitted = False
    for entry in mappings(record.get("messages"), "`messages`"):
        role, text = entry.get("role"), text_of(entry.get("content"))
        if role == "system":
            policy = policy or text
        elif role == "assistant" or entry.get("object") == "response":
            waiting, begun = _step(entry, session), True
        elif waiting and (role == "tool" or entry.get("type") == "function_call_output"):
            (result,) = (item for item in read_message(entry, 0) if isinstance(item, Result))
            call = next((call for call in waiting if call.id == result.id), waiting[0])
            waiting.remove(call)
            session.result(call.id, result.text, error=_failed(result.text))
        elif waiting and role in ("user", "exit"):
            call = waiting.pop(0)
            submitted = bool(_SUBMITS.search(str(call.args))) and not _EXIT_CODE.match(text)
            session.result(call.id, text, error=_failed(text))
        elif role == "user" and not begun:
            session.user(text)
        elif role not in ("user", "exit"):
            read_message(entry, session.length)  # Refuses what is no message.
    ending = string(dig(record, "info", "exit_status")) or ("Submitted" if submitted else None)
    trace = session.trace(
        source=[{**entry, "extra": None} for entry in record["messages"]],
        ending=ending,
        complete=ending == "Submitted" if ending else None,
        policy=policy,
        model=string(dig(config, "model", "model_name")),
        cost=number(dig(record, "info", "model_stats", "instance_cost")),
    )
    trace.task = identifier(record.get("instance_id"))
    return trace


def _step(entry: Json, session: SessionBuilder) -> list[Call]:
    """Take in one message of the model's, and give the calls in it that ran."""
    parts = [entry] if "role" in entry else as_list(entry.get("output"))
    said = [item for part in parts for item in read_message(part, 0) if isinstance(item, Message)]
    text = "\n".join(filter(None, (message.text for message in said)))
    calls = [call for message in said for call in message.calls]
    blocks = [*_BLOCK.finditer(text)]
    blocks = [block for block in blocks if block[1] != "bash"] or blocks
    if not calls and len(blocks) == 1:  # With any other number, the harness runs nothing.
        calls = [Call("bash", {"command": blocks[0][2].strip()}, f"step-{session.length}")]
        text = text[: blocks[0].start()] + text[blocks[0].end() :]
    session.agent(text.strip(), tuple(calls))
    return calls


def _failed(output: str) -> bool:
    if stated := _EXIT_CODE.match(output):
        return int(stated[1]) != 0
    return bool(_TIMED_OUT.match(output) or dig(loads(output), "returncode"))
