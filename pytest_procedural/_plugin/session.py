"""The hooks that run when there are traces to judge."""

import atexit
import gc
import pickle
import shutil
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_procedural._audit.pipeline import GatedReport, judge_and_gate
from pytest_procedural._audit.results.sharding import owned_runs
from pytest_procedural._base.collector import without_collector
from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.files import read_text
from pytest_procedural._base.text import first_few, for_log, plural
from pytest_procedural._engine.language.contract import CATEGORIES
from pytest_procedural._plugin.folding import fold
from pytest_procedural._plugin.junit import JUnit
from pytest_procedural._plugin.nodes import Traces
from pytest_procedural._plugin.quarantine import is_trace_id, quarantined
from pytest_procedural._plugin.settings import Settings, usage_errors
from pytest_procedural._reports.saving import save_reports
from pytest_procedural._reports.summary import SummaryLine, error_line, summary
from pytest_procedural._traces.readers.runs import read_runs

_MANY_ITEMS = 100_000  # pytest takes about a minute to run this many.


class TracesPlugin:
    _found: GatedReport

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._settings = Settings(config)
        self._worker: dict[str, Any] | None = getattr(config, "workerinput", None)
        self._quarantined = quarantined(config)
        if config.inipath and any(map(config.inipath.is_relative_to, self._quarantined)):
            raise pytest.UsageError(
                f"pytest took its configuration from {config.inipath}, which lies among the "
                "traces. Write --traces=PATH, with `=`."
            )
        self._junit: JUnit | None = None
        self._unsaved: InputError | None = None
        self._overlooked: list[str] = []  # The runs that failed their gate, though no item did.
        self._ids = ["traces::" + id.partition("::")[2] for id in filter(is_trace_id, config.args)]
        # Our ids name no file, so pytest must not try to collect them. `Traces.wants` applies them.
        config.args = [argument for argument in config.args if not is_trace_id(argument)]
        if config.option.traces and config.args_source != pytest.Config.ArgsSource.ARGS:
            config.args = []
        self._only_traces = not config.args
        if self._only_traces:
            config.add_cleanup(gc.unfreeze)  # The process may go on, and run pytest again.
            atexit.register(gc.freeze)
        self._spare_the_collector()

    def _spare_the_collector(self) -> None:
        """Verdicts, items and reports live to the end, so a search of them for cycles is wasted.

        Where tests of the user's run too, the collector is left as it is.
        """
        if self._only_traces:
            gc.freeze()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if self._worker is not None:
            self._found = pickle.loads(self._worker["procedural"])
            self._spare_the_collector()
        else:
            with usage_errors(), without_collector():
                # A bad value must stop the run here.
                _ = self._settings.per_trace, self._settings.report_paths
                # A run's name may hold `::` too, so it may end at any of them.
                parts = [id.split("::")[1:] for id in self._ids]
                named_runs = {"::".join(p[: n + 1]) for p in parts for n in range(len(p))}
                self._found = judge_and_gate(
                    self._settings, self._settings.traces, only=named_runs or None, excerpts=True
                )
                self._spare_the_collector()
        self._junit = JUnit.of(self._config)
        self._config.addinivalue_line("markers", "procedural: an item made from traces")
        in_use = {info.category for info in self._found.report.contracts.values()}
        for name in in_use.union(CATEGORIES):
            self._config.addinivalue_line("markers", f"{name}: a category of contracts")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """xdist's workers get the verdicts, so they read no trace and cannot disagree."""
        node.workerinput["procedural"] = pickle.dumps(self._found)

    def pytest_report_header(self) -> list[str]:
        runs = self._found.report.runs
        traces = sum(run.traces for run in runs)
        found = f"{plural(traces, 'trace')} in {plural(len(runs), 'run')}"
        return [f"procedural: {found}, gate: {self._settings.gate.kind}"]

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        counts = (c for run in self._found.report.runs for c in run.contracts.values())
        pairs = sum(c.triggered + c.not_triggered for c in counts)
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        narrowed = self._settings.per_trace or self._ids
        if pairs > _MANY_ITEMS and terminal and not narrowed and not self._worker:
            terminal.write_line(
                f"procedural: {pairs:,} items may take minutes. --procedural-items=trace gives the "
                "same verdicts and reports with one item per trace.",
                yellow=True,
            )
        return (yield)

    def pytest_collection_finish(self) -> None:
        self._spare_the_collector()

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return True if any(map(collection_path.is_relative_to, self._quarantined)) else None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session) and report.passed:
            tree = Traces.from_parent(collector, name="traces", nodeid="traces")
            tree.found, tree.settings, tree.ids = self._found, self._settings, self._ids
            report.result.append(tree)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if not self._ids or self._found.report.errors or self._found.report.shard:
            return
        known = {node.nodeid for item in items for node in item.listchain()}
        for id in self._ids:
            if id not in known:
                names = [f"traces::{run.name}" for run in self._found.report.runs]
                hint = nearest(id, names) if id.count("::") == 1 else ""
                with usage_errors():
                    raise InputError(id, f"no such item among the traces.{hint}")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        ours = report.nodeid.startswith("traces::")
        if ours and self._junit and report.when == "teardown":
            self._junit.mend_name(report)
        yield
        if ours and report.when != "call" and report.passed and not report.sections:
            # The terminal keeps every passed setup and teardown under "", and searches them all
            # for each failure. If it stops doing so, this finds nothing to drop.
            terminal = self._config.pluginmanager.get_plugin("terminalreporter")
            if terminal and (kept := terminal.stats.get("")) and kept[-1] is report:
                kept.pop()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        self._spare_the_collector()
        if self._worker is not None or session.exitstatus == pytest.ExitCode.USAGE_ERROR:
            return (yield)
        report = self._found.report
        if not self._config.option.collectonly:
            self._publish()
        yield  # syrupy sets the exit status here.
        if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            damaged = any(one.must_not_write for one in self._found.assessments.values())
            self._overlooked = [*self._fail_when_deselected()]
            # These fail the session even if their items were deselected.
            if report.errors or damaged or self._unsaved or self._overlooked:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
            elif report.shard and not any(run.traces for run in report.runs):
                session.exitstatus = pytest.ExitCode.OK  # There are more shards than tasks.

    def _fail_when_deselected(self) -> Iterator[str]:
        """The runs that fail whatever was selected. A shard or an id asks about only a part."""
        report = self._found.report
        owned = owned_runs(report)
        for run in () if self._config.option.collectonly else report.runs:
            if self._ids and f"traces::{run.name}" not in self._ids:
                continue
            assessment = self._found.assessments[run.name]
            tasks = assessment.tasks_failing_deselected & {result.task for result in run.results}
            if tasks or (assessment.fails_deselected and run.name in owned):
                yield run.name

    def _publish(self) -> None:
        report, settings = self._found.report, self._settings
        if self._junit:
            self._junit.add_headlines(report)
        again = read_runs(settings.traces, readers=settings.readers, unique=not settings.group_by)
        try:
            save_reports(report, *settings.report_paths, read_again=again)
        except InputError as error:
            self._unsaved = error
        self._config.hook.pytest_procedural_summary(config=self._config, report=report)

    # Outermost, so that the summary comes after the list of failures and is not scrolled away.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: "pytest.TerminalReporter", exitstatus: int
    ) -> Generator[None]:
        report, verbose = self._found.report, self._config.option.verbose > 0
        if self._worker is not None or exitstatus == pytest.ExitCode.USAGE_ERROR:
            return (yield)
        if self._config.option.collectonly:
            lines = [*map(error_line, report.errors)]
        else:
            width = shutil.get_terminal_size((100, 24)).columns
            lines = [*summary(report, width, verbose=verbose), *self._advice()]
        failed = [] if verbose else terminalreporter.stats.get("failed", [])
        ours = [r for r in failed if r.nodeid.startswith("traces::") and type(r.longrepr) is str]
        if folded := fold(ours, report, len(lines)):
            text = "Give pytest one's id to see it in full, or -v to see all."
            lines.append(SummaryLine(f"Only listed above: {plural(folded, 'failure')}. {text}"))
        yield
        if not self._config.option.collectonly:
            terminalreporter.section("procedural reliability")
        for text, level in lines:
            colour = {"red": level == "failure", "yellow": level == "warning"}
            terminalreporter.write_line(for_log(text), **colour)

    def _advice(self) -> Iterator[SummaryLine]:
        assessments, folder = self._found.assessments.values(), self._settings.gate.folder
        if self._unsaved:
            yield error_line(self._unsaved)
        if self._junit and (warning := self._junit.size_warning()):
            yield SummaryLine(f"warning: {warning}", "warning")
        if self._overlooked:
            names = first_few(self._overlooked, 10)
            fails = "fails its gate" if len(self._overlooked) == 1 else "fail their gates"
            yield error_line(f"{names} {fails}, although the item that says so did not run.")
        if lacking := sum(assessment.lacks_snapshot for assessment in assessments):
            yield SummaryLine("")
            yield SummaryLine(
                f"No snapshot for {plural(lacking, 'run')}, so no fire or unknown is accepted. "
                f"To accept today's, run with --snapshot-update and commit {folder}/."
            )
        due = [] if self._found.report.shard else [one for one in assessments if one.writes]
        stale = [a.path for a in due if not (a.path.is_file() and read_text(a.path) == a.text)]
        if stale:
            paths = first_few([*map(str, stale)], 10)
            text = f"warning: {paths} was not updated: its item did not run or pass."
            if len(stale) > 1:
                text = f"warning: {paths} were not updated: their items did not run or pass."
            yield SummaryLine(text, "warning")
