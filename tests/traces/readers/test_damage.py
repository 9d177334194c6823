"""However a violating trace is wrapped, trimmed, renamed or thinned, it never simply passes.

The one excuse is that the violating call itself is gone from the file.
"""

import json
import random
import re
from functools import reduce
from itertools import product
from operator import getitem
from pathlib import Path

import pytest
from framework_samples import FRAMEWORKS, SPANS, STORES
from reader_samples import FORMATS, MESSAGES, as_chat, as_voice, lines, results, save

from pytest_procedural import Guard, InputError, check, load_contracts
from pytest_procedural._traces.readers.benchmarks import tau2
from pytest_procedural._traces.readers.decoding import JsonFile
from pytest_procedural._traces.readers.formats import read_json

PACK = """
version: 1
pack: shop
facts:
  orders: {from: get_order, key: args.id, value: result}
contracts:
  never: {says: Never cancel., when: {call: cancel}, at_most: 0}
  not-seven:
    says: Order 7 stays.
    when: {call: cancel}
    require: default(args.id, 0) != 7
  only-shipped:
    says: Cancel only what has shipped.
    when: {call: cancel}
    require: orders[7].status == "shipped"
"""
ROUNDS = 120
NEW_NAMES = ("x{}", "{}_v2", "new_{}", "stuff", "data", "payload", "info")
NEW_TYPES = ("block", "step", "beta_{}", "{}_v2", "unknown")
#: Parts of the violating call. Once one of them is gone, the file no longer shows that call.
PARTS = ('cancel"', "1.5")


def every_request():
    messages = as_chat()["messages"]
    return [
        {"request": {"messages": messages[:n]}, "response": {"choices": [{"message": message}]}}
        for n, message in enumerate(messages)
        if message["role"] == "assistant"
    ]


def as_parts(call, result, **outer):
    """The conversation for providers whose parts have no `type`."""
    turns = []
    for m in as_chat()["messages"][1:]:
        parts = [{"text": m["content"]}] if m["content"] else []
        for made in m.get("tool_calls", ()):
            function = made["function"]
            parts.append(call(made["id"], function["name"], json.loads(function["arguments"])))
        if m["role"] == "tool":
            parts = [result(m["tool_call_id"], m["content"])]
        turns.append({"role": m["role"].replace("tool", "user"), outer["body"]: parts})
    return {outer["key"]: turns}


SAMPLES = {
    **(FORMATS | FRAMEWORKS | STORES | SPANS),
    "voice": as_voice,
    "every-request": every_request,
    "last-request": lambda: every_request()[1],
    "message-lines": lambda: [{**m, "chat_id": "1"} for m in as_chat()["messages"]],
    "guard-log": lambda: Guard("protocol", history=as_chat()["messages"]).log(),
    "gemini": lambda: as_parts(
        lambda _, name, args: {"functionCall": {"name": name, "args": args}},
        lambda _, text: {"functionResponse": {"name": "f", "response": {"result": text}}},
        key="contents",
        body="parts",
    ),
    "bedrock": lambda: as_parts(
        lambda id, name, args: {"toolUse": {"toolUseId": id, "name": name, "input": args}},
        lambda id, text: {"toolResult": {"toolUseId": id, "content": [{"text": text}]}},
        key="messages",
        body="content",
    ),
}


def are_arguments(value):
    """To change these, or to put them inside something, makes the call another call."""
    value = value.get("stringValue", value) if isinstance(value, dict) else value
    text = value if isinstance(value, str) else json.dumps(value)
    return text.startswith('{"id": 7') and len(text) < 50


def places(holder, key):
    value = holder[key]
    yield holder, key
    if isinstance(value, dict | list) and not are_arguments(value):
        for inner in [*value] if isinstance(value, dict) else range(len(value)):
            yield from places(value, inner)


def rename(holder, key, rng):
    if isinstance(holder, dict) and key == "key":  # An OTLP attribute's name is a value.
        holder[key] = rng.choice(NEW_NAMES).format(holder[key])
    elif isinstance(holder, dict):
        stem, dot, last = key.rpartition(".")
        holder[stem + dot + rng.choice(NEW_NAMES).format(last)] = holder.pop(key)


