"""The `procedural` fixture, for tests that run an agent themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from pytest_procedural._audit.excerpts import excerpt, failure
from pytest_procedural._audit.judging.config import JudgingConfig
from pytest_procedural._audit.judging.runs import audit
from pytest_procedural._audit.results.ranking import fire_rank
from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.monitor.monitor import Verdict
from pytest_procedural._engine.packs.selection import Packs, as_selection, matching
from pytest_procedural._plugin.recording import NAME, Recorder
from pytest_procedural._plugin.settings import Settings, usage_errors
from pytest_procedural._traces.model import Run
from pytest_procedural._traces.readers.objects import read_object


@dataclass(frozen=True)
class Verdicts:
    verdicts: dict[str, Verdict]
    fires: list[Fire]
    reasons: dict[str, str]  #: Why each unknown contract is unknown.
    explanations: dict[str, str]  #: For each violated contract, as a failure would give it.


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

    def check(
        self, conversation: Any, *, contracts: Packs | None = None, complete: bool = True
    ) -> Verdicts:
        """`conversation` is a framework's result, a list of messages, or a dict that holds one
        beside `domain`, `policy` or `tools`. Unless it says otherwise, it is `complete`.
        """
        __tracebackhide__ = True
        try:
            if contracts is None:
                packs = self._settings.selection
            else:
                packs = as_selection(contracts, self._settings.functions)
            trace = read_object(conversation, where="the conversation")
            trace.complete = complete if trace.complete is None else trace.complete
            if self._recorder:
                self._recorder.saw(trace)
            config = JudgingConfig(packs, self._settings.judge)
            found = audit([Run(name="the conversation", traces=[trace])], config)
            if not found.report.runs:
                raise found.errors[0]
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        (run,), doubts = found.report.runs, found.errors
        (result,) = run.results
        for fire in run.fires if contracts is None else ():
            fire.severity = self._settings.policy.severities[fire.contract]
        if result.idle:
            pytest.fail("the conversation: the agent did nothing in it.", pytrace=False)
        for doubt in doubts:
            pytest.fail(str(doubt), pytrace=False)
        verdicts: dict[str, Any] = dict.fromkeys(sorted(run.contracts), "not_triggered")
        for verdict in ("passed", "unknown", "violated"):
            verdicts |= dict.fromkeys(getattr(result, verdict), verdict)
        lines, explanations = excerpt(trace, run.fires, packs.packs, result.overruled), {}
        for id in result.violated:
            fires = [fire for fire in run.fires if fire.contract == id]
            explanations[id] = "\n".join(failure(id, found.report.contracts[id], fires, lines))
        return Verdicts(verdicts, run.fires, result.reasons, explanations)

    def _counts(self, fire: Fire) -> bool:
        # The policy loads the configured packs, which a test that names its own may not need.
        if not self._settings.get("procedural_severity"):
            return True
        return not self._settings.policy.below_least(fire.contract, fire.severity)

    def assert_clean(
        self,
        conversation: Any,
        *,
        contracts: Packs | None = None,
        only: str | Sequence[str] = "*",
        complete: bool = True,
        allow_unknown: bool = False,
    ) -> Verdicts:
        """Fail on a fire of the contracts that `only` names. An unknown skips the test."""
        __tracebackhide__ = True
        found = self.check(conversation, contracts=contracts, complete=complete)
        try:
            ids = matching([only] if isinstance(only, str) else only, found.verdicts, "only")
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        worst_first = sorted(found.fires, key=fire_rank)
        failing = {f.contract: None for f in worst_first if f.contract in ids and self._counts(f)}
        if texts := [found.explanations[id] for id in failing]:
            self._end(pytest.fail.Exception("\n\n".join(texts), pytrace=False))
        reasons = [f"{id}: {why}" for id, why in found.reasons.items() if id in ids]
        if reasons and not allow_unknown:
            self._end(pytest.skip.Exception(f"unknown: {'; '.join(reasons)}"))
        return found

    def _end(self, ending: BaseException) -> None:
        """Raises a failure or a skip, unless the recorder holds it until the test's body ends."""
        __tracebackhide__ = True
        if not (self._recorder and self._recorder.holds(ending)):
            raise ending
