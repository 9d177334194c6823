"""Rebuilding conversations from spans.

One call may be recorded three times: in a model's output, in the tool's own span, and in the
history sent with every later request. The three become one call in the trace.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from pytest_procedural._base.text import clip
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.model import (
    BEFORE,
    CALLS,
    EVERYTHING,
    Call,
    Gap,
    Item,
    Message,
    MissingKind,
    Result,
    Trace,
    Unread,
)
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.chat.history import claimed_history, previous_reply
from pytest_procedural._traces.readers.chat.messages import unread_in
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coercion import Malformed, decoded, dig
from pytest_procedural._traces.readers.definitions import recorded_tools
from pytest_procedural._traces.readers.telemetry.arguments import arguments_that_ran
from pytest_procedural._traces.readers.telemetry.spans import ModelCall, Span, ToolRun, get
from pytest_procedural._traces.readers.telemetry.steps import SpanStep, in_span, read_turns
from pytest_procedural._traces.tool_names import tool_key


@dataclass(eq=False)
class _AskedCall:
    call: Call  # The call, under an id that no other call has.
    id: str  # The id that the spans gave the call.
    asked: Call  # The call as it was first recorded.
    place: int = 0  # The position of the call's message among the items.
    shown_as: str = ""  # The id that a later request gave the call, where that is another.
    ran: bool = False  # A tool's span was matched to the call.
    echoed: bool = False  # The call's result was met in a later request.
    result: int | None = None  # The result's position among the items.


@dataclass
class _AgentState:
    """What is known of one agent's dealings with its model."""

    batch: list[_AskedCall] = field(default_factory=list)  # The calls of its latest turn.
    only_in_spans: list[_AskedCall] = field(default_factory=list)  # Calls only in tools' spans.
    #: Calls that had not run when more were made, as where each is streamed as a turn.
    not_yet_run: list[_AskedCall] = field(default_factory=list)
    histories: set[int] = field(default_factory=set)  # Each prefix of each request, hashed.
    outputs: set[object] = field(default_factory=set)
    lists_tools: bool = False


def _signatures(item: Item) -> tuple[object, ...]:
    """What stays the same when an item is repeated in a later request."""
    if isinstance(item, Result):
        return ((item.id, item.text),)
    calls = tuple((made.id, made.tool) for made in item.calls)
    return calls or ((item.by, item.text.strip()),)


