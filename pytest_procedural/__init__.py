"""Test the procedure an LLM agent followed, in recorded traces and live."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_procedural._audit.judging.runs import check
    from pytest_procedural._audit.results.report import Report
    from pytest_procedural._base.errors import InputError
    from pytest_procedural._engine.fire import Fire
    from pytest_procedural._engine.packs.selection import Contracts, load_contracts
    from pytest_procedural._engine.speech.acts import Act
    from pytest_procedural._live.guard.decision import Blocked, Decision
    from pytest_procedural._live.guard.guard import Guard
    from pytest_procedural._live.guard.guards import Guards
    from pytest_procedural._live.guard.permit import Permit
    from pytest_procedural._traces.readers.runs import load_traces

__all__ = [
    "Act",
    "Blocked",
    "Contracts",
    "Decision",
    "Fire",
    "Guard",
    "Guards",
    "InputError",
    "Permit",
    "Report",
    "check",
    "load_contracts",
    "load_traces",
]

# pytest imports this package on every run, so each name is loaded only when it is asked for.
_HOMES = {
    "Act": "_engine.speech.acts",
    "Blocked": "_live.guard.decision",
    "Contracts": "_engine.packs.selection",
    "Decision": "_live.guard.decision",
    "Fire": "_engine.fire",
    "Guard": "_live.guard.guard",
    "Guards": "_live.guard.guards",
    "InputError": "_base.errors",
    "Permit": "_live.guard.permit",
    "Report": "_audit.results.report",
    "check": "_audit.judging.runs",
    "load_contracts": "_engine.packs.selection",
    "load_traces": "_traces.readers.runs",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pytest_procedural._base.collector import without_collector

    with without_collector():
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
