"""The exit status that a report gives a command."""

from pytest_procedural._audit.results.report import Report, RunReport
from pytest_procedural._engine.fire import SEVERITIES


def exit_status(report: Report) -> int:
    """2 for bad input. 1 if a gate failed, or a run that no gate rules has a severe enough fire."""
    counting = SEVERITIES[SEVERITIES.index(report.severity) :]

    def fails(run: RunReport) -> bool:
        if run.gate and run.gate.enforced:
            return not run.gate.passed
        return any(fire.severity in counting for fire in run.fires)

    return 2 if report.errors else int(any(map(fails, report.runs)))
