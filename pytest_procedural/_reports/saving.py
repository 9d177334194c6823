"""Writes the report files that were asked for, and reads the JSON one back."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from pytest_procedural._audit.gate.snapshot_text import is_snapshot
from pytest_procedural._audit.results.report import VERSION, Report
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import read_versioned, write_text
from pytest_procedural._reports.markdown import render_markdown
from pytest_procedural._traces.model import Run
from pytest_procedural._traces.readers.runs import read_runs


def save_reports(
    report: Report,
    json_path: Path | None,
    markdown_path: Path | None,
    html_path: Path | None,
    read_again: Iterable[object] = (),
) -> None:
    """`read_again` is a lazy `read_runs`, used only for the transcripts of the HTML report."""
    paths = [path for path in (json_path, markdown_path, html_path) if path]
    for position, path in enumerate(paths):
        if any(path.resolve() == other.resolve() for other in paths[:position]):
            raise InputError(path, "two reports cannot be written to one file.")
        refuse_overwriting(path)
    if json_path:
        write_text(json_path, report.model_dump_json() + "\n")
    if markdown_path:
        write_text(markdown_path, render_markdown(report))
    if html_path:
        from pytest_procedural._reports.html import render_html

        write_text(html_path, render_html(report, (r for r in read_again if isinstance(r, Run))))


def refuse_overwriting(path: Path) -> None:
    if path.is_file() and (is_snapshot(path) or _holds_traces(path)):
        raise InputError(path, "a report would overwrite traces or a snapshot here.")


def _holds_traces(path: Path) -> bool:
    return any(isinstance(found, Run) for found in read_runs([path]))


def load_report(path: Path) -> Report:
    data = read_versioned(path, "report", VERSION)
    if "version" not in data or "runs" not in data:
        raise InputError(path, "not a JSON report of pytest-procedural.")
    try:
        report = Report.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        position = ".".join(map(str, first["loc"]))
        raise InputError(path, f"the report is damaged at {position}: {first['msg']}.") from None
    for run in report.runs:
        named = {*run.contracts, *(fire.contract for fire in run.fires)}
        named.update(id for result in run.results for id in result.violated)
        if missing := sorted(named - report.contracts.keys()):
            raise InputError(path, f"the report is damaged: `{missing[0]}` is not described.")
    return report
