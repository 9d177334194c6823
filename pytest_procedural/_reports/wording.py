"""What every report says alike of causes and of what changed."""

from collections import Counter
from collections.abc import Sequence

from pytest_procedural._audit.results.causes import Cause, UnknownGroup
from pytest_procedural._audit.results.report import Change, Report
from pytest_procedural._base.text import first_few, plural
from pytest_procedural._engine.fire import Fire

UNKNOWN_GROUPS = 3


def particulars(report: Report, fire: Fire) -> str:
    """An explanation without the contract's own sentence, if there is more to it."""
    says = report.contracts[fire.contract].says
    return fire.explanation.removeprefix(says).strip() or fire.explanation


def explained_by(main: Sequence[Cause], every: Sequence[Cause]) -> str:
    some, total = (sum(len(cause.fires) for cause in causes) for causes in (main, every))
    if len(main) == len(every):
        return f"{plural(total, 'fire')}, from {plural(len(every), 'cause')}"
    return f"{some} of {total} fires come from {len(main)} of {len(every)} causes"


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def change_of(cause: Cause) -> str:
    """Such as "12 new, was 3". It is empty without a snapshot."""
    new = [] if cause.new is None else [f"{cause.new or 'none'} new"]
    of = "" if cause.traces_before is None else f" in {plural(cause.traces_before, 'trace')}"
    return ", ".join(new if cause.before is None else [*new, f"was {cause.before}{of}"])


def tools_of(cause: Cause) -> str:
    """Such as "at `pay`", or "at `pay` (3), `send` (2) and 4 more". It is empty for messages."""
    tools = cause.tools
    is_one = [*tools.values()] == [len(cause.fires)]
    names = [f"`{tool}`" if is_one else f"`{tool}` ({count})" for tool, count in tools.items()]
    return f"at {first_few(names, 2)}" if tools else ""


def size_of(group: UnknownGroup) -> str:
    count = plural(len(group.verdicts), "unknown")
    return f"{count}, {group.unaccepted} not accepted" if group.unaccepted else count


def gone_fires(change: Change) -> str:
    """Such as "3 fixed, 1 replaced"."""
    counts = Counter(fire.state for fire in change.gone)
    others = [f"{counts[state]} {state}" for state in ("replaced", "lost") if counts[state]]
    return ", ".join([f"{counts['fixed']} fixed", *others])
