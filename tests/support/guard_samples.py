"""A small bank, and messages in OpenAI's shape."""

import json
from datetime import datetime
from functools import cache
from pathlib import Path

from pytest_procedural import Guard, load_contracts

BANK = Path(__file__).with_name("guard_bank.yaml")
bank = cache(lambda: load_contracts(BANK))


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def calls(tool, id="c", /, **args):
    function = {"name": tool, "arguments": json.dumps(args)}
    return {"role": "assistant", "content": None, "tool_calls": [{"id": id, "function": function}]}


def together(*messages):
    return {**messages[0], "tool_calls": [call for m in messages for call in m["tool_calls"]]}


def result(value="ok", id="c"):
    text = value if isinstance(value, str) else json.dumps(value)
    return {"role": "tool", "tool_call_id": id, "content": text}


def pay(amount=5, id="c", account="A"):
    return calls("pay", id, account=account, amount=amount)


OPENING = [user("Hello."), calls("read", account="A"), result({"account": "A", "balance": 100})]


def opened(*messages, **options):
    """A guard that has seen account A's balance, and then these messages."""
    guard = Guard(bank(), clock=lambda: datetime(2026, 1, 1), **options)
    for message in [*OPENING, *messages]:
        guard.observe(message)
    return guard


def fired(fires):
    return [fire.contract for fire in fires]


def logged_calls(guard):
    messages = guard.log()["messages"]
    return [call["name"] for message in messages for call in message.get("tool_calls", ())]
