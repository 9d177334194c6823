"""The report as one page that needs no network.

The templates draw the figures, so they show even where scripts are forbidden. The scripts add the
lists and the transcripts, from the JSON report that the page carries.
"""

from base64 import b64encode
from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from pytest_procedural._audit.results.ranking import new_fires, rank_contracts, rank_fires
from pytest_procedural._audit.results.report import Change, Report, RunReport
from pytest_procedural._base.text import plural
from pytest_procedural._reports.html.chart import chart
from pytest_procedural._reports.html.links import fire_link, link
from pytest_procedural._reports.html.notices import notices
from pytest_procedural._reports.html.transcripts import collect, pack
from pytest_procedural._reports.markdown import is_gated, verdict
from pytest_procedural._traces.model import Run

_STYLES = ("colours", "base", "tables", "charts", "lists", "trace")
#: These become one module, in this order, so each may use the names that the others define.
_SCRIPTS = (
    *("elements", "address", "data", "tags"),
    *("filters", "menus", "lists"),
    *("quotes", "evidence", "transcript", "trace"),
    *("sorting", "keyboard", "router"),
)


def render_html(report: Report, runs: Iterable[Run]) -> str:
    """`runs` are the judged traces, read again for their transcripts."""
    style = _joined(f"styles/{name}.css" for name in _STYLES)
    script = _joined(f"scripts/{name}.js" for name in _SCRIPTS)
    theme = _joined(["scripts/theme.js"])
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    helpers = (chart, fire_link, link, is_gated, plural, new_fires, rank_contracts, rank_fires)
    environment.globals.update({helper.__name__: helper for helper in helpers})
    environment.globals.update(
        report=report, changes=partial(_changes, report), notices=partial(notices, report.contracts)
    )
    allowed = f"style-src {_digest(style)}; script-src {_digest(theme)} {_digest(script)}"
    return environment.get_template("page.html").render(
        verdict=verdict(report),
        style=style,
        theme=theme,
        script=script,
        policy=f"default-src 'none'; {allowed}",
        data=pack(report.model_dump_json().encode()),
        transcripts=collect(report, runs),
    )


def _changes(report: Report, runs: Iterable[RunReport]) -> list[tuple[RunReport, Change]]:
    """Each run that has a snapshot, with its change. A shard, being part of a run, shows none."""
    compared = [(run, run.gate.change) for run in runs if run.gate and run.gate.change]
    return [] if report.shard else compared


def _joined(paths: Iterable[str]) -> str:
    return "\n".join(files(__name__).joinpath(path).read_text("utf-8") for path in paths)


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
