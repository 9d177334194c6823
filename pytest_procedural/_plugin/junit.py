"""Additions to pytest's JUnit XML.

The public fixtures for this do not work under xdist, nor for items that are not functions, so
this uses the object behind them. Should that be renamed, the file loses these additions.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pytest

from pytest_procedural._audit.results.figures import headline_ks
from pytest_procedural._audit.results.report import Report

GITLAB_LIMIT = 30_000_000  # Bytes in one file.


class JUnit:
    def __init__(self, log: Any) -> None:
        self._log = log

    @classmethod
    def of(cls, config: pytest.Config) -> JUnit | None:
        plugins = config.pluginmanager.get_plugins()
        return next((cls(plugin) for plugin in plugins if type(plugin).__name__ == "LogXML"), None)

    def mend_name(self, report: pytest.TestReport) -> None:
        """Sets a case's name, since pytest takes all from an id's first bracket for parameters."""
        if "[" in report.nodeid:
            *path, name = filter(None, [self._log.prefix, *report.nodeid.split("::")])
            case = self._log.node_reporter(report)
            case.add_attribute("classname", ".".join(path))
            case.add_attribute("name", name)

    def size_warning(self) -> str | None:
        """A warning if the file is too large for GitLab. Call it once pytest has written it."""
        file = Path(self._log.logfile)
        if not file.is_file() or (size := file.stat().st_size) < GITLAB_LIMIT:
            return None
        return (
            f"{file.name} has {size / 1e6:.0f} MB, and GitLab reads no JUnit file of "
            f"{GITLAB_LIMIT / 1e6:.0f} MB or more. --procedural-items=trace makes it far smaller."
        )

    def add_headlines(self, report: Report) -> None:
        add = self._log.add_global_property
        add("procedural.runs", len(report.runs))
        for run in report.runs:
            add(f"{run.name}.traces", run.traces)
            add(f"{run.name}.fires", len(run.fires))
            figures = {"pass": run.pass_k, "proc-clean": run.clean_k, "joint": run.joint_k}
            for k in headline_ks(run):
                for name, per_k in figures.items():
                    add(f"{run.name}.{name}^{k}", "null" if per_k.get(k) is None else per_k[k])
