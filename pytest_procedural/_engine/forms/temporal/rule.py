"""Temporal contracts: one run of the formula's automaton per key."""

from collections.abc import Hashable, Iterator
from functools import partial

from msgspec.structs import replace

from pytest_procedural._engine.expressions.values import MissingArgument, Unknown, preview, thaw
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.forms.temporal.automaton import (
    BROKEN,
    MET,
    UNDECIDED,
    Automaton,
    Residue,
    Truths,
    at_end,
)
from pytest_procedural._engine.forms.temporal.form import Temporal
from pytest_procedural._engine.forms.temporal.states import (
    KeySignature,
    KeyState,
    KeyStates,
    Obligation,
    States,
)
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.elapsed import is_within, time_between
from pytest_procedural._engine.monitor.late_lookups import is_batched
from pytest_procedural._engine.monitor.memory import (
    MISSING,
    Breach,
    Handler,
    Lookup,
    Memory,
    RuleEvent,
)
from pytest_procedural._engine.monitor.rule import (
    MAYBE,
    NO,
    NO_MATCH,
    YES,
    Match,
    PatternFilter,
    StatefulRule,
    match,
    unfinished,
)

#: Per form, which of `Temporal.events` can make the contract hold by not happening.
_FORBIDDEN = {
    "never_after": slice(0, 1), "preceded_by": slice(1, 2), "eventually": slice(1, 2),
    "next": slice(0), "formula": slice(None),
}  # fmt: skip


