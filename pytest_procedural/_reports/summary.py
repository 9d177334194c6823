"""The reliability summary, as lines for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from textwrap import TextWrapper
from typing import NamedTuple

from pytest_procedural._audit.results.causes import causes, main_causes, unknown_groups
from pytest_procedural._audit.results.figures import headline_ks
from pytest_procedural._audit.results.ranking import (
    new_fires,
    rank_contracts,
    rank_findings,
    rank_fires,
)
from pytest_procedural._audit.results.report import (
    Counterfactual,
    Headline,
    Level,
    Report,
    RunReport,
    Share,
)
from pytest_procedural._base.text import clip, first_few, for_log, plural
from pytest_procedural._engine.fire import SEVERITIES, Fire
from pytest_procedural._reports.wording import (
    UNKNOWN_GROUPS,
    change_of,
    explained_by,
    gone_fires,
    particulars,
    percent,
    tools_of,
)

_FIGURES = ("pass^k", "proc-clean^k", "joint^k", "tax", "blind spot", "recall", "AUC")
_TOP = 5
_LISTED = 10
_RUNS = 20
_RUNS_IN_DETAIL = 3
_INDENT = 16


class SummaryLine(NamedTuple):
    text: str
    level: Level = "note"  #: A terminal chooses the line's colour by its level.


def summary_lines(report: Report, width: int = 100, *, verbose: bool = False) -> list[str]:
    return [for_log(line.text) for line in summary(report, width, verbose=verbose)]


def summary(report: Report, width: int, *, verbose: bool = False) -> Iterator[SummaryLine]:
    """The summary's lines. Unless `verbose`, their number does not grow with the report."""
    if report.shard:
        yield SummaryLine("Shard {}/{}: these figures cover its tasks alone.".format(*report.shard))
    yield from _causes(report, width, verbose=verbose)
    yield from map(SummaryLine, _table_of_runs(report, most=None if verbose else _RUNS))
    if verbose or len(report.runs) <= _RUNS_IN_DETAIL:
        for run in report.runs:
            yield from _in_detail(run, width, verbose=verbose)
    else:
        yield from _in_short(report, width)
    yield from _worst_fires(report, width)
    if (report.shard or report.runs) and (report.warnings or report.skipped or report.errors):
        yield SummaryLine("")
    warnings = [SummaryLine(f"warning: {text}", "warning") for text in report.warnings]
    yield from warnings if verbose else _some(warnings, "warning")
    if skipped := report.skipped:
        names = first_few(skipped, len(skipped) if verbose else _TOP)
        yield SummaryLine(f"skipped {plural(len(skipped), 'file')} without traces: {names}")
    errors = [*map(error_line, report.errors)]
    yield from errors if verbose else _some(errors, "error")


def _causes(report: Report, width: int, *, verbose: bool) -> Iterator[SummaryLine]:
    def example(run: RunReport, task: str, trial: int, text: str) -> SummaryLine:
        where = f"{run.name}::{task}/{trial}" if len(report.runs) > 1 else f"{task}/{trial}"
        room = max(width - _INDENT - len(where) - 7, 50)
        return SummaryLine(f"{'':<{_INDENT}}e.g. {where}: {clip(text, room)}")

    if every := causes(report.runs):
        main = every if verbose else main_causes(every)
        yield SummaryLine(explained_by(main, every))
        for cause in main:
            run, fire = cause.example
            facts = [fire.severity, plural(cause.traces, "trace"), change_of(cause)]
            text = f"{cause.name} {tools_of(cause)}".strip().replace("`", "")
            label = f"{len(cause.fires):>6} {percent(cause.share):>5}"
            yield from _wrapped(label, f"{text}: {', '.join(filter(None, facts))}", width)
            yield example(run, fire.task, fire.trial, particulars(report, fire))
        yield SummaryLine("")
    if groups := unknown_groups(report.runs):
        shown = groups if verbose else groups[:UNKNOWN_GROUPS]
        total = plural(sum(len(group.verdicts) for group in groups), "unknown")
        yield SummaryLine(f"{total}, for {plural(len(groups), 'reason')}")
        for group in shown:
            run, result, id = group.verdicts[0]
            failing = f" ({group.unaccepted} not accepted)" if group.unaccepted else ""
            text = f"{clip(group.reason, 200)}{failing}. {group.remedy}"
            yield from _wrapped(f"{len(group.verdicts):>6}", text, width)
            yield example(run, result.task, result.trial, id)
        yield from map(SummaryLine, [*_rest(len(groups) - len(shown), "reason"), ""])


def _some(lines: Sequence[SummaryLine], noun: str) -> Iterator[SummaryLine]:
    yield from lines[:_LISTED]
    yield from map(SummaryLine, _rest(len(lines) - _LISTED, noun))


