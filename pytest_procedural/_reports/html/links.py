"""The addresses of the page's views. `scripts/address.js` reads them."""

from urllib.parse import urlencode

from pytest_procedural._audit.results.report import RunReport
from pytest_procedural._engine.fire import Fire


def link(view: str, *runs: RunReport | None, **filters: object) -> str:
    """A filter whose value is a list passes any of the values in it."""
    fields = {"view": view, "run": [run.name for run in runs if run], **filters}
    return "#" + urlencode(fields, doseq=True)


def fire_link(run: RunReport, fire: Fire, listed_in: str) -> str:
    """`listed_in` is the link of the list that Previous and Next walk through."""
    place = {"task": fire.task, "trial": fire.trial, "fire": fire.id or ""}
    return link("trace", run, **place, **{"from": listed_in.removeprefix("#")})