def retype(holder, key, rng):
    if isinstance(value := holder[key], dict):
        field = next((f for f in ("type", "role", "source") if f in value), "type")
        value[field] = rng.choice(NEW_TYPES).format(value.get(field))


def wrap(holder, key, rng):
    value = holder[key]
    name = rng.choice(NEW_NAMES).format("wrapper")
    holder[key] = rng.choice([{name: value}, [value], {"type": name, "item": value}])


def encode(holder, key, rng):
    if isinstance(holder[key], dict | list):
        holder[key] = json.dumps(holder[key])


def drop(holder, key, rng):
    del holder[key]


def blank(holder, key, rng):
    holder[key] = rng.choice([None, type(holder[key])()])


def trim(holder, key, rng):
    if isinstance(value := holder[key], list) and value:
        cut = rng.randrange(len(value))
        holder[key] = rng.choice([value[cut:], value[: cut + 1]])


def damage(document, rng):
    """One change anywhere, which may be inside a structure that is kept as JSON text."""
    root = [document]
    holder, key = rng.choice([*places(root, 0)])
    value = holder[key]
    if isinstance(value, str) and value.startswith("[{") and rng.random() < 0.8:
        holder[key] = json.dumps(damage(json.loads(value), rng))
    elif are_arguments(value):
        rng.choice([rename, encode, drop])(holder, key, rng)
    else:
        rng.choice([rename, rename, retype, wrap, wrap, encode, drop, blank, trim])(
            holder, key, rng
        )
    return root[0] if root else []


def unjudged(path, contracts):
    """The contracts that are green in every trace, if nothing was refused."""
    try:
        results = [r for run in check(path.parent, contracts).runs for r in run.results]
    except InputError:
        return set()
    flagged = {id for result in results for id in result.violated + result.unknown}
    return {*contracts.ids} - flagged


@pytest.fixture
def contracts(tmp_path):
    return load_contracts(save(tmp_path / "pack.yaml", PACK))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.slow
def test_no_damage_turns_a_violation_into_a_pass(tmp_path, contracts, name):
    sample, path = json.dumps(SAMPLES[name]()), tmp_path / "runs/log.json"
    # Beside a clean log, a file that is skipped leaves the run green.
    save(path.with_name("clean.json"), [as_chat()["messages"][n] for n in (1, -1)])
    assert not unjudged(save(path, sample), contracts)
    tried = 0
    for seed in range(ROUNDS):
        rng, document = random.Random(seed), json.loads(sample)
        for _ in range(rng.choice([1, 1, 2])):
            document = damage(document, rng)
        text = json.dumps(document)
        if all(part in text.replace("\\", "") for part in PARTS):
            tried += 1
            by_line = isinstance(document, list) and document and seed % 2
            save(path, lines(document) if by_line else text)
            assert not unjudged(path, contracts), f"seed {seed}: {text}"
    assert tried > ROUNDS / 2


def words_in_the_source():
    """Every name that the general readers spell out, and so every key that they could heed."""
    package = Path(tau2.__file__).parents[2]
    files = [*package.glob("readers/**/*.py"), *package.glob("answers/*.py")]
    return sorted({w for f in files for w in re.findall(r'"(\w+)"', f.read_text(encoding="utf-8"))})


def changed_tau2_files():
    for seed in range(1000):
        yield damage(results(), random.Random(seed))
    note = {"procedural": {"version": 1, "blocked": [{"contracts": [], "feedback": "No."}]}}
    values = (True, 9, "error", "[9 messages omitted]", note, MESSAGES[4]["tool_calls"])
    for key, value in product(words_in_the_source(), values):
        for place in ((), (0,), (4,), (5,), (4, "tool_calls", 0)):
            document = results()
            holder = document["simulations"][0]
            reduce(getitem, place, holder["messages"] if place else holder)[key] = value
            yield document


@pytest.mark.slow
def test_the_quick_tau2_reader_gives_what_the_general_one_would_or_hands_over(tmp_path):
    compared = 0
    for document in changed_tau2_files():
        if quick := tau2.read_quickly(json.dumps(document).encode()):
            general = read_json(JsonFile(tmp_path / "run.json", document, places=[], errors=[]))
            assert quick == general, document
            compared += 1
    assert compared > 500
