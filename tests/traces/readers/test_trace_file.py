import json
import math
import random

import pytest
from reader_samples import FORMATS, MESSAGES, as_chat, as_voice, keys, lines, outcome, save, story

from pytest_procedural._traces.readers.runs import load_traces

ODD_VALUES = [None, True, -1, 1e308, math.inf, 10**30, "", "x", "\ud800", "[", "[1]", "tool"]
ODD_VALUES += [[], [None], [[]], [{}], ["x"], {}, {"type": []}, {"role": {}}, {"role": "user"}]
DAMAGEABLE = FORMATS | {
    "voice": as_voice,
    "bare": lambda: as_chat()["messages"],
    "guard": lambda: {
        **{"guard_log": 1, "gaps": ["batches"], "messages": MESSAGES[:2]},
        "blocked": [{"message": 1, "contracts": ["c"], "feedback": "No."}],
        "tools": [{"function": {"name": "f", "parameters": {"type": "object"}}}],
    },
}


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def damaged(document, rng):
    """A document's bytes, with some values replaced, removed or renamed, or some bytes changed."""
    document = json.loads(json.dumps(document))
    spots = list(places(document))
    for holder, key in rng.sample(spots, rng.randint(1, 3)):
        value, how = json.loads(json.dumps(rng.choice(ODD_VALUES))), rng.randrange(5)
        if isinstance(holder, dict) and how == 0:
            del holder[key]
        elif isinstance(holder, dict) and how == 1:
            holder[str(rng.choice(spots)[1]) + rng.choice(["", "s"])] = value
        else:
            holder[key] = value
    data = json.dumps(document).encode()
    if rng.random() < 0.1:
        at = rng.randrange(len(data))
        data = data[:at] + rng.randbytes(2) + rng.choice([b"", data[at + 1 :]])
    return data


@pytest.mark.parametrize("name", DAMAGEABLE)
def test_damage_ends_in_traces_or_a_clear_error(tmp_path, name):
    rng, document, read, refused = random.Random(name), DAMAGEABLE[name](), 0, 0
    for _ in range(150):
        runs, errors, _ = outcome(save(tmp_path / "log.json", damaged(document, rng)))
        assert runs or errors
        for error in errors:
            assert error.startswith(str(tmp_path))
            assert error.isprintable()
            assert "unexpected" not in error
            assert "sk-9" not in error
        for trace in (trace for run in runs.values() for trace in run.traces):
            assert trace.task
            assert trace.trial >= 0
            assert all(isinstance(line[1], str) for line in story(trace))
        read, refused = read + bool(runs), refused + bool(errors)
    assert read
    assert refused


def test_json_under_another_extension_is_read(tmp_path):
    save(tmp_path / "a.log", lines(MESSAGES))
    assert keys(load_traces(tmp_path)[0]) == [("a", 0)]
    assert load_traces(save(tmp_path / "b.trace", MESSAGES))[0].name == "b.trace"
