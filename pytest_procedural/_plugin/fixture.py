"""The `procedural` fixture, for tests that run an agent themselves."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple
from warnings import WarningMessage

import pytest

from pytest_procedural._audit.excerpts import Excerpt, excerpt, failure, unknown_failure
from pytest_procedural._audit.gate.policy import UNKNOWN, FireKey, Policy
from pytest_procedural._audit.gate.ruling import (
    InSnapshot,
    Ruling,
    rule_on,
    rule_on_run,
    with_severities,
)
from pytest_procedural._audit.judging.config import JudgingConfig
from pytest_procedural._audit.judging.runs import audit
from pytest_procedural._audit.results.ranking import fire_rank
from pytest_procedural._audit.results.report import ContractInfo, RunReport
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.options import POLICY
from pytest_procedural._base.text import for_log
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.language.pack import secret_names
from pytest_procedural._engine.monitor.monitor import Verdict
from pytest_procedural._engine.packs.selection import Packs, as_selection, matching
from pytest_procedural._plugin.recording import NAME, Recorder
from pytest_procedural._plugin.settings import Settings, usage_errors
from pytest_procedural._plugin.trials import repeat_of
from pytest_procedural._traces.model import Run
from pytest_procedural._traces.readers.objects import read_object


@dataclass(frozen=True)
class Verdicts:
    verdicts: dict[str, Verdict]
    fires: list[Fire]
    reasons: dict[str, str]  #: Why each unknown contract is unknown.
    explanations: dict[str, str]  #: For each violated contract, as a failure would give it.


class _Checked(NamedTuple):
    verdicts: Verdicts
    run: RunReport
    info: Mapping[str, ContractInfo]
    lines: Excerpt

    def explain(self, keys: Collection[FireKey]) -> Iterator[str]:
        """A text for each contract with one of these fires, and for each of these unknowns."""
        fires, (result,) = defaultdict(list), self.run.results
        for fire in sorted(self.run.fires, key=fire_rank):
            if FireKey.of(fire) in keys:
                fires[fire.contract].append(fire)
        for id, some in fires.items():
            yield for_log(*failure(id, self.info[id], some, self.lines))
        for id in sorted(key.contract for key in keys if key.id == UNKNOWN):
            lines = unknown_failure(id, self.info[id], result)
            yield for_log(*lines, "  To accept it, pass allow_unknown=True.")


class _CurrentTest:
    """A plugin that knows which test is running, since the fixture lasts for the session."""

    def __init__(self, config: pytest.Config) -> None:
        self._hook = config.hook
        self._item: pytest.Item | None = None
        config.pluginmanager.register(self)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._item = item

    pytest_runtest_call = pytest_runtest_setup  # The first test's set-up came before this plugin.

    def naming(self, key: FireKey) -> FireKey:
        """As in a recording, the test is the task. So a waiver for task 0 covers no test."""
        task, trial, _ = repeat_of(self._item) if self._item else ("", 0, 1)
        return key._replace(task=task, trial=trial)

    def warn(self, text: str) -> None:
        """Adds to pytest's summary of warnings, past any filter that would fail the test."""
        item = self._item
        place = (str(item.path), (item.location[1] or 0) + 1) if item else (__file__, 0)
        message = WarningMessage(UserWarning(text), UserWarning, *place)
        about = {"when": "runtest", "nodeid": item.nodeid if item else "", "location": None}
        self._hook.pytest_warning_recorded.call_historic(
            kwargs={"warning_message": message, **about}
        )


def start_recording(config: pytest.Config) -> None:
    with usage_errors():
        folder = Settings(config).path("procedural_record")
        if folder is None or (folder.exists() and not folder.is_dir()):
            raise InputError("--procedural-record", "give a folder, not a file.")
    config.pluginmanager.register(Recorder(folder), NAME)