class Timeline:
    """Makes one trace of a conversation's steps, by replaying their starts and ends in order."""

    def __init__(self) -> None:
        self._trace = Trace()
        self._items: list[Item] = []
        self._asked: dict[str, _AskedCall] = {}
        self._agents: defaultdict[SpanStep | None, _AgentState] = defaultdict(_AgentState)
        self._running: dict[SpanStep, _AskedCall] = {}
        self._replies: dict[SpanStep, tuple[Item, ...]] = {}
        self._missing_result: set[_AskedCall] = (
            set()
        )  # Calls that ran, with no result on record so far.
        self._gaps: set[Gap] = {"user_calls"}
        self._users_turn = True
        self._ids = {""}  # Every id that a span gave a call.
        self._unread: list[Unread] = []
        #: A model call whose output is not on record, until a later span shows what came of it.
        self._missing_output: dict[SpanStep | None, tuple[SpanStep, int]] = {}
        #: The calls under each id and arguments that spans gave them.
        self.aliases: list[Call] = []

    def read(self, steps: list[SpanStep]) -> Trace:
        moments = [(step.span.start, n, False, step) for n, step in enumerate(steps)]
        moments += [(step.span.end, n, True, step) for n, step in enumerate(steps)]
        for _, _, ending, step in sorted(moments, key=lambda moment: moment[:3]):
            try:
                if isinstance(step.action, ToolRun) and ending:
                    self._tool_ended(step, step.action)
                elif isinstance(step.action, ToolRun):
                    self._tool_began(step, step.action)
                elif ending:
                    self._model_answered(step)
                else:
                    self._model_called(step, step.action)
            except Malformed as error:
                raise in_span(step.span, error) from None
        if not self._items:
            if cut := next((step.span for step in steps if step.span.dropped), None):
                raise in_span(cut, Malformed("it has no whole message."))
            raise Malformed(
                "the spans record no message and no tool call. Switch on the capture of message "
                "content in the instrumentation."
            )
        said = {item.by for item in self._items if isinstance(item, Message) and item.text}
        if "user" not in said:
            self._gaps.add("user_text")
        if not any(isinstance(step.action, ModelCall) for step in steps if not step.under):
            self._gaps.add("agent_text")
        final = self._items[-1]
        pending = final.calls if isinstance(final, Message) else ()
        unanswered = [asked.call for asked in self._asked.values() if asked.result is None]
        if self._missing_result or any(made not in pending for made in unanswered):
            self._gaps.add("results")
        if any((a.batch or a.only_in_spans) and not a.lists_tools for a in self._agents.values()):
            self._trace.tools = None  # Beside a partial list, real tools would seem made up.
        traces_tools = any(isinstance(step.action, ToolRun) for step in steps)
        for step, place in self._missing_output.values():
            if not traces_tools or _stopped_to_call(step.span):
                self._note(step, "does not record the model's reply", CALLS, place)
        self._trace.unread = tuple(self._unread)
        self._trace.messages = tuple(self._items)
        self._trace.gaps = frozenset(self._gaps)
        return self._trace

    def _note(self, step: SpanStep, what: str, lacks: frozenset[MissingKind], place: int) -> None:
        span = step.span
        reason = f"span {clip(span.id, 40)} ({clip(span.name, 40)}) {what}"
        self._unread.append(Unread(reason, lacks, place))

    def _check_request(self, step: SpanStep, request: ModelCall, history: tuple[Item, ...]) -> None:
        """Mark as unread what a request's span refers to and does not hold."""
        span, place = step.span, len(self._items)
        if span.dropped:
            self._note(step, f"is not whole: {span.dropped}", EVERYTHING, place)
        if not self._items and _follows_stored_history(span):
            self._note(step, "follows a history that the provider holds", EVERYTHING, BEFORE)
        if not self._items and any(claimed_history(request.inputs)):
            self._note(step, "has a message that stands for earlier ones", EVERYTHING, BEFORE)
        if any(isinstance(item, Message) and item.by == "agent" for item in history):
            self._missing_output.pop(step.under, None)
        if not request.outputs and span.error is None:
            self._missing_output.setdefault(step.under, (step, place))
        for messages in () if step.under else (request.inputs[-1:], request.outputs):
            for part in unread_in(messages, [*read_turns(messages)[0]], 0):
                if part.lacks.isdisjoint(CALLS):  # Calls are counted over the whole conversation.
                    self._note(step, "has a part of a message that is not read", part.lacks, place)

    def _model_called(self, step: SpanStep, request: ModelCall) -> None:
        agent, trace = self._agents[step.under], self._trace
        history, prompt = read_turns(request.inputs)
        outputs = read_turns(request.outputs)[0]
        self._check_request(step, request, history)
        if tools := recorded_tools(request.tools):
            trace.tools = tools | (trace.tools or {})
        agent.lists_tools |= bool(tools)
        if not step.under:
            trace.model = trace.model or request.model
            trace.policy = trace.policy or request.system or prompt
            if not history and self._users_turn:
                self._gaps.add("user_text")
            if not outputs and step.span.error is None:
                self._gaps.add("agent_text")
            self._users_turn = not any(isinstance(i, Message) and i.calls for i in outputs)
        for item in self._unseen(history, agent, step.span.trace):
            self._add(item, step, from_history=True)
        # A span may enclose the tools' spans: calls come before those, and a reply after them.
        self._replies[step] = outputs
        if any(isinstance(item, Message) and item.calls for item in outputs):
            self._model_answered(step)

    def _model_answered(self, step: SpanStep) -> None:
        for item in self._replies.pop(step, ()):
            self._agents[step.under].outputs.update(_signatures(item))
            self._add(item, step, from_history=False)

    def _unseen(self, history: tuple[Item, ...], agent: _AgentState, turn: str) -> tuple[Item, ...]:
        """What follows the last part of a request that an earlier request or output had."""
        # Where the provider keeps the history, the same words in another turn are new.
        carried = any(isinstance(item, Message) and item.by == "agent" for item in history)
        start, prefix = 0, 0
        for position, item in enumerate(history, 1):
            signatures = _signatures(item)
            prefix = hash((prefix, signatures))
            key = prefix if carried else hash((prefix, turn))
            if key in agent.histories or not agent.outputs.isdisjoint(signatures):
                start = position
            agent.histories.update((prefix, key))
        return history[start:]

    def _add(self, item: Item, step: SpanStep, *, from_history: bool) -> None:
        agent = self._agents[step.under]
        if isinstance(item, Result):
            waiting = [asked for asked in agent.batch if not asked.echoed]
            candidates = [
                asked for asked in waiting if item.id in (asked.id, asked.shown_as or None)
            ]
            stray = item.id not in self._ids
            if candidates := candidates or [a for a in waiting if stray or not (a.id and item.id)]:
                candidates[0].echoed = True
                self._missing_result.discard(candidates[0])
                self._answer(candidates[0], item.text, failed=item.error)
            elif stray and not any(item.id == a.id or not a.id for a in self._asked.values()):
                lacks = CALLS if self._asked else EVERYTHING
                place = len(self._items) if self._asked else BEFORE
                self._note(step, "has the result of a call that the trace lacks", lacks, place)
            return
        if from_history and self._is_repeat(item, agent):
            return
        batch, fresh = [], []
        for made in item.calls:
            asked = _match(agent.only_in_spans, made) if from_history else None
            if asked:
                agent.only_in_spans.remove(asked)
                asked.id = made.id
                self._add_alias(made)
            else:
                fresh.append(asked := self._ask(made))
            batch.append(asked)
        if batch:
            agent.not_yet_run += [a for a in agent.batch if not a.ran and a.result is None]
            agent.batch = batch
        text = "" if step.under else item.text  # A sub-agent never talks with the user.
        if text or fresh:
            calls = tuple(asked.call for asked in fresh)
            self._items.append(Message(len(self._items), item.by, text, calls))

    def _is_repeat(self, message: Message, agent: _AgentState) -> bool:
        """Whether a request shows the latest calls again, under other ids than the output."""
        waiting = [asked for asked in agent.batch if not asked.echoed and not asked.shown_as]
        pairs = []
        for made in message.calls:
            same = (a for a in waiting if (a.asked.tool, a.asked.args) == (made.tool, made.args))
            if (asked := next(same, None)) is None:
                return False
            waiting.remove(asked)
            pairs.append((asked, made))
        for asked, made in pairs:
            asked.shown_as = made.id
            self._add_alias(made)
        return bool(pairs)

    def _add_alias(self, made: Call) -> None:
        self.aliases.append(made)
        self._ids.add(made.id)

    def _as_ran(self, asked: _AskedCall, ran: Call, step: SpanStep) -> None:
        """Give an asked call the tool and the arguments that its span says really ran."""
        was, message = asked.call, self._items[asked.place]
        same_tool = tool_key(was.tool) in tool_key(ran.tool) or tool_key(ran.tool) in tool_key(
            was.tool
        )
        tool = was.tool if same_tool else ran.tool
        if not same_tool:
            reason = f"`{clip(was.tool, 60)}` was asked for, and span {clip(step.span.id, 40)} ran"
            reason += f" `{clip(tool, 60)}` in its place"
            self._unread.append(Unread(reason, CALLS, asked.place, frozenset({was.tool})))
        schema = dig(self._trace.tools, tool, "properties")
        if (args := arguments_that_ran(was.args, ran.args, schema)) is None:
            reason = f"span {clip(step.span.id, 40)} ran other arguments, in a form not read"
            lacks: frozenset[MissingKind] = frozenset({"arguments"})
            self._unread.append(Unread(reason, lacks, asked.place, frozenset({tool})))
        asked.call = Call(tool, was.args if args is None else args, was.id)
        if isinstance(message, Message) and asked.call != was:
            calls = tuple(asked.call if made is was else made for made in message.calls)
            self._items[asked.place] = replace(message, calls=calls)
        else:
            asked.call = was

    def _tool_began(self, step: SpanStep, run: ToolRun) -> None:
        agent = self._agents[step.under]
        made = coercion.call(run.name, run.args, run.id)
        same = [
            a for a in agent.not_yet_run if (a.call.tool, a.call.args) == (made.tool, made.args)
        ]
        asked = _match([asked for asked in agent.batch + same if not asked.ran], made)
        if asked is None:
            agent.only_in_spans.append(asked := self._ask(made))
            self._items.append(Message(len(self._items), "agent", "", (asked.call,)))
            self._gaps.add("batches")
            if run.args is None:
                self._gaps.add("arguments")
        else:
            self._as_ran(asked, made if run.named else replace(made, tool=asked.call.tool), step)
        if step.span.dropped:
            self._note(step, f"is not whole: {step.span.dropped}", CALLS, asked.place)
        self._missing_output.pop(step.under, None)
        self._add_alias(made)
        asked.ran = True
        self._running[step] = asked

    def _tool_ended(self, step: SpanStep, run: ToolRun) -> None:
        asked, error = self._running[step], step.span.error
        if asked.echoed:
            return
        if run.result is None and error is None:
            self._missing_result.add(asked)
        text = text_of(run.result) or error or ""
        # The text may be replaced by what the model was shown, which has lost the flag.
        self._answer(asked, text, failed=error is not None or read_answer(text).flagged)

    def _ask(self, made: Call) -> _AskedCall:
        id = made.id
        while not id or id in self._asked:
            id = f"{id}#{len(self._asked)}"
        self._add_alias(made)
        self._asked[id] = _AskedCall(
            Call(made.tool, made.args, id), made.id, made, len(self._items)
        )
        return self._asked[id]

    def _answer(self, asked: _AskedCall, text: str, *, failed: bool) -> None:
        """Record a result. What the model was later shown replaces what the tool's span held."""
        if asked.result is None:
            asked.result = len(self._items)
            self._items.append(Result(asked.result, text, asked.call.id, failed))
        elif isinstance(earlier := self._items[asked.result], Result):
            failed = failed or earlier.error
            self._items[asked.result] = Result(asked.result, text, asked.call.id, failed)


def _stopped_to_call(span: Span) -> bool:
    reason = get(span.attributes, "gen_ai.response.finish_reasons", "llm.finish_reason")
    return "tool" in str(reason) or "function" in str(reason)


def _follows_stored_history(span: Span) -> bool:
    parameters = decoded(get(span.attributes, "llm.invocation_parameters"))
    named = {key.rpartition(".")[2]: value for key, value in span.attributes.items()}
    places = (place for place in (parameters, named) if isinstance(place, dict))
    return any(previous_reply(place) for place in places)


def _match(candidates: list[_AskedCall], made: Call) -> _AskedCall | None:
    """The call that `made` repeats: by id, else by arguments, else the first to that tool."""
    named = [asked for asked in candidates if tool_key(asked.call.tool) == tool_key(made.tool)]
    same_id = [asked for asked in named + candidates if made.id and asked.id == made.id]
    same_args = [asked for asked in named if asked.call.args == made.args]
    return next(iter(same_id + same_args + named), None)
