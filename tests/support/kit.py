"""Packs and conversations written in place."""

import json
import tempfile
import textwrap
from pathlib import Path

from pytest_procedural._base.yaml_loader import read_yaml
from pytest_procedural._engine.monitor.monitor import Monitor, replay
from pytest_procedural._engine.packs.notation import read_script
from pytest_procedural._engine.packs.selection import as_selection, load_contracts
from pytest_procedural._traces.readers.chat.conversation import read_conversation

HEAD = "version: 1\npack: p\n"


def load_yaml(path):
    return read_yaml(path.read_text("utf-8"), path)


def load(body, **options):
    """A pack from its YAML below the first two lines, or from data."""
    if isinstance(body, str):
        text = HEAD + textwrap.dedent(body).lstrip("\n")
    else:
        text = json.dumps({"version": 1, "pack": "p", **body})
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "p.yaml")).write_text(text, "utf-8")
        return load_contracts(path, **options)


def one(contract, **pack):
    """A pack whose only contract is `p.c`."""
    return load({**pack, "contracts": {"c": {"says": "A rule.", **contract}}})


def script(*lines):
    return read_script("\n".join(lines))


def outcome(contracts, trace):
    return replay(as_selection(contracts).plan_for(trace, trace.domain), trace)


def monitor(contracts, trace, live=True):
    return Monitor(as_selection(contracts).plan_for(trace, trace.domain, live=live))


def tried_out(monitor, messages):
    with monitor.trial() as found:
        monitor.feed(messages)
    return found


def verdict(contracts, *lines):
    trace = script(*lines) if not lines or isinstance(lines[0], str) else lines[0]
    return outcome(contracts, trace).verdict(as_selection(contracts).contracts["p.c"])


def fires(contracts, *lines):
    """Each fire's message and explanation."""
    return [(b.event.message, b.detail) for b in outcome(contracts, script(*lines)).breaches]


def told(found):
    """All that an outcome says, in a form that can be compared."""
    return (
        [
            (b.contract.id, b.event.message, b.event.call, b.detail, [*b.evidence], b.hint)
            for b in found.breaches
        ],
        {contract.id: why for contract, why in found.unknown.items()},
        {contract.id for contract in found.triggered},
    )


def chat(*messages):
    """The trace of some chat messages."""
    return read_conversation({"messages": list(messages)}, where="a test")