class Procedural:
    """Judges one conversation by the contracts that `--traces` would use."""

    def __init__(self, config: pytest.Config) -> None:
        self._settings = Settings(config)
        self._recorder: Recorder | None = config.pluginmanager.get_plugin(NAME)
        self._test = _CurrentTest(config)

    def check(
        self, conversation: Any, *, contracts: Packs | None = None, complete: bool = True
    ) -> Verdicts:
        """`conversation` is a framework's result, a list of messages, or a dict that holds one
        beside `domain`, `policy` or `tools`. Unless it says otherwise, it is `complete`.
        """
        __tracebackhide__ = True
        return self._judge(conversation, contracts, complete=complete).verdicts

    def _judge(self, conversation: Any, contracts: Packs | None, *, complete: bool) -> _Checked:
        __tracebackhide__ = True
        try:
            if contracts is None:
                packs = self._settings.selection
            else:
                packs = as_selection(contracts, self._settings.functions)
            trace = read_object(conversation, where="the conversation")
            trace.complete = complete if trace.complete is None else trace.complete
            if self._recorder:
                self._recorder.saw(trace, secret_names(packs.packs))
            config = JudgingConfig(packs, self._settings.judge)
            found = audit([Run(name="the conversation", traces=[trace])], config)
            if not found.report.runs:
                raise found.errors[0]
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        (run,), info = found.report.runs, found.report.contracts
        (result,) = run.results
        if contracts is None:
            info = with_severities(found.report, self._settings.policy).contracts
        run.fires = [replace(fire, severity=info[fire.contract].severity) for fire in run.fires]
        if result.idle:
            pytest.fail("the conversation: the agent did nothing in it.", pytrace=False)
        for problem in found.errors:
            pytest.fail(str(problem), pytrace=False)
        verdicts: dict[str, Any] = dict.fromkeys(sorted(run.contracts), "not_triggered")
        for verdict in ("passed", "unknown", "violated"):
            verdicts |= dict.fromkeys(getattr(result, verdict), verdict)
        lines, explanations = excerpt(trace, run.fires, packs.packs, result.overruled), {}
        for id in result.violated:
            fires = [fire for fire in run.fires if fire.contract == id]
            explanations[id] = for_log(*failure(id, info[id], fires, lines))
        reasons = {id: result.reasons[id] for id in result.unknown}
        return _Checked(Verdicts(verdicts, run.fires, reasons, explanations), run, info, lines)

    @cached_property
    def _policy(self) -> Policy:
        # The policy loads the configured packs, which a test that names its own may not need.
        is_set = any(map(self._settings.get, (*POLICY, "procedural_severity")))
        return self._settings.policy if is_set else Policy()

    def _rulings(self, judged: _Checked, only: Collection[str]) -> dict[FireKey, Ruling]:
        """What `--traces` would rule with no snapshot, on the contracts of `only`."""
        _, run, info, _ = judged

        def rule(key: FireKey, echoes: str | None) -> Ruling:
            return rule_on(
                self._test.naming(key) if run.results[0].by_position else key,
                run=run.name,
                severity=info[key.contract].severity,
                policy=self._policy,
                gate="snapshot",
                snapshot=InSnapshot.NO_SNAPSHOT,
                echoes=echoes if echoes in only else None,
            )

        rulings = rule_on_run(run, info, self._policy, rule)
        return {key: ruling for key, ruling in rulings.items() if key.contract in only}

    def assert_clean(
        self,
        conversation: Any,
        *,
        contracts: Packs | None = None,
        only: str | Sequence[str] = "*",
        complete: bool = True,
        allow_unknown: bool = False,
    ) -> Verdicts:
        """Fail on a fire or an unknown of the contracts that `only` names, as `--traces` would."""
        __tracebackhide__ = True
        judged = self._judge(conversation, contracts, complete=complete)
        found = judged.verdicts
        try:
            ids = matching([only] if isinstance(only, str) else only, found.verdicts, "only")
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        rulings = self._rulings(judged, ids)
        if allow_unknown:
            rulings = {key: ruling for key, ruling in rulings.items() if key.id != UNKNOWN}
        warned = (key for key, r in rulings.items() if r.override and r.override.action == "warn")
        for text in judged.explain({*warned}):
            self._test.warn(text)
        texts = [*judged.explain({key for key, ruling in rulings.items() if ruling.fails})]
        if texts:
            failed = pytest.fail.Exception("\n\n".join(texts), pytrace=False)
            if not (self._recorder and self._recorder.holds(failed)):
                raise failed
        return found
