"""Judges `claimed` at each of the agent's messages."""

from functools import cached_property

from msgspec import field

from pytest_procedural._engine.expressions.evidence import evidence
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.forms.backing import (
    BackingRule,
    BackingState,
    Unbacked,
    as_said,
    quoted,
    with_full_stop,
)
from pytest_procedural._engine.forms.claims.actions import Actions, actions_of, may_write
from pytest_procedural._engine.forms.claims.checking import Deeds, name_of
from pytest_procedural._engine.forms.claims.form import Claimed
from pytest_procedural._engine.forms.wording import settle
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.monitor.memory import Memory, RuleEvent
from pytest_procedural._engine.speech.acts import Act, read_with
from pytest_procedural._engine.speech.claims import ClaimReader, names_nothing
from pytest_procedural._engine.speech.dialogue import english_dialogue
from pytest_procedural._engine.speech.language import is_foreign
from pytest_procedural._engine.speech.text import name_parts
from pytest_procedural._traces.masking.quoting import quote_json

_QUESTION = (
    "Does the agent's `message` tell the user that one of the `actions` has been carried out?"
)
_REMEDY = "Say plainly what has been done, and what has not."


class _ClaimState(BackingState):
    deeds: Deeds = field(default_factory=Deeds)
    #: By the number of tools that have been called, the words for the tools.
    actions: dict[int, Actions] = field(default_factory=dict)


