"""The report as a pull-request comment: what changed, what went wrong, and then the figures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from pytest_procedural._audit.results.causes import cause_of, causes, main_causes, unknown_groups
from pytest_procedural._audit.results.figures import headline_ks
from pytest_procedural._audit.results.ranking import (
    is_paired,
    new_fires,
    rank_contracts,
    rank_findings,
    rank_fires,
)
from pytest_procedural._audit.results.report import Headline, Report, RunReport, Share, TraceResult
from pytest_procedural._base.text import plural
from pytest_procedural._engine.fire import Fire
from pytest_procedural._reports.markdown_change import since_snapshot
from pytest_procedural._reports.markdown_parts import LINES, bullets, code, grid, more, prose
from pytest_procedural._reports.summary import by_severity, fate, figure, figures_beside
from pytest_procedural._reports.wording import (
    UNKNOWN_GROUPS,
    change_of,
    explained_by,
    particulars,
    percent,
    size_of,
    tools_of,
)

_RUNS = 20
_OF_A_CAUSE, _FOLDED = 2, 40
_COMMENT = 65_000  # GitHub takes 65,536 characters in a comment.


def render_markdown(report: Report) -> str:
    def findings(level: str) -> list[str]:
        found = (entry for entry in rank_findings(report) if entry[1].level == level)
        return [f"{code(run.name)}: {prose(finding.text)}" for run, finding in found]

    warnings = [
        *findings("warning"),
        *map(prose, report.warnings),
        *(f"{code(run.name)}: {prose(text)}" for run in report.runs for text in run.warnings),
    ]
    uncompared = [run for run in report.runs if not is_paired(run)]
    worst = [(run, fire) for run, fire in rank_fires(uncompared) if fire.counted][:LINES]
    blocks = [
        f"## Procedural: {verdict(report)}",
        *bullets("Errors", [*map(prose, report.errors)]),
        *_causes(report),
        *since_snapshot(report),
        *_new_fires(report),
        *bullets("Gate failures", findings("failure")),
        *_runs(report),
        *bullets("Worst fires", [_fire(report, run, fire) for run, fire in worst]),
        *_contracts(report),
        *bullets("Warnings", warnings),
        *bullets("Notes", findings("note")),
    ]
    sizes = accumulate(len(block.encode()) + 2 for block in blocks)
    if (fitting := sum(size <= _COMMENT for size in sizes)) < len(blocks):
        blocks[fitting:] = ["The rest is in the JSON and HTML reports."]
    return "\n\n".join(blocks) + "\n"


def is_gated(run: RunReport) -> bool:
    return bool(run.gate and run.gate.gate != "off")


def verdict(report: Report) -> str:
    """The report in a few words. They hold no text of the user's, and so need no escaping."""
    gates = [run.gate for run in report.runs if run.gate and is_gated(run)]
    failed = sum(not gate.passed for gate in gates)
    fires = sum(len(run.fires) for run in report.runs)
    traces = plural(sum(run.traces for run in report.runs), "trace")
    fired = sum(bool(result.violated) for run in report.runs for result in run.results)
    parts = [
        f"{plural(fires, 'fire')} in {fired} of {traces}" if fires else f"no fires in {traces}"
    ]
    if fires and any(map(is_paired, report.runs)):
        new = [fire for _, fire in new_fires(report.runs)]
        parts.append(f"{len(new)} new ({by_severity(new)})" if new else "none new")
    if unknown := sum(len(result.unaccepted) for run in report.runs for result in run.results):
        parts.append(f"{plural(unknown, 'unknown')} not accepted")
    if failed:
        parts.insert(0, f"the gate failed for {failed} of {plural(len(report.runs), 'run')}")
    elif gates and not report.errors:
        small = sum(gate.too_small for gate in gates)
        untested = f"{plural(small, 'run')} too small for the regression test, but no task is worse"
        parts.insert(0, untested if small else f"the {gates[0].gate} gate passed")
    if report.errors:
        parts.insert(0, plural(len(report.errors), "error"))
    return ", ".join(parts) + (" (shard {}/{})".format(*report.shard) if report.shard else "")


def _causes(report: Report) -> Iterator[str]:
    if every := causes(report.runs):
        main, rows = main_causes(every), []
        has_change = any(map(change_of, main))
        for cause in main:
            run, fire = cause.example
            name = prose(cause.name) if fire.lookup else code(cause.name)
            example = f"{_where(report, run, fire)}: {prose(particulars(report, fire), 140)}"
            labels = [f"{name} {prose(tools_of(cause))}".strip(), fire.severity, example]
            counts = [str(len(cause.fires)), percent(cause.share), str(cause.traces)]
            rows.append([*labels, *counts, *[change_of(cause)] * has_change])
        yield f"### {explained_by(main, every)}"
        head = [
            "Cause",
            "Severity",
            "Example",
            "Fires",
            "Share",
            "Traces",
            *["Change"] * has_change,
        ]
        yield from grid(head, rows, most=len(rows), labels=3)
    lines = []
    for group in unknown_groups(report.runs):
        run, result, id = group.verdicts[0]
        example = f"such as {code(id)} in {_where(report, run, result)}"
        lines.append(f"{size_of(group)}, {example}: {prose(f'{group.reason}. {group.remedy}')}")
    yield from bullets("Unknowns, by reason", lines, most=UNKNOWN_GROUPS)


