import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_procedural import InputError
from pytest_procedural._engine.judge.cassettes import Cassettes, open_cassettes

REQUEST = {
    "model": "m",
    "messages": [{"role": "user", "content": "Grüße"}],
    "tools": [{"name": "log_in", "parameters": {"password": {"type": "string"}}}],
    "temperature": 0.0,
    "seed": 1,
}


def counter():
    numbers = itertools.count()
    return lambda: {"n": next(numbers)}


def unreachable():
    pytest.fail("the request was sent")


def test_a_request_is_sent_once_and_kept_readable(tmp_path):
    assert Cassettes(tmp_path).answer(REQUEST, counter()) == {"n": 0}
    assert Cassettes(tmp_path).answer(REQUEST, unreachable) == {"n": 0}
    assert Cassettes(tmp_path, replay=True).answer(REQUEST, unreachable) == {"n": 0}
    (file,) = tmp_path.iterdir()
    assert '"content": "Grüße"' in file.read_text("utf-8")
    recorded = {"request": REQUEST, "response": {"n": 0}}
    assert json.loads(file.read_bytes()) == {"version": 2, "cassette": recorded}


@pytest.mark.parametrize(
    "change",
    [
        {"model": "other"},
        {"messages": [{"role": "user", "content": "Grüße!"}]},
        {"tools": [{"name": "log_in", "parameters": {}}]},
        {"temperature": 0.5},
        {"seed": 2},
        {"max_tokens": 10},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_request_misses_in_replay_and_is_not_sent(tmp_path, change):
    Cassettes(tmp_path).answer(REQUEST, counter())
    with pytest.raises(InputError, match=r"no cassette \w+\.json for a request to .*Grüße"):
        Cassettes(tmp_path, replay=True).answer(REQUEST | change, unreachable)


def test_credentials_and_endpoints_are_neither_kept_nor_part_of_the_key(tmp_path):
    travel = {
        "api_key": "s3cret",
        "api_base": "http://s3cret.invalid",
        "extra_headers": {"X-Team": "s3cret"},
        "aws_secret_access_key": "s3cret",
        "timeout": 5,
    }
    Cassettes(tmp_path).answer(REQUEST | travel, counter())
    assert "s3cret" not in next(tmp_path.iterdir()).read_text("utf-8")
    reordered = dict(reversed(REQUEST.items()))
    assert Cassettes(tmp_path, replay=True).answer(reordered, unreachable) == {"n": 0}


def test_threads_with_one_request_send_it_once(tmp_path):
    cassettes, sent, together = Cassettes(tmp_path), [], threading.Barrier(8)

    def send():
        sent.append(threading.Event().wait(0.02))
        return {"n": len(sent)}

    def ask(_):
        together.wait()
        return cassettes.answer(REQUEST, send)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(8))) == [{"n": 1}] * 8
    assert len(sent) == 1


def test_a_failure_is_not_recorded(tmp_path):
    with pytest.raises(ZeroDivisionError):
        Cassettes(tmp_path).answer(REQUEST, lambda: 1 / 0)
    assert not list(tmp_path.iterdir())


def test_half_a_surrogate_pair_survives(tmp_path):
    assert Cassettes(tmp_path).answer({"model": "\ud83d"}, lambda: {"a": "\ud83d"}) == {
        "a": "\ud83d"
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 3}', "newer than this release"),
        ('{"version": "1"}', "whole number"),
        ('{"version": 1', "not valid JSON"),
        ("[]", "expected a JSON object"),
        ('{"version": 1, "cassette": []}', "no `response`"),
    ],
)
def test_a_bad_cassette_is_named_and_left_alone(tmp_path, text, cause):
    cassettes = Cassettes(tmp_path)
    path = cassettes.path(REQUEST)
    path.write_text(text)
    with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
        cassettes.answer(REQUEST, unreachable)
    assert path.read_text() == text


def test_replay_needs_a_folder(tmp_path):
    with pytest.raises(InputError, match="nothing to replay"):
        open_cassettes(None, replay=True)
    with pytest.raises(InputError, match="not a folder of cassettes"):
        open_cassettes(tmp_path / "absent", replay=True)
