"""The `procedural` fixture, for tests that run an agent themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pytest

from pytest_procedural._audit.excerpts import excerpt, failure, unknown_failure
from pytest_procedural._audit.gate.ruling import with_severities
from pytest_procedural._audit.judging.config import JudgingConfig
from pytest_procedural._audit.judging.runs import audit
from pytest_procedural._audit.results.ranking import fire_rank
from pytest_procedural._audit.results.report import ContractInfo, TraceResult
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import for_log
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.language.pack import secret_names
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
        return self._judge(conversation, contracts, complete=complete)[0]

    def _judge(
        self, conversation: Any, contracts: Packs | None, *, complete: bool
    ) -> tuple[Verdicts, TraceResult, Mapping[str, ContractInfo]]:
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
        return Verdicts(verdicts, run.fires, result.reasons, explanations), result, info

    def _counts(self, id: str, info: Mapping[str, ContractInfo]) -> bool:
        # The policy loads the configured packs, which a test that names its own may not need.
        if not self._settings.get("procedural_severity"):
            return True
        return not self._settings.policy.below_least(id, info[id].severity)

    def _may_be_unknown(self, id: str) -> bool:
        settings = self._settings
        return (
            bool(settings.get("procedural_allow_unknown")) and id in settings.policy.allow_unknown
        )

    def assert_clean(
        self,
        conversation: Any,
        *,
        contracts: Packs | None = None,
        only: str | Sequence[str] = "*",
        complete: bool = True,
        allow_unknown: bool = False,
    ) -> Verdicts:
        """Fail on a fire or an unknown of the contracts that `only` names."""
        __tracebackhide__ = True
        found, result, info = self._judge(conversation, contracts, complete=complete)
        try:
            ids = matching([only] if isinstance(only, str) else only, found.verdicts, "only")
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        ids = {id for id in ids if self._counts(id, info)}
        failing = {
            f.contract: None for f in sorted(found.fires, key=fire_rank) if f.contract in ids
        }
        texts = [found.explanations[id] for id in failing]
        for id in () if allow_unknown else result.unknown:
            if id in ids and result.echoes.get(id) not in failing and not self._may_be_unknown(id):
                lines = [
                    *unknown_failure(id, info[id], result),
                    "  To accept it, pass allow_unknown=True.",
                ]
                texts.append(for_log(*lines))
        if texts:
            failed = pytest.fail.Exception("\n\n".join(texts), pytrace=False)
            if not (self._recorder and self._recorder.holds(failed)):
                raise failed
        return found
