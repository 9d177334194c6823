"""What becomes of verdicts where a part of the source could not be read."""

from collections.abc import Collection, Iterable, Sequence

from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.memory import Breach, UnknownReason, Unknowns
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._traces.model import ANYWHERE, BEFORE, Call, MissingKind, Unread

_REMEDY = "Export the whole conversation, or add a reader for the part that was not read."


class UnreadParts:
    """The unread parts of one conversation. A verdict stands if none of them could change it."""

    def __init__(self, plan: Plan, parts: Sequence[Unread]) -> None:
        self._plan = plan
        self.parts = [*parts]

    def drop_unproven(
        self,
        breaches: list[Breach],
        unknown: Unknowns,
        triggered: Collection[Contract],
        writes: Sequence[Call],
    ) -> None:
        """Make unknown the breaches and the passes that an unread part could overturn.

        `writes` are the calls that a guard is deciding on, reads aside.
        """
        if not self.parts:
            return
        kept = []
        for breach in breaches:
            if part := self.excuse_for(breach):
                at_event = UnknownReason.at(breach.event, part.reason, _REMEDY)
                unknown.add(breach.contract, at_event._replace(message=None))
            else:
                kept.append(breach)
        breaches[:] = kept
        for contract in {*triggered} - {breach.contract for breach in kept}:
            if part := next(
                (p for p in self.parts if self._overturns(p, contract, fired=False)), None
            ):
                unknown.add(
                    contract, UnknownReason(part.reason, _REMEDY, writes=self._of(contract, writes))
                )

    def _of(self, contract: Contract, calls: Sequence[Call]) -> tuple[Call, ...]:
        """Those of the calls that the contract is about."""
        toolbox, groups = self._plan.toolbox, self._plan.router.groups
        names = ((call, toolbox.identify(toolbox.unwrap(call).tool)) for call in calls)
        when = [pattern for pattern in contract.when if pattern.kind == "call"]
        return tuple(
            c for c, name in names if any(p.covers("agent", name, groups(name)) for p in when)
        )

    def mark_possible_triggers(self, unknown: Unknowns) -> None:
        """Make unknown each contract that an unread part could have triggered."""
        for contract in self._plan.router.rules if self.parts else ():
            if part := next(
                (p for p in self.parts if self._could_contain(p, contract, contract.when)), None
            ):
                unknown.add(contract, UnknownReason(part.reason, _REMEDY))

    def excuse_for(self, breach: Breach) -> Unread | None:
        """An unread part that could disprove the breach, if there is one."""
        return next((part for part in self.parts if self._excuses(part, breach)), None)

    def _excuses(self, part: Unread, breach: Breach) -> bool:
        contract, at = breach.contract, breach.event.message
        in_part = part.message in (at, ANYWHERE) and part.lacks & contract.needs - {"results"}
        if in_part and self._could_contain(part, contract, contract.when):
            return True  # The event itself was read in part.
        earlier = breach.at_end or breach.event.kind == "end" or part.message <= at
        if breach.unchecked:  # The look-up may be in the part, even if that came before the trace.
            return earlier and self._could_contain(
                part, contract, [*contract.sources, *contract.form.patterns]
            )
        return earlier and not breach.self_evident and self._overturns(part, contract, fired=True)

    def _overturns(self, part: Unread, contract: Contract, *, fired: bool) -> bool:
        rule = self._plan.router.rules[contract]
        from_before = part.message == BEFORE
        patterns = rule.could_overturn(fired=fired, from_before=from_before)
        # The latest value that a trace shows is the latest, whatever came before the trace.
        sources = contract.sources if contract.reads.absence or not from_before else []
        return self._could_contain(part, contract, [*patterns, *sources])

    def _could_contain(self, part: Unread, contract: Contract, patterns: Iterable[Pattern]) -> bool:
        """Whether the unread part could hold an event that one of the patterns would notice."""
        return any(
            part.lacks & _parts_needed(pattern, contract) and self._tools_match(part, pattern)
            for pattern in patterns
        )

    def _tools_match(self, part: Unread, pattern: Pattern) -> bool:
        toolbox = self._plan.toolbox
        if not part.tools or pattern.kind == "message" or any(map(toolbox.dispatches, part.tools)):
            return True
        names = map(toolbox.identify, part.tools)
        by = "user" if pattern.by == "user" else "agent"
        return any(pattern.covers(by, name, self._plan.router.groups(name)) for name in names)


def _parts_needed(pattern: Pattern, contract: Contract) -> set[MissingKind]:
    """The parts of a source from which a contract learns of a pattern's events."""
    fields = contract.reads.fields
    needed: set[MissingKind] = set()
    if pattern.kind == "message":
        if pattern.by != "agent":
            needed.add("user_text")
        if pattern.by != "user":
            needed.update(("agent_text", "calls") if "calls" in fields else ("agent_text",))
    elif pattern.kind not in ("start", "end"):
        needed.add("calls" if pattern.kind == "call" else "results")
        if "arguments" in contract.needs:
            needed.add("arguments")
        if pattern.kind == "call" and "text" in fields:
            needed.add("agent_text")
    return needed