def _rest(count: int, noun: str) -> list[str]:
    return [f"... and {plural(count, f'more {noun}')}; -v shows all."] if count > 0 else []


def _table_of_runs(report: Report, most: int | None) -> Iterator[str]:
    runs = report.runs
    if most and len(runs) > most:
        runs = sorted(runs, key=lambda run: run.gate is None or run.gate.passed)[:most]
    if runs:
        yield from table(
            [("run", "traces", "k", *_FIGURES), *(r for run in runs for r in _rows(run))]
        )
    yield from _rest(len(report.runs) - len(runs), "run")
    if idle := sum(run.idle for run in report.runs):
        yield f"Not clean, even without a fire: {plural(idle, 'trace')} in which nothing was done."
    if report.severity != "minor":
        yield f"Only fires that are at least {report.severity} count."


def _in_detail(run: RunReport, width: int, *, verbose: bool) -> Iterator[SummaryLine]:
    about = ", ".join(filter(None, [run.domain, run.model, "solo" if run.solo else None]))
    yield from map(SummaryLine, ["", f"{run.name} ({about})" if about else run.name])
    for label, text in _details(run, most=None if verbose else _TOP):
        yield from _wrapped(label, text, width)
    for warning in run.warnings:
        yield from _wrapped("warning", warning, width, "warning")
    findings = run.gate.findings if run.gate else []
    shown = findings if verbose else findings[:_TOP]
    for finding in shown:
        yield from _wrapped(f"gate {finding.level}", finding.text, width, finding.level)
    for text in _rest(len(findings) - len(shown), "finding"):
        yield from _wrapped("", text, width)


def _in_short(report: Report, width: int) -> Iterator[SummaryLine]:
    """What the gates and the readers have to say, over all runs."""
    findings = [(run.name, f.level, f.text) for run, f in rank_findings(report)]
    findings += [(run.name, "warning", text) for run in report.runs for text in run.warnings]
    yield SummaryLine("")
    for level, label, most in (("failure", "gate failure", _LISTED), ("warning", "warning", _TOP)):
        found = [finding for finding in findings if finding[1] == level]
        for name, shown_as, text in found[:most]:
            yield from _wrapped(label, f"{name}: {text}", width, shown_as)
        for text in _rest(len(found) - most, level):
            yield from _wrapped("", text, width)
    yield SummaryLine("  -v shows each run in detail.")


def _worst_fires(report: Report, width: int) -> Iterator[SummaryLine]:
    """The worst few fires, each with its rule. A rare one may be in none of the main causes."""
    title, fires = "worst new fires", [e for e in new_fires(report.runs) if e[1].counted]
    if not fires:
        title, fires = "worst fires", [e for e in rank_fires(report.runs) if e[1].counted]
    if not fires:
        return
    counts = by_severity([fire for _, fire in fires])
    yield from map(SummaryLine, ["", f"{title} (of {counts})"])
    for run, fire in fires[:_TOP]:
        facts = [f"{fire.contract} in {run.name}::{fire.task}/{fire.trial}"]
        facts.append(f"{fire.tool} {fate(fire)}" if fire.tool else f"message {fire.message}")
        accepted = " (accepted)" if fire.state == "accepted" else ""
        yield from _wrapped(fire.severity, f"{', '.join(facts)}{accepted}", width)
        yield from _wrapped("", report.contracts[fire.contract].says, width)


def by_severity(fires: Iterable[Fire]) -> str:
    """The fires counted by severity, such as "1 critical, 4 minor"."""
    counts = Counter(fire.severity for fire in fires)
    return ", ".join(f"{counts[level]} {level}" for level in SEVERITIES[::-1] if counts[level])


def fate(fire: Fire) -> str:
    """What became of the call at which the contract fired."""
    if fire.partly:
        return "may have run in part"
    return {False: "went through", True: "was refused", None: "got no answer"}[fire.refused]


def figures_beside(run: RunReport) -> list[tuple[str, Headline]]:
    """The other ways of counting that give this run other figures, each with its label."""
    others = {"without minor": run.without_minor, "with every fire": run.with_all}
    return [(label, figures) for label, figures in others.items() if figures]


def error_line(error: object) -> SummaryLine:
    return SummaryLine(f"error: {error}", "failure")


def _wrapped(label: str, text: str, width: int, level: Level = "note") -> Iterator[SummaryLine]:
    wrapper = TextWrapper(max(width, 60), break_long_words=False, break_on_hyphens=False)
    wrapper.initial_indent, wrapper.subsequent_indent = f"  {label}".ljust(_INDENT), " " * _INDENT
    for position, line in enumerate(wrapper.wrap(text)):
        yield SummaryLine(line, "note" if position else level)


