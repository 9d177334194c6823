"""Finds the tools that no contract knows, as after one was renamed."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from pytest_procedural._base.text import clip
from pytest_procedural._engine.expressions.workspace import is_understood
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._traces.model import Message, Trace

_OF_TOOLS = {"commands", "files"}


def unknown_tools(traces: Iterable[tuple[Trace, Plan]]) -> set[str]:
    """The tools that the agent called, and that no pack of that trace declares or names."""
    called: dict[Plan, set[str]] = defaultdict(set)
    for trace, plan in traces:
        for message in trace.messages:
            if type(message) is Message and message.calls and message.by == "agent":
                called[plan].update(plan.toolbox.unwrap(call).tool for call in message.calls)
    unknown = (name for plan, names in called.items() for name in names if not _knows(plan, name))
    return {clip(name, 100) for name in unknown}


def _knows(plan: Plan, name: str) -> bool:
    """Whether the plan's packs know this tool. A pattern such as `get_*` counts, and `*` not."""
    called = plan.toolbox.identify(name)
    if is_understood(called.tool) and any(c.reads.fields & _OF_TOOLS for c in plan.router.rules):
        return True
    return called in plan.router.spellings or any(
        replace(pattern, tools=(tool,)).covers(pattern.by, called, groups=())
        for pattern in plan.router.patterns
        for tool in pattern.tools
        if tool != "*"
    )