class TemporalRule(StatefulRule[KeyStates]):
    def __init__(self, contract: Contract) -> None:
        super().__init__(contract)
        assert isinstance(contract.form, Temporal)
        self._form = form = contract.form
        self._automaton = Automaton(form.formulas, form.root)
        self._initial = KeyState(self._automaton.initial, (None,) * len(form.events))
        self._names = [" or ".join(map(str, event)) for event in form.events]
        self._forbidden = _FORBIDDEN[form.key]
        self._awaits_end = form.key == "formula" and any(p.kind == "end" for p in form.patterns)
        self._future_only = not self._automaton.has_past
        at_answers = any(pattern.kind in ("result", "error") for pattern in contract.when)
        self._may_look_late = form.key == "preceded_by" and at_answers
        #: The calls whose results `never_after` names, and whatever answers them.
        self._stages = [
            pattern.whatever_the_answer(kind)
            for pattern in (form.events[0] if form.key == "never_after" else ())
            for kind in ("call", "result", "error")
            if pattern.kind == "result"
        ]

    def new_state(self, memory: Memory) -> KeyStates:
        return KeyStates(memory)

    def handler(self, covering: PatternFilter) -> Handler | None:
        when = covering(self.contract.when)
        named = [covering(event) for event in self._form.events]
        handle = partial(self._handle, when, named) if when or any(named) else None
        if stages := covering(self._stages):
            return partial(self._track_running, stages, handle)
        return handle

    def _track_running(self, stages: list[Pattern], then: Handler | None, event: RuleEvent) -> None:
        memory = event.memory
        if memory.is_guarded and event.request:
            memory.put(self.state(memory).running, event.request, MISSING)
        if then:
            then(event)
        if not memory.is_guarded or event.request or event.approval == "rejected":
            return
        keys = [found.key for stage in stages if (found := match([stage], event)).truth]
        if keys and memory.toolbox.effect(event) != "read":
            memory.put(self.state(memory).running, event, keys)

    def _still_running(self, key: Hashable, event: RuleEvent) -> Unknown | None:
        """Why a call that `never_after` does not forbid yet may be forbidden when it runs."""
        for call, keys in self.state(event.memory).running.items() if event.kind == "call" else ():
            if call is not event and (key is None or key in keys or None in keys):
                reason = f"`{call.tool}` in message {call.message} has no answer yet, and may work"
                return Unknown.because(reason, "Wait for its answer.")
        return None

    def could_overturn(self, *, fired: bool, from_before: bool) -> list[Pattern]:
        form = self._form
        if form.key not in ("preceded_by", "never_after"):
            return [] if from_before and not self._automaton.has_past else form.patterns
        wanted, until = form.events
        if fired == (form.key == "preceded_by"):
            return wanted  # The verdict rests on there having been none.
        return [] if from_before else until

    def _handle(self, when: list[Pattern], named: list[list[Pattern]], event: RuleEvent) -> None:
        memory = event.memory
        trigger = self.trigger(when, event) if when else NO_MATCH
        if self._future_only and not trigger.truth and not self._owes(memory):
            return
        states = self.state(memory).by_key
        found = [match(patterns, event) if patterns else NO_MATCH for patterns in named]
        # An amount sent as text must not slip past `if: args.amount > 100`.
        for missed in found[self._forbidden] if not trigger.cause else ():
            if missed.cause and not missed.truth and not isinstance(missed.cause, MissingArgument):
                self.blame(event, missed.cause)
                break
        if not (keys := {m.key: None for m in (trigger, *found) if m.truth}):
            return
        shared = states.get(None, self._initial)
        if self.contract.spec.per:
            self._handle_by_key(keys, shared, event, trigger, found)
        else:
            self._store(memory, states, None, self._step(shared, None, event, trigger, found))

    def _owes(self, memory: Memory) -> bool:
        """Most rules about the future are never triggered, and are spared a state."""
        return self in memory.state and bool(self.state(memory).by_key)

    def _store(self, memory: Memory, states: States, key: Hashable, state: KeyState) -> None:
        if self._is_idle(states, owes=bool(state.obligations), shared=key is None):
            memory.discard(states, key)
        else:
            memory.put(states, key, state)

    def _handle_by_key(
        self,
        keys: dict[Hashable, None],
        shared: KeyState,
        event: RuleEvent,
        trigger: Match,
        found: list[Match],
    ) -> None:
        """Step the keys that the event names, and with the key None all the others too."""
        memory = event.memory
        groups = self.state(memory)
        states, earlier = groups.by_key, len(memory.breaches)

        def step(key: Hashable) -> None:
            state = self._step(states.get(key, shared), key, event, trigger, found)
            self._store(memory, states, key, state)

        if for_all := None in keys:
            del keys[None]
            groups.detach(None)
            step(None)
        for key in keys:
            groups.detach(key)
            step(key)
        if for_all:
            truths = _truths(found, None)
            for_groups = trigger if trigger.key is None else NO_MATCH
            for key in groups.step_groups(partial(self._step_group, states, truths, for_groups)):
                if key not in keys:
                    step(key)
            unknowns = (m for m in (trigger, *found) if m.truth == MAYBE and m.key is None)
            matched = (number for number, truth in enumerate(truths) if truth == YES)
            groups.record_shared_event(
                event, matched, why_unknown=next((m.cause for m in unknowns), None)
            )
            groups.regroup()
        # Keys that fire in the same words make one fire.
        memory.breaches[earlier:] = {b.detail: b for b in memory.breaches[earlier:]}.values()

    def _is_idle(self, states: States, *, owes: bool, shared: bool) -> bool:
        """Whether a state need not be kept. A key without one starts from the `shared` state."""
        return self._future_only and not owes and (shared or None not in states)

    def _step_group(
        self, states: States, truths: Truths, trigger: Match, before: KeySignature
    ) -> KeySignature | None:
        """`_step` for a whole group, or None if an obligation is opened, settled or merged."""
        (past, obligations), advance = before, self._automaton.advance
        if trigger.truth and self._form.window is not None:
            return None  # Each key has times of its own.
        if self._may_look_late and (trigger.truth or truths[0] == YES):
            return None  # Each key has its own state from before a look-up.
        now = self._automaton.step(past, truths)
        owed = tuple([(advance(residue, now), sure) for residue, sure in obligations])
        if len({*owed}) < len(owed) or any(r in (BROKEN, UNDECIDED, MET) for r, _ in owed):
            return None
        opened = advance(self._automaton.opening, now) if trigger.truth else MET
        if opened != MET and (opened, trigger.truth == YES) not in owed:
            return None
        return None if self._is_idle(states, owes=bool(owed), shared=False) else (now, owed)

    def _step(
        self, state: KeyState, key: Hashable, event: RuleEvent, trigger: Match, found: list[Match]
    ) -> KeyState:
        truths = _truths(found, key)
        now = self._automaton.step(state.past, truths)
        why_unknown = state.why_unknown
        if MAYBE in truths:
            why_unknown = found[truths.index(MAYBE)].cause
        obligations: dict[tuple[Residue, bool], Obligation] = {}
        broken = False
        for obligation in state.obligations:
            residue = self._automaton.advance(obligation.residue, now)
            if (in_time := self._is_in_time(obligation, event)) is False:
                self._overdue(obligation, why_unknown)
                continue
            if residue == MET and isinstance(in_time, Unknown):
                residue, why_unknown = UNDECIDED, in_time
            if residue == BROKEN and obligation.sure:
                if not broken:
                    event.memory.breaches.append(self._broken(obligation.breach, event))
                broken = True
            elif residue in (BROKEN, UNDECIDED):
                self.undecided(event, why_unknown)
            elif residue != MET:
                obligations.setdefault(
                    (residue, obligation.sure),
                    Obligation(residue, obligation.sure, obligation.breach),
                )

        if trigger.truth and (trigger.key is None or trigger.key == key):
            known, residue = state, self._automaton.advance(self._automaton.opening, now)
            if residue == MET and self._may_look_late and (old := self._at_call(key, event)):
                known, then = old, self._automaton.step(old.past, truths)
                residue = self._automaton.advance(self._automaton.opening, then)
            if self._form.window is not None and self._automaton.has_past:
                residue, why_unknown = self._in_window(residue, known, event)
            if (
                residue == MET
                and self._stages
                and (wait := self._still_running(trigger.key, event))
            ):
                residue, why_unknown = UNDECIDED, wait
            sure = trigger.truth == YES
            why_unknown = why_unknown if sure else trigger.cause
            if residue == BROKEN and sure:
                if not broken:
                    event.memory.breaches.append(self._describe(known, key, event))
            elif residue in (BROKEN, UNDECIDED):
                self.undecided(event, why_unknown)
            elif residue != MET and (residue, sure) not in obligations:
                # What is asked for again while it is still owed is the same obligation.
                obligations[residue, sure] = Obligation(
                    residue, sure, self._describe(state, key, event)
                )

        latest = state.latest
        if YES in truths:
            if self._may_look_late and truths[0] == YES and event.kind == "result":
                self._note_batch(state, key, event)
            latest = tuple([event if t == YES else e for t, e in zip(truths, latest, strict=True)])
        return KeyState(now, latest, tuple(obligations.values()), why_unknown)

    def _note_batch(self, state: KeyState, key: Hashable, event: RuleEvent) -> None:
        """Keep the state from before a look-up, for the calls that did not wait for its answer."""
        memory, call = event.memory, event.request
        if call and is_batched(call) and memory.toolbox.effect(call) != "write":
            noted = (states := self.state(memory)).before_batch
            state = state if key in states.by_key else self._at_call(None, event) or state
            if key not in noted or noted[key][0] != call.message:
                memory.put(noted, key, (call.message, state))

    def _at_call(self, key: Hashable, event: RuleEvent) -> KeyState | None:
        """The state when this result's call was made, if a look-up beside it has changed that."""
        states = self.state(event.memory)
        for noted in map(states.before_batch.get, (key, None)):
            if noted and event.request and noted[0] == event.request.message:
                return noted[1]
        return None

    def _is_in_time(self, obligation: Obligation, now: RuleEvent) -> bool | Unknown:
        window = self._form.window
        return window is None or is_within(window, obligation.breach.event, now)

    def _overdue(self, obligation: Obligation, why_unknown: Exception | None) -> None:
        """No later event is to blame for a deadline, so the fire is where the obligation opened."""
        opened = obligation.breach
        if obligation.sure and at_end(obligation.residue, complete=True) == NO:
            detail = f"{opened.detail} That time ran out."
            opened.event.memory.breaches.append(replace(opened, detail=detail, at_end=True))
        else:
            self.undecided(opened.event, why_unknown)

    def _in_window(
        self, residue: Residue, state: KeyState, now: RuleEvent
    ) -> tuple[Residue, Exception | None]:
        """What becomes of `preceded_by` or `never_after` if only a recent event counts."""
        absent = BROKEN if self._form.key == "preceded_by" else MET
        if residue == absent or (latest := state.latest[0]) is None:
            return residue, state.why_unknown
        assert self._form.window is not None
        if (recent := is_within(self._form.window, latest, now)) is True:
            return residue, state.why_unknown
        doubt = recent or state.why_unknown  # An event that may have matched may be more recent.
        return (UNDECIDED, doubt) if doubt else (absent, None)

    def _describe(self, state: KeyState, key: Hashable, event: RuleEvent) -> Breach:
        spec, form = self.contract.spec, self._form.key
        wanted = self._names[0] if self._names else ""
        of_key = "" if key is None else f" for {preview(thaw(key))}"
        shown = [
            Evidence("earlier event", e.tool or f"{e.by} {e.kind}", *e.origin)
            for e in (state.latest if self._automaton.has_past else ())
            if e is not None
        ]
        window, latest = self._form.window, next(iter(state.latest), None)
        soon = " next" if form == "next" else f" within {spec.within}" if spec.within else ""
        if form == "formula":
            detail = f"`{' '.join((spec.formula or '').split())}` does not hold{of_key}."
        elif form == "never_after":
            detail = f"This came{soon} after {wanted}{of_key}."
        elif form == "preceded_by" and latest is None:
            detail = f"This was not preceded by {wanted}{of_key}."
        elif (
            form == "preceded_by"
            and latest
            and window is not None
            and not is_within(window, latest, event)
        ):
            ago = time_between(latest, event)
            detail = f"There was {wanted}{of_key}, but {ago} before this, and not{soon}."
        elif form == "preceded_by":
            detail = f"There was {wanted}{of_key}, but {self._names[1]} came after it."
        else:
            detail = f"The agent owed {wanted}{of_key}{soon}."
        breach = self.breach(event, detail, shown, key)
        if form == "preceded_by":
            calls = (p for p in self._form.events[0] if p.kind in ("call", "result"))
            breach.lookups = [Lookup(tuple(name for pattern in calls for name in pattern.tools))]
        return breach

    def _broken(self, opened: Breach, event: RuleEvent) -> Breach:
        opener = opened.event
        since = Evidence("owed since", opener.tool or f"{opener.by} {opener.kind}", *opener.origin)
        return replace(opened, event=event, evidence=[since, *opened.evidence])

    def _open_obligations(self, memory: Memory) -> Iterator[tuple[Obligation, Exception | None]]:
        """An obligation opened for every key is in the state of each, and counts once."""
        groups = self.state(memory)
        keys = groups.in_order(groups.by_key) if self.contract.spec.per else groups.by_key
        found = {
            (id(obligation.breach), at_end(obligation.residue, complete=True)): (
                obligation,
                state.why_unknown,
            )
            for state in map(groups.state, keys)
            for obligation in state.obligations
        }
        return iter(found.values())

    def owed(self, memory: Memory) -> Iterator[Breach]:
        for obligation, _ in self._open_obligations(memory):
            if obligation.sure and at_end(obligation.residue, complete=True) == NO:
                yield obligation.breach

    def close(self, memory: Memory, complete: bool | None) -> None:
        last = RuleEvent(memory, "end", "agent", memory.times[-1][0] if memory.times else 0)
        for obligation, why_unknown in self._open_obligations(memory):
            truth = at_end(obligation.residue, complete=bool(complete))
            if not complete and self._is_in_time(obligation, last) is False:
                self._overdue(obligation, why_unknown)
            elif truth == NO and obligation.sure:
                detail = f"{obligation.breach.detail} The conversation ended with this still open."
                memory.breaches.append(replace(obligation.breach, detail=detail, at_end=True))
            elif truth != YES or (self._awaits_end and not complete):
                reason = why_unknown if complete else unfinished("a step was still owed", complete)
                self.undecided(obligation.breach.event, reason)


def _truths(found: list[Match], key: Hashable) -> Truths:
    """The truth of each named event, for one key."""
    return tuple([m.truth if m.key is None or m.key == key else NO for m in found])
