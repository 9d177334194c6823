"""Copies of a real trace, each broken at something that one contract reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

from msgspec.structs import replace

from pytest_procedural._authoring.catalog import CallAndResult, ToolCatalog, calls_with_results
from pytest_procedural._authoring.inference import nodes_within
from pytest_procedural._authoring.variations import FieldKey, fields_in, other_values, with_field
from pytest_procedural._base.json_data import dumps, loads
from pytest_procedural._engine.expressions.values import preview
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.model import Call, Item, Message, Result, Trace

#: A call or an item of a trace, and what is to stand in its place.
Edit = tuple[Call | Item, Sequence[Any]]
_MOST_FIELDS = 40
_MOST_COMBINED = 12
_MOST_REPEATS = 100


class Mutant(NamedTuple):
    how: str  #: It completes "It fires ...".
    trace: Trace


def edited(trace: Trace, edits: Iterable[Edit]) -> Trace:
    """A message that is left with neither words nor calls is dropped."""
    new = {id(old): others for old, others in edits}
    items: list[Item] = []
    for item in (one for old in trace.messages for one in new.get(id(old), [old])):
        if isinstance(item, Message) and any(id(call) in new for call in item.calls):
            calls = tuple(one for old in item.calls for one in new.get(id(old), [old]))
            items += [replace(item, calls=calls)] if calls or item.text else []
        else:
            items.append(item)
    return replace(trace, messages=tuple(items))


def covers(plan: Plan, patterns: Iterable[Pattern], step: CallAndResult) -> bool:
    """Whether the step is a use of one of these events' tools, whatever their conditions."""
    tool = plan.toolbox.identify(plan.toolbox.unwrap(step.call).tool)
    return any(
        pattern.kind in ("call", "result", "error")
        and pattern.covers(step.by, tool, plan.router.groups(tool))
        for pattern in patterns
    )


class _NewValue(NamedTuple):
    """A new value for one field, in all the arguments or all the results of one tool."""

    tool: str
    in_result: bool
    field: FieldKey
    value: Any

    def __str__(self) -> str:
        place = "the answer of" if self.in_result else "the call to"
        field = f"`{self.field}` in " if isinstance(self.field, str) and self.field else ""
        # The new keys of a record are values from the trace, and keys are never masked.
        has_keys = isinstance(self.value, dict) and self.value
        now = "has more keys" if has_keys else f"is {preview(self.value, 40)}"
        return f"{field}{place} `{self.tool}` {now}"


