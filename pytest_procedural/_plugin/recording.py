"""`--procedural-record`: saves what the fixture saw, so that a test suite becomes a run."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
import pytest

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import read_text, write_text
from pytest_procedural._base.json_data import Json, dumps
from pytest_procedural._live.guard.log import as_messages
from pytest_procedural._plugin.settings import usage_errors
from pytest_procedural._plugin.trials import Repeat, repeat_of
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.masking.stand_ins import NumberedStandIns, in_contents
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers.chat.conversation import RECORDING, RECORDING_VERSION
from pytest_procedural._traces.readers.folders import UNFINISHED

NAME = "procedural-recorder"


@dataclass
class _TestAttempt:
    """One run of one test."""

    repeat: Repeat
    reruns: int  #: How often the test has already run in this session.
    traces: list[Trace] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)  #: What its packs declare as credentials.
    in_body: bool = False
    #: What `assert_clean` has yet to raise.
    held: list[BaseException] = field(default_factory=list)
    reward: float | None = None  #: None until the body has passed or failed.


class Recorder:
    """Saves each test's conversations. Each xdist worker writes the files of its own tests."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._session = uuid4().hex
        self._lost_a_worker = False
        self._runs: Counter[str] = Counter()
        self._attempt: _TestAttempt | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if worker := getattr(session.config, "workerinput", None):
            self._session = worker["procedural_session"]
        elif not session.config.option.collectonly:
            self._mark_unfinished("session")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["procedural_session"] = self._session

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        self._lost_a_worker |= bool(error)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Clears this session's marks. Those of a killed one stay until their tests run again."""
        stopped = session.shouldfail or session.shouldstop or self._lost_a_worker
        if hasattr(session.config, "workerinput"):
            return
        marks = [p for p in (self._folder / UNFINISHED).glob("*") if read_text(p) == self._session]
        if stopped or session.exitstatus == pytest.ExitCode.INTERRUPTED:
            marks = [mark for mark in marks if mark.name == "session"]
        for mark in marks:
            mark.unlink()
        with suppress(OSError):
            (self._folder / UNFINISHED).rmdir()

    def _mark_unfinished(self, name: str) -> None:
        with usage_errors():
            write_text(self._folder / UNFINISHED / name, self._session)

    def saw(self, trace: Trace, secrets: list[str]) -> None:
        """Notes a checked conversation. It counts once, even if it grows and is checked again."""
        if (attempt := self._attempt) is None:
            return
        attempt.secrets.update(secrets)
        for position, earlier in enumerate(attempt.traces):
            shared = min(len(earlier.messages), len(trace.messages))
            if earlier.messages[:shared] == trace.messages[:shared]:
                attempt.traces[position] = trace if shared == len(earlier.messages) else earlier
                break
        else:
            attempt.traces.append(trace)
        if attempt.reward is not None:  # A fixture's teardown is checking it.
            self._save(attempt)

    def holds(self, failure: BaseException) -> bool:
        """Keeps a failure until the test's body ends, and says whether it did.

        The test's own assertions then still run, and they alone decide the reward.
        """
        if attempt := self._attempt:
            attempt.held += [failure] if attempt.in_body else []
        return bool(attempt and attempt.in_body)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._attempt = _TestAttempt(repeat_of(item), reruns=self._runs[item.nodeid])
        self._runs[item.nodeid] += 1
        if "procedural" in getattr(item, "fixturenames", ()):
            self._mark_unfinished(_stem(self._attempt.repeat.task))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        if (attempt := self._attempt) is None:
            return (yield)
        attempt.in_body = True
        try:
            yield
            attempt.reward = 1.0
        except pytest.skip.Exception:
            if not attempt.held:
                raise
        except (Exception, pytest.fail.Exception) as error:
            attempt.reward = 0.0
            for failure in attempt.held:
                error.add_note(str(failure))
            # An agent that crashed before it could be checked has still failed a trial.
            if not attempt.traces and "procedural" in getattr(item, "fixturenames", ()):
                attempt.traces.append(Trace(ending="error", complete=False))
            raise
        finally:
            attempt.in_body = False
            if attempt.traces or "procedural" in getattr(item, "fixturenames", ()):
                self._save(attempt)
        if attempt.held:
            pytest.fail("\n\n".join(dict.fromkeys(map(str, attempt.held))), pytrace=False)

    def _save(self, attempt: _TestAttempt) -> None:
        """A trial that was skipped saves nothing, and its older recording goes all the same."""
        traces = [] if attempt.reward is None else attempt.traces
        task, trial, trials = attempt.repeat
        stem = _stem(task)
        # Each trial deletes only its share of an earlier session's files, so workers never race.
        stale = {
            path
            for path in (self._folder.glob(f"{stem}.*.json") if not attempt.reruns else ())
            if (found := re.fullmatch(r"\.(\d+)(?:\.\d+)?\.json", path.name.removeprefix(stem)))
            and int(found[1]) % trials == trial
        }
        trial += attempt.reruns * trials
        try:
            for number, trace in enumerate(traces, 1):
                later = number > 1
                path = self._folder / f"{stem}.{trial}{f'.{number}' * later}.json"
                header = {"task_id": task + f"#{number}" * later, "trial": trial}
                record = _as_record(trace, header | {"reward": attempt.reward})
                stand_ins = NumberedStandIns(Mask(sorted(attempt.secrets), [trace, trace.metadata]))
                record = in_contents(record, stand_ins.hide)
                write_text(path, json.dumps(record, indent=1) + "\n")
                stale.discard(path)
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        for path in stale:
            path.unlink(missing_ok=True)


def _stem(task: str) -> str:
    """A name that any file system takes, and that no other task has."""
    words = re.sub(r"[^A-Za-z0-9_]+", "-", task.rpartition("/")[2])[-80:].strip("-")
    return f"{words}-{hashlib.sha256(task.encode('utf-8', 'surrogatepass')).hexdigest()[:10]}"


def _as_record(trace: Trace, header: Json) -> Json:
    """The trace as a chat log, in which each message keeps its number."""
    length = max((item.index for item in trace.messages), default=-1) + 1
    record = {
        RECORDING: RECORDING_VERSION,
        **header,
        "ending": trace.ending or ("completed" if trace.complete else "cut_off"),
        **{key: getattr(trace, key) for key in ("model", "domain", "policy", "solo", "ticket")},
        "cost": trace.cost,
        "duration": trace.duration,
        "tokens": msgspec.to_builtins(trace.tokens),
        "metadata": json.loads(dumps(trace.metadata)),
        "tools": [{"name": n, "parameters": s} for n, s in (trace.tools or {}).items()] or None,
        "gaps": sorted(trace.gaps),
        "unread": msgspec.to_builtins(trace.unread, order="deterministic") or None,
        "blocked": msgspec.to_builtins(trace.blocked) or None,
        "messages": as_messages(trace.messages, length),
    }
    return {key: value for key, value in record.items() if value is not None}