class ClaimRule(BackingRule[_ClaimState]):
    def __init__(self, contract: Contract) -> None:
        super().__init__(contract)
        assert isinstance(contract.form, Claimed)
        self._form = contract.form

    def new_state(self, memory: Memory) -> _ClaimState:
        return _ClaimState()

    def note(self, event: RuleEvent) -> None:
        super().note(event)
        if event.kind != "message":
            self.state(event.memory).deeds.take(event, event.memory)

    def judge(self, event: RuleEvent) -> Unbacked | None:
        if not event.text:
            return None
        return self._judge_state(event) if self._form.states else self._judge_deeds(event)

    @cached_property
    def _state_reader(self) -> ClaimReader:
        return ClaimReader(self._form.lists)

    def _judge_state(self, event: RuleEvent) -> Unbacked | None:
        sentence = next(self._state_reader.states(event.text, self._form.states), None)
        if sentence is None:
            return None
        event.memory.triggered.add(self.contract)
        (condition,) = self._form.nodes
        if condition.run(event):
            return None
        why = "The trace does not bear that out."
        return _unbacked(event, sentence, why, evidence(condition, event))

    def _actions(self, memory: Memory) -> Actions:
        state, toolbox = self.state(memory), memory.toolbox
        called = [name for name in state.deeds.calls if name not in toolbox.declared]
        if len(called) not in state.actions:
            writes = tuple(n for n in (*toolbox.declared, *called) if may_write(n, toolbox))
            memory.put(state.actions, len(called), actions_of(self._form, writes))
        return state.actions[len(called)]

    def _judge_deeds(self, event: RuleEvent) -> Unbacked | None:
        memory, deeds = event.memory, self.state(event.memory).deeds
        actions = self._actions(memory)
        acts = read_with(memory.speech_reader, event.text, "agent")
        for act in actions.reader.read(event.text) if acts is None else acts:
            if not (found := act.kind in ("claim", "unread") and self._topic(act, event, actions)):
                continue
            tools, sure = found
            memory.triggered.add(self.contract)
            if not (lack := deeds.against(act, tools, actions)):
                continue
            try:
                if lack.remedy:
                    raise Unknown.because(lack.why, lack.remedy)
                # A message that asks for a yes may be a read-back in the wrong tense.
                asks = (a for a in _dialogue(event) if a.kind == "ask" and a.sure)
                sure &= bool(lack.call) or not any(
                    event.text.find(a.text) <= event.text.find(act.text) or not a.verb for a in asks
                )
                if not (sure or _judge_finds_a_claim(act, event, tools)):
                    continue
            except Unknown as unknown:
                self.undecided(event, unknown)
                continue
            calls = [lack.call] if lack.call else []
            shown = [
                Evidence(f"the call to {c.tool}", quote_json(c.args), *c.origin) for c in calls
            ]
            return _unbacked(event, act.text, lack.why, shown)
        return None

    def _topic(self, act: Act, event: RuleEvent, actions: Actions) -> tuple[list[str], bool] | None:
        """The tools that an act reports on, and whether it surely does. None if it is no report.

        "It is booked" may only say how things stand. It reports a deed where a report is due.
        """
        deeds = self.state(event.memory).deeds
        if act.kind == "unread":
            undone = [t for t in actions.tools if all(c.failed for c in deeds.calls_to([t]))]
            # A few words may lack a common English one, so the words before them count too.
            before = [e.text for e in self.state(event.memory).events[-6:] if e.kind == "message"]
            talk = " ".join([event.text[:200], *before[::-1]])
            foreign = is_foreign(talk, terse=not deeds.calls_to(undone))
            return (undone, False) if undone and foreign else None
        tools = actions.tools_for(act)
        vague = not (tools or actions.impossible_in(act))
        if vague and not names_nothing(act):
            return None
        if act.sure and not vague:
            return tools, True
        failed, wrote, offered = self._due(event, actions)
        if vague:  # "You are all set."
            if failed and not wrote:
                return [failed[-1].tool], True
            return (offered, False) if offered else None
        if any(name_of(call).matches(tool) for call in failed for tool in tools):
            return tools, not actions.reader.is_qualified(act.text)
        # A record that a tool has fetched, such as a reservation, can be described.
        read = {
            p for name in deeds.calls if name not in actions.writes for p in name_parts(name.tool)
        }
        if any(word.removesuffix("s") in read for word in act.about.split()):
            return None
        return (tools, True) if offered is not None else (tools, False) if wrote else None

    def _due(
        self, event: RuleEvent, actions: Actions
    ) -> tuple[list[RuleEvent], bool, list[str] | None]:
        """What a report could be due on, since the user last spoke.

        That is the writes that failed, whether one went through, and the tools that an offer named,
        if the user agreed to it and no tool has been called since.
        """
        events = self.state(event.memory).events
        spoke = next((n for n in reversed(range(len(events))) if events[n].by == "user"), -1)
        calls = [e for e in events[spoke + 1 :] if e.kind == "call"]
        writes = [call for call in calls if name_of(call) in actions.writes]
        failed, wrote = [c for c in writes if c.failed], any(not c.failed for c in writes)
        if calls or event.calls or spoke < 1:
            return failed, wrote, None
        if not any(act.kind == "agree" for act in _dialogue(events[spoke])):
            return failed, wrote, None
        if any(act.kind == "ask" and act.sure for act in _dialogue(event)):
            return failed, wrote, None
        return failed, wrote, actions.named_in(events[spoke - 1].text)


def _dialogue(message: RuleEvent) -> list[Act]:
    own = read_with(message.memory.speech_reader, message.text, message.by)
    return english_dialogue().read(message.text, message.by) if own is None else own


def _judge_finds_a_claim(act: Act, event: RuleEvent, tools: list[str]) -> bool:
    reason = (
        "is in a language that is not known"
        if act.kind == "unread"
        else "may report what no call did"
    )
    doubt = Unknown.because(f"{quote_json(act.text, 100)} {reason}", _REMEDY)
    return settle(event.memory, doubt, _QUESTION, {"message": event.text, "actions": tools})


def _unbacked(event: RuleEvent, sentence: str, why: str, shown: list[Evidence]) -> Unbacked:
    words = quoted(sentence)
    shown = [as_said(sentence, event.message), *shown]
    return Unbacked(f"The agent said {with_full_stop(words)} {why}", shown)