def _new_fires(report: Report) -> Iterator[str]:
    """The worst few of each cause, and then the others, folded, for as long as they are few."""
    fires = new_fires(report.runs)
    met: Counter[str] = Counter()
    explained: list[str] = []
    others = []
    for run, fire in fires:
        met[cause := cause_of(fire)] += 1
        if len(explained) < LINES and (met[cause] <= _OF_A_CAUSE or len(fires) <= LINES):
            explained.append(_fire(report, run, fire, width=400))
        else:
            others.append((run, fire))
    yield from bullets("New fires", explained)
    if folded := others[:_FOLDED]:
        summary = f"{len(folded)} more: {by_severity(fire for _, fire in folded)}"
        lines = "\n".join(f"- {_fire(report, run, fire, width=0)}" for run, fire in folded)
        yield f"<details><summary>{summary}</summary>\n\n{lines}\n\n</details>"
    yield from more(len(others) - _FOLDED)


def _where(report: Report, run: RunReport, record: Fire | TraceResult) -> str:
    trace = code(f"{record.task}/{record.trial}")
    return f"{code(run.name)} {trace}" if len(report.runs) > 1 else trace


def _fire(report: Report, run: RunReport, fire: Fire, *, width: int = 200) -> str:
    """One line on a fire. `width` is the room for its explanation, which 0 leaves out."""
    where = _where(report, run, fire)
    facts = [f"**{fire.severity}** {code(fire.contract)} in {where}", f"message {fire.message}"]
    if fire.tool:
        facts.append(f"{code(fire.tool)} {fate(fire)}")
    if fire.id:
        facts.append(f"id {code(fire.id)}")
    if fire.reason:
        facts.append(prose(fire.reason, 100))
    return ", ".join(facts) + (f": {prose(fire.explanation, width)}" if width else "")


def _runs(report: Report) -> Iterator[str]:
    head = ["Run", "Traces", "k", "pass^k", "proc-clean^k", "joint^k", "Tax", "Blind spot"]
    shown = sorted(report.runs, key=lambda run: run.gate is None or run.gate.passed)[:_RUNS]
    rows = [row for run in shown for row in _rows(run)]
    if report.runs:
        yield "### Runs"
    yield from grid([*head, "Fires", "Cut off", "Unknown"], rows, most=len(rows))
    yield from more(len(report.runs) - _RUNS)
    if uncounted := sum(not fire.counted for run in report.runs for fire in run.fires):
        why = "" if report.severity == "minor" else f"below {report.severity}, "
        yield (
            f"In no figure and no gate: {plural(uncounted, 'fire')} {why}waived or only "
            "warned about."
        )
    if blocked := sum(run.blocked for run in report.runs):
        yield f"A guard blocked {plural(blocked, 'draft')}. What never ran is not a fire."
    if idle := sum(run.idle for run in report.runs):
        yield f"Not clean, even without a fire: {plural(idle, 'trace')} in which nothing was done."
    if excluded := sum(run.excluded for run in report.runs):
        yield f"Left out of every figure: {plural(excluded, 'trace')}."


def _rows(run: RunReport) -> Iterator[Sequence[str]]:
    ks = headline_ks(run)

    def figures(of: RunReport | Headline) -> list[str]:
        per_ks = of.pass_k, of.clean_k, of.joint_k, of.tax_k
        values = (" / ".join(figure(per_k.get(k), ".2f") for k in ks) for per_k in per_ks)
        return [" / ".join(map(str, ks)), *values, _share(of.blind_spot)]

    failed = run.gate and not run.gate.passed
    counts = map(str, (len(run.fires), run.cut_off, run.with_unknown))
    yield [
        code(run.name) + (" **failed**" if failed else ""),
        str(run.traces),
        *figures(run),
        *counts,
    ]
    for label, beside in figures_beside(run):
        yield [f"↳ {label}", "", *figures(beside), "", "", ""]


def _share(share: Share | None) -> str:
    return f"{share.count} of {share.of}" if share and share.of else "n/a"


def _contracts(report: Report) -> Iterator[str]:
    fired = [(id, total) for id, total in rank_contracts(report.runs) if total.fires]
    rows = [
        [
            code(id),
            total.severity,
            *map(str, (total.fires, total.went_through)),
            _share(Share(count=total.violated, of=total.triggered)),
            str(total.unknown),
        ]
        for id, total in fired
    ]
    if rows:
        yield "### Contracts that fire"
    head = ["Contract", "Severity", "Fires", "Went through", "Violated, of triggered", "Unknown"]
    yield from grid(head, rows, most=LINES, labels=2)
    rows = [[code(id), *map(str, (t.fires, t.waived, t.wrong))] for id, t in fired if t.waived]
    if rows:
        yield "### Waived fires"
    yield from grid(["Contract", "Fires", "Waived", "Marked wrong"], rows, most=LINES)