class Mutator:
    def __init__(self, contract: Contract, trace: Trace, plan: Plan, catalog: ToolCatalog) -> None:
        self._contract, self._trace, self._catalog = contract, trace, catalog
        self._heard = [*contract.form.patterns, *contract.sources]
        steps = calls_with_results(trace)
        self._triggers = [step for step in steps if covers(plan, contract.when, step)]
        self._evidence = [step for step in steps if covers(plan, self._heard, step)]
        nodes = nodes_within(contract.nodes)
        constants = [node.value for node in nodes if node.operation == "constant"]
        self._constants = [value for _, value in fields_in(constants)]

    def __iter__(self) -> Iterator[Mutant]:
        """The changes of one value come first, since they prove most."""
        changes = [*filter(None, self._changes())]
        records = [field for field in changes if isinstance(field[0].value, dict)]
        changes = [field for field in changes if field not in records]
        yield from (self._changed(change) for field in changes for change in field[:2])
        yield from self._dropped()
        yield from self._reworded()
        yield from self._added()
        yield from (self._changed(change) for field in changes for change in field[2:])
        yield from (self._changed(change) for field in records for change in field)
        # A rule with alternatives is broken only where all of them are.
        for count in (2, 3):
            for fields in combinations(changes[:_MOST_COMBINED], count):
                yield from (self._changed(*some) for some in product(*(f[:3] for f in fields)))

    def _changes(self) -> Iterator[list[_NewValue]]:
        found: dict[tuple[str, bool, FieldKey], Any] = {}
        for step in (*self._triggers, *self._evidence):
            shown = read_answer(step.result.text).value if step.result else None
            is_read = step in self._evidence or any(p.kind != "call" for p in self._contract.when)
            for in_result, data in [(True, shown)] * is_read + [(False, step.call.args)]:
                for field, value in fields_in(data):
                    found[step.call.tool, in_result, field] = value
        named = [key for key in found if not isinstance(key[2], str) or key[2] in self._names]
        # Where a rule says that two values differ, one has to become the other.
        hints = [*self._constants, *(found[key] for key in named)]
        # What the tools showed comes first. To change a key only makes it seem never looked up.
        for key in sorted(named or found, key=lambda key: not key[1])[:_MOST_FIELDS]:
            yield [_NewValue(*key, value) for value in other_values(found[key], hints)]

    @property
    def _names(self) -> set[str]:
        return {"", *(constant for constant in self._constants if isinstance(constant, str))}

    def _changed(self, *changes: _NewValue) -> Mutant:
        edits: list[Edit] = []
        for step in (*self._triggers, *self._evidence):
            own = [change for change in changes if change.tool == step.call.tool]
            if of_args := [change for change in own if not change.in_result]:
                edits.append(
                    (step.call, [replace(step.call, args=_apply(of_args, step.call.args))])
                )
            if step.result and (of_result := [change for change in own if change.in_result]):
                answer = read_answer(step.result.text)
                data = _apply(of_result, answer.value)
                # A pack may test the text, so it keeps the notation that the tool used.
                write = str if loads(answer.text) is answer.text else dumps
                edits.append((step.result, [replace(step.result, text=write(data))]))
        return Mutant(f"if {' and '.join(map(str, changes))}", edited(self._trace, edits))

    def _dropped(self) -> Iterator[Mutant]:
        by_tool = defaultdict(list)
        for step in self._evidence:
            by_tool[f"`{step.call.tool}`"].append(step)
        if others := [step for step in self._evidence if step not in self._triggers]:
            by_tool.setdefault("any look-up" if len(by_tool) > 1 else next(iter(by_tool)), others)
        for what, steps in by_tool.items():
            edits: list[Edit] = [
                (part, []) for step in steps for part in (step.call, step.result) if part
            ]
            yield Mutant(f"without {what}", edited(self._trace, edits))

    def _reworded(self) -> Iterator[Mutant]:
        patterns = [*self._contract.when, *self._heard]
        parties = {pattern.by for pattern in patterns if pattern.kind == "message"}
        parties |= {"agent"} if "text" in self._contract.reads.fields else set()
        texts = ["", "Hm.", *sorted(self._names - {""})[:_MOST_COMBINED]]
        for by, text in product(("user", "agent"), texts):
            if parties & {by, "anyone"}:
                said = [m for m in self._trace.messages if isinstance(m, Message) and m.by == by]
                edits = [(message, [replace(message, text=text)]) for message in said]
                what = f"only {preview(text, 40)}" if text else "nothing"
                yield Mutant(f"if the {by} says {what}", edited(self._trace, edits))

    def _added(self) -> Iterator[Mutant]:
        trace, numbers = self._trace, [n for n in self._constants if type(n) is int]
        times = min(max(self._contract.spec.at_most or 1, *numbers, 1), _MOST_REPEATS)
        for step in self._triggers[-1:]:
            call = step.call
            yield Mutant(
                f"if `{call.tool}` is repeated", self._before(step, _exchange(step) * times)
            )
            late = replace(trace, messages=(*trace.messages, *_exchange(step)))
            yield Mutant(f"if `{call.tool}` is called again at the end", late)
            for how, calls in [
                ("shares its message with another call", [call, call]),
                ("is a tool that does not exist", [replace(call, tool="no_such_tool")]),
            ]:
                yield Mutant(f"if `{call.tool}` {how}", edited(trace, [(call, calls)]))
            for other in self._samples(step):
                how = f"if `{other.call.tool}` comes before `{call.tool}`"
                yield Mutant(how, self._before(step, _exchange(other) * times))

    def _samples(self, trigger: CallAndResult) -> Iterator[CallAndResult]:
        """A real use of each tool that the contract listens to, about the trigger's subject."""
        for pattern in (p for p in self._heard if p.kind in ("call", "result", "error")):
            for tool in self._catalog.covered(pattern):
                uses = (
                    u
                    for u in tool.uses
                    if u.result and u.result.failed == (pattern.kind == "error")
                )
                if use := next(uses, None):
                    own, args = use.call.args, trigger.call.args
                    if isinstance(own, dict) and isinstance(args, dict):
                        own = {name: args.get(name, value) for name, value in own.items()}
                    yield use._replace(call=replace(use.call, args=own), message=trigger.message)

    def _before(self, step: CallAndResult, items: list[Item]) -> Trace:
        said = (m for m in self._trace.messages if isinstance(m, Message))
        message = next(m for m in said if any(call is step.call for call in m.calls))
        return edited(self._trace, [(message, [*items, message])])


def _exchange(step: CallAndResult) -> list[Item]:
    answer: list[Result] = [replace(step.result, index=step.message)] if step.result else []
    return [Message(step.message, step.by, calls=(step.call,)), *answer]


def _apply(changes: Iterable[_NewValue], data: Any) -> Any:
    for change in changes:
        data = with_field(data, change.field, change.value)
    return data
