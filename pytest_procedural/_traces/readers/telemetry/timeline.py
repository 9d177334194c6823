"""Rebuilding conversations from spans.

One call may be recorded three times: in a model's output, in the tool's own span, and in the
history sent with every later request. The three become one call in the trace.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice, pairwise
from typing import cast

from msgspec.structs import replace

from pytest_procedural._base.json_data import dumps
from pytest_procedural._base.text import clip
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.model import (
    BEFORE,
    CALLS,
    EVERYTHING,
    Approval,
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
from pytest_procedural._traces.readers.chat.calls import (
    CallDecision,
    decided,
    is_placeholder,
    read_decision,
)
from pytest_procedural._traces.readers.chat.history import claimed_history, previous_reply
from pytest_procedural._traces.readers.chat.messages import unread_in
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.chat.repeats import SeenHistory
from pytest_procedural._traces.readers.coercion import Malformed, decoded, dig
from pytest_procedural._traces.readers.completeness.check import stopped_to_call
from pytest_procedural._traces.readers.definitions import recorded_tools
from pytest_procedural._traces.readers.telemetry.arguments import arguments_that_ran
from pytest_procedural._traces.readers.telemetry.asked import AskedCall, Batch, match
from pytest_procedural._traces.readers.telemetry.pauses import deferral
from pytest_procedural._traces.readers.telemetry.spans import (
    ModelCall,
    Span,
    ToolRun,
    get,
    read_turns,
)
from pytest_procedural._traces.readers.telemetry.steps import SpanStep, in_span
from pytest_procedural._traces.tool_names import tool_key

_FINISH_REASONS = (
    "gen_ai.response.finish_reasons",
    "llm.finish_reason",
    "ai.response.finishReason",
    "gen_ai.completion.0.finish_reason",
)
_MOST_PAUSED = 100
_SAMPLED = 20  # The items at each end of a conversation that a prompt is searched for.
_NOTHING = ("", "None", "null")
_UNIQUE_ID = 24  # Two calls may share a shorter id, such as `call_0`.
_QUOTED = 12  # A shorter text may be in another by chance.


@dataclass
class _AgentState:
    """What is known of one agent's dealings with its model."""

    batch: Batch = field(default_factory=Batch)  # The calls of its latest turn.
    only_in_spans: list[AskedCall] = field(default_factory=list)  # Calls only in tools' spans.
    seen: SeenHistory = field(default_factory=SeenHistory)
    lists_tools: bool = False


