"""The report as a pull-request comment: what changed, what went wrong, and then the figures."""

from collections.abc import Iterator, Sequence

from pytest_procedural._audit.results.figures import headline_ks
from pytest_procedural._audit.results.ranking import (
    new_fires,
    rank_contracts,
    rank_findings,
    rank_fires,
)
from pytest_procedural._audit.results.report import Headline, Report, RunReport, Share
from pytest_procedural._base.text import plural
from pytest_procedural._engine.fire import Fire
from pytest_procedural._reports.markdown_change import since_snapshot
from pytest_procedural._reports.markdown_parts import LINES, bullets, code, grid, more, prose
from pytest_procedural._reports.summary import by_severity, fate, figure, figures_beside

_RUNS = 20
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
    head = [f"## Procedural: {verdict(report)}", *since_snapshot(report)]
    uncompared = [run for run in report.runs if not (run.gate and run.gate.change)]
    worst = [(run, fire) for run, fire in rank_fires(uncompared) if fire.counted][:LINES]
    tail = [
        *bullets("Gate failures", findings("failure")),
        *bullets("Errors", [*map(prose, report.errors)]),
        *_runs(report),
        *bullets("Worst fires", [_fire(report, run, fire, width=200) for run, fire in worst]),
        *_contracts(report),
        *bullets("Warnings", warnings),
        *bullets("Notes", findings("note")),
    ]
    room = _COMMENT - len("\n\n".join([*head, *tail]))
    return "\n\n".join([*head, *_new_fires(report, room), *tail]) + "\n"


def is_gated(run: RunReport) -> bool:
    return bool(run.gate and run.gate.gate != "off")


def verdict(report: Report) -> str:
    """The report in a few words. They hold no text of the user's, and so need no escaping."""
    gates = [run.gate for run in report.runs if run.gate and is_gated(run)]
    failed = sum(not gate.passed for gate in gates)
    fires = sum(len(run.fires) for run in report.runs)
    traces = plural(sum(run.traces for run in report.runs), "trace")
    parts = [f"{plural(fires, 'fire') if fires else 'no fires'} in {traces}"]
    if fires and any(run.gate and run.gate.change for run in report.runs):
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


def _new_fires(report: Report, room: int) -> Iterator[str]:
    """The new fires that fit in `room`. The least severe lose their explanations first."""
    if not (fires := new_fires(report.runs)):
        return
    lines: list[str] = []
    for run, fire in fires:
        line = f"- {_fire(report, run, fire, width=0)}"
        if len(lines) >= LINES and len(line) >= room:
            break
        room -= len(line) + 1
        lines.append(line)
        if len(lines) <= LINES:  # The worst are explained even if others then go unnamed.
            lines[-1] = f"- {_fire(report, run, fire, width=400)}"
            room -= len(lines[-1]) - len(line)
    for position, (run, fire) in enumerate(fires[LINES : len(lines)], LINES):
        line = f"- {_fire(report, run, fire, width=400)}"
        if (room := room - len(line) + len(lines[position])) < 0:
            break
        lines[position] = line
    yield "### New fires"
    yield "\n".join(lines[:LINES])
    if folded := lines[LINES:]:
        counts = by_severity([fire for _, fire in fires[LINES : len(lines)]])
        yield f"<details><summary>{len(folded)} more: {counts}</summary>"
        yield from ("\n".join(folded), "</details>")
    yield from more(len(fires) - len(lines))


def _fire(report: Report, run: RunReport, fire: Fire, *, width: int) -> str:
    """One line on a fire. `width` is the room for its explanation, which 0 leaves out."""
    trace = f"{fire.task}/{fire.trial}"
    where = f"{code(run.name)} {code(trace)}" if len(report.runs) > 1 else code(trace)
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