def table(rows: list[tuple[str, ...]]) -> list[str]:
    """The first column is aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]


def figure(value: float | None, style: str = ".3f") -> str:
    return "n/a" if value is None else format(value, style)


def share(value: Share | None) -> str:
    return f"{value.count}/{value.of}" if value and value.of else "n/a"


def _rows(run: RunReport) -> Iterator[tuple[str, ...]]:
    def rows(of: RunReport | Headline, *cells: str) -> Iterator[tuple[str, ...]]:
        """`cells` are the two before the figures of the first row, and the two after."""
        for k in headline_ks(run):
            per_k = [figure(f.get(k)) for f in (of.pass_k, of.clean_k, of.joint_k, of.tax_k)]
            if k == 1:
                yield *cells[:2], "1", *per_k, share(of.blind_spot), *cells[2:]
            else:
                yield "", "", str(k), *per_k, "", "", ""

    yield from rows(run, run.name, str(run.traces), share(run.recall), figure(run.auc))
    for label, figures in figures_beside(run):
        yield from rows(figures, f"  {label}", "", "", "")


def _counted(counts: Mapping[str, int], most: int = 3) -> str:
    return ", ".join(f"{name} {count}" for name, count in islice(counts.items(), most))


def _details(run: RunReport, most: int | None) -> Iterator[tuple[str, str]]:
    """The labelled lines under a run's name, with at `most` so many of its contracts."""
    if run.gate and (change := run.gate.change):
        new = [fire for _, fire in new_fires([run])]
        text = plural(len(new), "new fire") + (f" ({by_severity(new)})" if new else "")
        text = f"{text}, {gone_fires(change)}" if change.paired else "of other tasks, so unpaired"
        against = f", against {change.baseline}" if change.baseline else ""
        yield "snapshot", f"{text}{against}"

    fired = [(id, total) for id, total in rank_contracts([run]) if total.fires]
    for position, (id, total) in enumerate(fired[:most]):
        traces = f"{total.violated} of {total.triggered} traces that triggered it"
        yield "" if position else "fires", f"{id}: {total.fires} in {traces} ({total.severity})"
    for text in _rest(len(fired) - len(fired[:most]), "contract"):
        yield "", text
    waived = [
        f"{id} {total.waived}" + (f" ({total.wrong} marked wrong)" if total.wrong else "")
        for id, total in fired
        if total.waived
    ]
    if waived:
        yield "waived", first_few(waived, most or len(waived))

    rates = (f"{name} {figure(rate, '.0%')}" for name, rate in run.categories.items())
    yield "categories", ", ".join(rates)

    contracts = run.contracts.values()
    never = f"{sum(not counts.triggered for counts in contracts)} never triggered"
    unknown = f"{sum(bool(counts.unknown) for counts in contracts)} sometimes unknown"
    yield "contracts", f"{len(contracts)} in force: {len(fired)} fired, {never}, {unknown}"

    verdicts = [
        f"{sum(getattr(counts, verdict) for counts in contracts)} {verdict.replace('_', ' ')}"
        for verdict in ("violated", "unknown", "passed", "not_triggered")
    ]
    yield "verdicts", ", ".join(verdicts)

    idle = f"{run.idle} in which the agent did nothing, " if run.idle else ""
    reasons = _counted(Counter(trace.reason for trace in run.left_out), _TOP)
    left_out = f"{run.excluded} left out ({reasons})" if reasons else f"{run.excluded} left out"
    yield "traces", f"{run.cut_off} cut off, {run.with_unknown} with an unknown, {idle}{left_out}"

    if run.counterfactual and run.counterfactual.stopped:
        yield "with a guard", _with_a_guard(run.counterfactual)
    if run.blocked:
        drafts = (draft for result in run.results for draft in result.blocked)
        rules = dict(Counter(id for draft in drafts for id in draft.contracts).most_common())
        yield "blocked live", f"{plural(run.blocked, 'attempt')} never ran: {_counted(rules)}"
    if imported := run.imported:
        scores = ", ".join(f"{name} {share(rate)}" for name, rate in imported.rates.items())
        yield "imported", f"the benchmark's own scores: {scores}; {_counted(imported.labels, 20)}"


def _with_a_guard(guard: Counterfactual) -> str:
    text = f"{plural(guard.stopped, 'trace')} would have been stopped"
    if guard.interrupted and guard.interrupted.of:
        text += f", among them {guard.interrupted.count} of the {guard.interrupted.of} successful"
    after = f"{plural(guard.calls_after, 'call')} ({plural(guard.writes_after, 'known write')})"
    text += f"; {after} came after the first block. Most blocked: {_counted(guard.contracts, 2)}"
    return f"{text}; tools: {_counted(guard.tools, 2)}" if guard.tools else text
