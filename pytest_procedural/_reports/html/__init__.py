"""The report as one page that needs no network.

The templates draw the figures, so they show even where scripts are forbidden. The scripts add the
lists and the transcripts, from the JSON report that the page carries.
"""

from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import partial
from hashlib import sha256
from importlib.resources import files

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from pytest_procedural._audit.results.causes import causes, main_causes, unknown_groups
from pytest_procedural._audit.results.ranking import (
    is_paired,
    new_fires,
    rank_contracts,
    rank_fires,
)
from pytest_procedural._audit.results.report import Change, Report, RunReport
from pytest_procedural._audit.results.trends import Trend
from pytest_procedural._base.text import clip, plural
from pytest_procedural._reports.html.chart import chart
from pytest_procedural._reports.html.links import fire_link, link
from pytest_procedural._reports.html.notices import notices
from pytest_procedural._reports.html.transcripts import collect, pack
from pytest_procedural._reports.html.trend_chart import trend_chart
from pytest_procedural._reports.markdown import is_gated, verdict
from pytest_procedural._reports.trend import cells, changes
from pytest_procedural._reports.wording import (
    change_of,
    explained_by,
    particulars,
    percent,
    size_of,
    tools_of,
)
from pytest_procedural._traces.model import Run

_STYLES = ("colours", "base", "tables", "charts", "lists", "trace")
#: These become one module, in this order, so each may use the names that the others define.
_SCRIPTS = (
    *("elements", "address", "data", "tags"),
    *("filters", "menus", "lists"),
    *("quotes", "evidence", "calls", "waivers", "transcript", "trace"),
    *("sorting", "keyboard", "router"),
)


def render_html(report: Report, runs: Iterable[Run]) -> str:
    """`runs` are the judged traces, read again for their transcripts."""
    style = _joined(f"styles/{name}.css" for name in _STYLES)
    script = _joined(f"scripts/{name}.js" for name in _SCRIPTS)
    theme = _joined(["scripts/theme.js"])
    environment = _environment(
        *(chart, fire_link, link, is_gated, is_paired, new_fires, rank_contracts, rank_fires),
        *(causes, main_causes, unknown_groups, explained_by, change_of, tools_of, size_of),
        *(particulars, percent),
    )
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
        transcripts=(transcripts := collect(report, runs)),
        commands=pack(msgspec.json.encode(transcripts.commands)),
    )


def render_trend(trend: Trend) -> str:
    style = _joined(f"styles/{name}.css" for name in _STYLES)
    return (
        _environment(cells, trend_chart)
        .get_template("trend.html")
        .render(
            trend=trend,
            every=[*trend.figures, *trend.causes],
            changes=changes(trend),
            style=style,
            policy=f"default-src 'none'; style-src {_digest(style)}",
        )
    )


def _environment(*helpers: Callable[..., object]) -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update({helper.__name__: helper for helper in (clip, plural, *helpers)})
    return environment


def _changes(report: Report, runs: Iterable[RunReport]) -> list[tuple[RunReport, Change]]:
    """Each run that has a snapshot, with its change. A shard, being part of a run, shows none."""
    compared = [(run, run.gate.change) for run in runs if run.gate and run.gate.change]
    return [] if report.shard else compared


def _joined(paths: Iterable[str]) -> str:
    return "\n".join(files(__name__).joinpath(path).read_text("utf-8") for path in paths)


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