class Timeline:
    """Makes one trace of a conversation's steps, by replaying their starts and ends in order."""

    def __init__(self) -> None:
        self._trace = Trace()
        self._items: list[Item] = []
        self._replaced: set[int] = set()  # The places of results that a final one followed.
        self._paused: dict[AskedCall, None] = {}  # Calls whose tool may have another span.
        self._provisional: dict[str, AskedCall] = {}  # By id, calls shown only a placeholder.
        #: The names of each agent's tools, and the agent of each message that a model wrote.
        self._tools: defaultdict[Hashable, dict[str, None]] = defaultdict(dict)
        self._authors: dict[int, Hashable] = {}
        self._next_request: dict[SpanStep, ModelCall] = {}
        self._summary = ""  # The latest that a summariser wrote.
        self._has_results = False  # Whether tools' spans record results at all.
        self._author_of: dict[SpanStep, Hashable] = {}
        self._asked: dict[str, AskedCall] = {}
        self._agents: defaultdict[SpanStep | None, _AgentState] = defaultdict(_AgentState)
        self._sub_agents: dict[AskedCall, _AgentState] = {}
        self._running: dict[SpanStep, AskedCall] = {}
        self._replies: dict[SpanStep, tuple[Item, ...]] = {}
        self._missing_result: set[AskedCall] = (
            set()
        )  # Calls that ran, with no result on record so far.
        self._gaps: set[Gap] = {"user_calls"}
        self._users_turn = True
        self._ids = {""}  # Every id that a span gave a call.
        self._unread: list[Unread] = []
        self._swapped: dict[AskedCall, Unread] = {}  # Calls in whose place another tool ran.
        #: A model call whose output is not on record, until a later span shows what came of it.
        self._missing_output: dict[SpanStep | None, tuple[SpanStep, int]] = {}
        #: The calls under each id and arguments that spans gave them.
        self.aliases: list[Call] = []

    def read(
        self, steps: list[SpanStep], decisions: Mapping[str, Approval], by_people: Container[str]
    ) -> Trace:
        """`decisions` are what people made of calls, and `by_people` those they answered, by id."""
        requests = [s for s in steps if not s.under and isinstance(s.action, ModelCall)]
        self._next_request = {
            one: cast(ModelCall, other.action) for one, other in pairwise(requests)
        }
        self._has_results = any(
            isinstance(s.action, ToolRun) and s.action.result is not None for s in steps
        )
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
        pending = {made.id for made in final.calls} if isinstance(final, Message) else set()
        for asked in self._asked.values():
            # Spans that record one decision would have recorded any other.
            if approval := decisions.get(asked.id):
                self._decide(asked, CallDecision(approval))
            elif decisions and not asked.call.approval:
                self._decide(asked, CallDecision("unasked"))
            if asked.id in by_people and not asked.ran and asked.result is not None:
                self._items[asked.result] = replace(self._items[asked.result], in_doubt=True)
        unanswered = [
            a.call
            for a in self._asked.values()
            if a.result is None and a.call.approval not in ("pending", "rejected")
        ]
        if self._missing_result or any(made.id not in pending for made in unanswered):
            self._gaps.add("results")
        if any(
            (a.batch.calls or a.only_in_spans) and not a.lists_tools for a in self._agents.values()
        ):
            self._trace.tools = None  # Beside a partial list, real tools would seem made up.
        traces_tools = any(isinstance(step.action, ToolRun) for step in steps)
        for step, place in self._missing_output.values():
            assert isinstance(step.action, ModelCall)
            if not traces_tools or _stopped_to_call(step.span, step.action):
                what = "call" if step.action.outputs else "reply"
                self._note(step, f"does not record the model's {what}", CALLS, place)
        swaps = (part for a, part in self._swapped.items() if a.call.approval != "edited")
        self._trace.unread = (*self._unread, *swaps)
        for place, item in enumerate(self._items):
            if isinstance(item, Message) and item.calls:
                calls = tuple(self._asked[made.id].call for made in item.calls)
                self._items[place] = replace(item, calls=calls)
        for place, author in self._authors.items():
            if (own := self._tools.get(author)) and own.keys() != (self._trace.tools or {}).keys():
                self._items[place] = replace(self._items[place], tools=(*own,))
        self._trace.messages = tuple(i for i in self._items if i.index not in self._replaced)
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
        lost = _stopped_to_call(span, request) and not _has_calls(read_turns(request.outputs)[0])
        if (lost or not request.outputs) and span.error is None:
            self._missing_output.setdefault(step.under, (step, place))
        for messages in () if step.under else (request.inputs[-1:], request.outputs):
            for part in unread_in(messages, [*read_turns(messages)[0]], 0):
                if part.lacks.isdisjoint(CALLS):  # Calls are counted over the whole conversation.
                    self._note(step, "has a part of a message that is not read", part.lacks, place)

    def _model_called(self, step: SpanStep, request: ModelCall) -> None:
        agent, trace = self._agents[step.under], self._trace
        history, prompt = read_turns(request.inputs)
        outputs = read_turns(request.outputs)[0]
        if not step.under and self._quotes_conversation(history):
            if self._is_summariser(step, outputs):
                self._summary = outputs[0].text.strip()
                return
            self._note(
                step,
                "has a prompt that quotes the conversation",
                frozenset({"user_text"}),
                len(self._items),
            )
            history = ()
        self._check_request(step, request, history)
        self._author_of[step] = author = step.under, step.agent or request.system or prompt
        if tools := recorded_tools(request.tools):
            trace.tools = tools | (trace.tools or {})
            self._tools[author] |= dict.fromkeys(tools)
        agent.lists_tools |= bool(tools)
        if not step.under:
            trace.model = trace.model or request.model
            trace.policy = trace.policy or request.system or prompt
            if not history and self._users_turn:
                self._gaps.add("user_text")
            if not outputs and step.span.error is None:
                self._gaps.add("agent_text")
            self._users_turn = not _has_calls(outputs)
        self._take_final_results(history)
        for item in history[agent.seen.take(history, step.span.trace) :]:
            if item is history[-1] and isinstance(item, Message):  # It is what caused the request.
                item = replace(item, time=item.time or step.span.time(step.span.start))
            self._add(item, step, from_history=True)
        # A span may enclose the tools' spans: calls come before those, and a reply after them.
        self._replies[step] = outputs
        if _has_calls(outputs):
            self._model_answered(step)

    def _quotes_conversation(self, history: tuple[Item, ...]) -> bool:
        """Whether a request is one prompt with both the user's words and someone else's."""
        if len(history) != 1 or not self._items or not _is_users(prompt := history[0]):
            return False
        ends = self._items[:_SAMPLED] + self._items[-_SAMPLED:]
        quoted = (
            i for i in ends if _QUOTED <= len(i.text) < len(prompt.text) and i.text in prompt.text
        )
        # A prompt that is a flat transcript has been read without its text.
        return not prompt.text or len({*map(_is_users, quoted)}) == 2

    def _is_summariser(self, step: SpanStep, reply: tuple[Item, ...]) -> bool:
        """Whether the next request has the reply, and not as words that the agent said."""
        following = self._next_request.get(step)
        if following is None or len(reply) != 1 or len(text := reply[0].text.strip()) < _QUOTED:
            return False
        said = (i.text.strip() for i in read_turns(following.inputs)[0] if not _is_users(i))
        sent = dumps([following.system, following.inputs])
        return not _has_calls(reply) and text not in said and dumps(text)[1:-1] in sent

    def _take_final_results(self, history: tuple[Item, ...]) -> None:
        """A later history may have a call's real result where an earlier one had a placeholder."""
        shown = {i.id: i for i in history if isinstance(i, Result)} if self._provisional else {}
        for id in [id for id in self._provisional if id in shown]:
            asked = self._provisional[id]
            assert asked.result is not None
            if shown[id].text != self._items[asked.result].text:
                self._withdraw_result(self._provisional.pop(id))
                self._shown(asked, shown[id])

    def _withdraw_result(self, asked: AskedCall) -> None:
        if asked.result is not None:
            self._replaced.add(asked.result)
        asked.result, asked.echoed = None, False
        self._missing_result.discard(asked)

    def _shown(self, asked: AskedCall, result: Result) -> None:
        """Take the result as the model was shown it."""
        # Its span ended without a result, so this may be a person's refusal in their own words.
        unproven = (
            self._has_results and asked in self._missing_result and result.text not in _NOTHING
        )
        asked.echoed = True
        self._missing_result.discard(asked)
        self._answer(asked, result.text, failed=result.error, time=result.time)
        if unproven and asked.result is not None and not asked.call.approval:
            self._decide(asked, CallDecision("resumed"))
            self._items[asked.result] = replace(self._items[asked.result], in_doubt=True)
        if result.id and is_placeholder(result.text):
            self._provisional[result.id] = asked
        else:
            self._paused.pop(asked, None)

    def _model_answered(self, step: SpanStep) -> None:
        for item in self._replies.pop(step, ()):
            self._agents[step.under].seen.answered([item])
            self._add(replace(item, time=step.span.time(step.span.end)), step, from_history=False)

    def _add(self, item: Item, step: SpanStep, *, from_history: bool) -> None:
        agent = self._agents[step.under]
        if isinstance(item, Result):
            stray = item.id not in self._ids
            if answered := agent.batch.answered_by(item.id, is_stray=stray):
                self._shown(answered, item)
            elif stray and not any(item.id == a.id or not a.id for a in self._asked.values()):
                lacks = CALLS if self._asked else EVERYTHING
                place = len(self._items) if self._asked else BEFORE
                self._note(step, "has the result of a call that the trace lacks", lacks, place)
            return
        if from_history and self._is_repeat(item, agent):
            return
        batch: list[AskedCall] = []
        fresh: list[AskedCall] = []
        for made in item.calls:
            asked = match(agent.only_in_spans, made) if from_history else None
            if asked:
                agent.only_in_spans.remove(asked)
                asked.id = made.id
                self._add_alias(made)
            else:
                fresh.append(asked := self._ask(made))
            batch.append(asked)
        if batch:
            agent.batch.start(batch)
        # A sub-agent never talks with the user, and nobody says a summary.
        is_summary = from_history and self._summary and self._summary in item.text
        text = "" if step.under or is_summary else item.text
        if text or fresh:
            calls = tuple(asked.call for asked in fresh)
            name = item.agent if from_history else step.agent or item.agent
            if fresh and not from_history:
                self._authors[len(self._items)] = self._author_of[step]
            self._items.append(Message(len(self._items), item.by, text, calls, item.time, name))

    def _is_repeat(self, message: Message, agent: _AgentState) -> bool:
        """Whether a request shows the latest calls again, under other ids than the output."""
        waiting = [asked for asked in agent.batch.calls if not asked.echoed and not asked.shown_as]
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

    def _as_ran(self, asked: AskedCall, ran: Call, step: SpanStep) -> None:
        """Give an asked call the tool and the arguments that its span says really ran."""
        was = asked.call
        same_tool = tool_key(was.tool) in tool_key(ran.tool) or tool_key(ran.tool) in tool_key(
            was.tool
        )
        tool = was.tool if same_tool else ran.tool
        if not same_tool:
            reason = f"`{clip(was.tool, 60)}` was asked for, and span {clip(step.span.id, 40)} ran"
            reason += f" `{clip(tool, 60)}` in its place"
            self._swapped[asked] = Unread(reason, CALLS, asked.place, frozenset({was.tool}))
        schema = dig(self._trace.tools, tool, "properties")
        if (args := arguments_that_ran(was.args, ran.args, schema)) is None:
            reason = f"span {clip(step.span.id, 40)} ran other arguments, in a form not read"
            lacks: frozenset[MissingKind] = frozenset({"arguments"})
            self._unread.append(Unread(reason, lacks, asked.place, frozenset({tool})))
        time = step.span.time(step.span.start)
        asked.call = replace(was, tool=tool, args=was.args if args is None else args, time=time)
        message = self._items[asked.place]
        # A model's span that encloses its tools' spans ends after they began.
        if time and message.time and (time.tzinfo is None) == (message.time.tzinfo is None):
            self._items[asked.place] = replace(message, time=min(time, message.time))

    def _decide(self, asked: AskedCall, decision: CallDecision) -> None:
        made = decided(asked.call, decision)
        # A span may add defaults to what the model gave, and that is no edit.
        given, ran = asked.asked.args, made.args
        if (
            made.approval == "approved"
            and isinstance(given, dict)
            and isinstance(ran, dict)
            and not given.items() <= ran.items()
        ):
            made = replace(made, approval="edited")
        asked.call = made
        if made.approval == "rejected" and asked.result is not None:
            self._items[asked.result] = replace(self._items[asked.result], error=True)

    def _resumed(self, made: Call, *, by_id: bool) -> AskedCall | None:
        """The paused call that a tool's span goes on with."""
        paused = [
            a
            for a in islice(reversed(self._paused), _MOST_PAUSED)
            if not by_id or (made.id and made.id == a.ran_as)
        ]
        # Another span of a call that gave no result is its own only if it has the same arguments.
        paused = [a for a in paused if a.is_held or a.call.args == made.args]
        paused = [a for a in paused if by_id or not (made.id and a.ran_as)]
        if asked := match(reversed(paused), made):
            del self._paused[asked]
            self._withdraw_result(asked)
            self._decide(
                asked, CallDecision("approved" if asked.call.approval == "pending" else "resumed")
            )
        return asked

    def _tool_began(self, step: SpanStep, run: ToolRun) -> None:
        agent = self._agents[step.under]
        made = coercion.call(run.name, run.args, run.id)
        # Scripted models reuse ids, so a call that has yet to run goes before one that paused.
        asked = agent.batch.run_by_id(made) or self._resumed(made, by_id=True)
        asked = asked or agent.batch.run_by_likeness(made) or self._resumed(made, by_id=False)
        if asked is None:
            agent.only_in_spans.append(asked := self._ask(made))
            asked.in_spans_only = True
            time = step.span.time(step.span.start)
            self._items.append(
                Message(len(self._items), "agent", "", (asked.call,), time, step.agent)
            )
            self._gaps.add("batches")
            if run.args is None:
                self._gaps.add("arguments")
        else:
            self._as_ran(asked, made if run.named else replace(made, tool=asked.call.tool), step)
        if step.span.dropped:
            self._note(step, f"is not whole: {step.span.dropped}", CALLS, asked.place)
        self._missing_output.pop(step.under, None)
        self._add_alias(made)
        asked.ran, asked.ran_as = True, made.id
        self._running[step] = asked
        # A sub-agent that paused goes on, under the tool's next span, from where it was.
        self._agents[step] = self._sub_agents.setdefault(asked, self._agents[step])

    def _tool_ended(self, step: SpanStep, run: ToolRun) -> None:
        asked, error = self._running[step], step.span.error
        if asked.echoed:
            return
        self._users_turn &= bool(step.under)
        if reason := deferral(step.span):
            asked.is_held = True
            self._paused[asked] = None
            if reason == "ApprovalRequired":
                self._decide(asked, CallDecision("pending"))
            return
        if run.result is None and error is None:
            self._missing_result.add(asked)
            # The Agents SDK pauses so, and ADK where it captures no content.
            if not asked.in_spans_only or len(asked.id) >= _UNIQUE_ID:
                self._paused[asked] = None
        text = text_of(run.result) or error or ""
        # The text may be replaced by what the model was shown, which has lost the flag.
        failed = error is not None or read_answer(text).flagged
        self._answer(asked, text, failed=failed, time=step.span.time(step.span.end))
        if asked.call.approval == "pending":
            asked.is_held = True
            self._paused[asked] = None

    def _ask(self, made: Call) -> AskedCall:
        self._provisional.pop(made.id, None)  # A result under this id is now the new call's.
        id = made.id
        while not id or id in self._asked:
            id = f"{id}#{len(self._asked)}"
        self._add_alias(made)
        self._asked[id] = AskedCall(replace(made, id=id), made.id, made, len(self._items))
        return self._asked[id]

    def _answer(self, asked: AskedCall, text: str, *, failed: bool, time: datetime | None) -> None:
        """Record a result. What the model was later shown replaces what the tool's span held."""
        decision, text = read_decision(text)
        if decision:
            self._decide(asked, decision)
        failed = failed or asked.call.approval == "rejected"
        if asked.result is None:
            asked.result = len(self._items)
            self._items.append(Result(asked.result, text, asked.call.id, failed, time))
        elif isinstance(earlier := self._items[asked.result], Result):
            self._items[asked.result] = replace(earlier, text=text, error=failed or earlier.error)


def _stopped_to_call(span: Span, request: ModelCall) -> bool:
    reason = get(span.attributes, *_FINISH_REASONS)
    replies = [{"finish_reason": str(reason)}, decoded(get(span.attributes, "traced.output"))]
    return any(map(stopped_to_call, [*replies, *request.outputs]))


def _is_users(item: Item) -> bool:
    return isinstance(item, Message) and item.by == "user"


def _has_calls(items: tuple[Item, ...]) -> bool:
    return any(isinstance(item, Message) and item.calls for item in items)


def _follows_stored_history(span: Span) -> bool:
    parameters = decoded(get(span.attributes, "llm.invocation_parameters"))
    named = {key.rpartition(".")[2]: value for key, value in span.attributes.items()}
    places = (place for place in (parameters, named) if isinstance(place, dict))
    return any(previous_reply(place) for place in places)
