"""Compares a trace with its raw log, and marks as unread whatever the reader missed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pytest_procedural._base.json_data import Json, as_json_text, dumps
from pytest_procedural._base.text import clip
from pytest_procedural._traces.model import (
    ANYWHERE,
    BEFORE,
    CALLS,
    EVERYTHING,
    Call,
    Item,
    Message,
    MissingKind,
    Pairing,
    Result,
    Trace,
    Unread,
)
from pytest_procedural._traces.readers.coercion import decoded, dig, first, plain
from pytest_procedural._traces.readers.completeness import keys, text_calls
from pytest_procedural._traces.readers.completeness.code import calls_in_code
from pytest_procedural._traces.readers.completeness.schemas import outside_schema
from pytest_procedural._traces.readers.completeness.search import Hit, find_hits, spoken_texts
from pytest_procedural._traces.readers.streams import joined
from pytest_procedural._traces.tool_names import tool_key

_PLAIN_KEYS = frozenset(
    {"role", "content", "tool_calls", "tool_call_id", "name", "id", "error", "turn_idx", "raw_data"}
    | {"timestamp", "cost", "usage", "requestor"}
)
_PLAIN_CALL_KEYS = frozenset({"id", "name", "arguments", "requestor"})
_FINISH_REASONS = ("finish_reason", "finishReason", "stop_reason", "stopReason")
_LONG_ID = 12  # A shorter id may be in a text by chance.
_RESULT_BODIES = frozenset({"content", "parts", "output", "result", "response", "artifact"})


def mark_unread(
    trace: Trace,
    *,
    turns: Sequence[Any] = (),
    rest: Any = None,
    copies: Any = None,
    aliases: Iterable[Call] = (),
    bare_calls: bool = True,
    answered: bool = True,
) -> None:
    """Add to `trace.unread` whatever its source shows that it lacks.

    `turns` are the source's messages, by the trace's numbers, and `rest` is what lies around them.
    `copies` may hold words that never reached the user, so only calls count there. `aliases` are
    other forms in which the trace's calls were recorded. Without `bare_calls`, JSON in the agent's
    text is known to have gone to the user. Without `answered`, a call may lack its result.
    """
    known = _TraceIndex(trace.messages, aliases)
    found = [
        *trace.unread,
        *_unpaired(trace.messages, answered=answered),
        *_calls_in_text(trace, bare_calls=bare_calls),
        *calls_in_code(trace),
        *(unread for index, turn in enumerate(turns) for unread in known.check_turn(turn, index)),
        *known.check_rest(rest, words=True),
        *known.check_rest(copies, words=False),
    ]
    trace.unread = tuple(dict.fromkeys(found))


def unread_in_turn(turns: Sequence[Any], items: Sequence[Item], start: int) -> list[Unread]:
    """What one live turn shows and its items lack. Its first entry is the message `start`."""
    if len(turns) == 1 and type(turns[0]) is dict and _is_plain(turns[0], items):
        return (
            [*_calls_in_text(Trace(messages=tuple(items)), bare_calls=False)]
            if items[0].text
            else []
        )
    known = _TraceIndex(items)
    found = [u for index, turn in enumerate(turns, start) for u in known.check_turn(turn, index)]
    return [*found, *_calls_in_text(Trace(messages=tuple(items)), bare_calls=False)]


def stopped_to_call(reply: Any) -> bool:
    """Whether a reply, or a message, says that the model finished in order to call a tool."""
    if not isinstance(reply, dict):
        return False
    choices = first(reply, "choices", "candidates")
    places = [
        reply,
        reply.get("response_metadata"),
        *(choices[:1] if isinstance(choices, list) else ()),
    ]
    reasons = (dig(place, key) for place in places for key in _FINISH_REASONS)
    return any(isinstance(reason, str) and keys.has(reason, keys.TOOL) for reason in reasons)


def first_outside_traces(rest: Any, traces: Sequence[Trace]) -> Unread | None:
    """A call or a turn in the part of a file that went into none of its traces."""
    if next(find_hits(rest), None) is None:
        return None
    known = _TraceIndex([item for trace in traces for item in trace.messages])
    return next(known.check_rest(rest, words=True), None)


def _unpaired(items: Sequence[Item], *, answered: bool) -> Iterator[Unread]:
    """Results that answer no call, and calls whose results are missing though the agent went on."""
    pairing, latest = Pairing(), None
    waiting: dict[int, tuple[Message, Call]] = {}
    given: set[tuple[str, str]] = set()
    count = 0
    for item in items:
        if isinstance(item, Message):
            latest = item if item.by == "agent" or item.calls else latest
            if item.calls:
                pairing.asked([(call.id, count + n) for n, call in enumerate(item.calls)])
                waiting |= {count + n: (item, call) for n, call in enumerate(item.calls)}
                count += len(item.calls)
            continue
        if (number := pairing.answered(item.id)) is not None:
            del waiting[number]
        elif not (item.id and (item.id, item.text) in given):  # Else it is logged twice.
            yield from _orphan(item, latest)
        given.add((item.id, item.text))
    for message, call in waiting.values() if answered else ():
        if latest is not message and call.approval not in ("pending", "rejected"):
            reason = f"the result of `{clip(call.tool, 60)}` in message {message.index} is missing"
            yield Unread(reason, frozenset({"results"}), message.index, frozenset({call.tool}))


def _orphan(result: Result, latest: Message | None) -> Iterator[Unread]:
    """The unread part that a result without a call shows. `latest` is the agent's last message."""
    reason = f"message {result.index} answers a call that the trace lacks"
    if latest is None:
        yield Unread(f"the history is trimmed: {reason}", EVERYTHING, BEFORE)
    elif result.id or not latest.calls or latest.index != result.index:
        yield Unread(reason, CALLS, latest.index)  # Else one step's call has several observations.


def _calls_in_text(trace: Trace, *, bare_calls: bool) -> Iterator[Unread]:
    """Calls in the agent's text, unless the same turn has them as calls too."""
    messages = [item for item in trace.messages if isinstance(item, Message)]
    tools = {*(trace.tools or ()), *(call.tool for message in messages for call in message.calls)}
    by_id = {call.id: call.tool for call in _calls_in(messages) if len(call.id) >= _LONG_ID}
    for position, message in enumerate(messages):
        if message.by != "agent" or not (text := message.text):
            continue
        tags = text_calls.count_tags(text)
        bare = [*text_calls.unmarked(text, tools)] if bare_calls else []
        following = messages[position + 1].text if position + 1 < len(messages) else ""
        reason = f"message {message.index} has a call written as text, which is not read"
        if not (tags or bare):
            if bare_calls and not message.calls and text_calls.was_run(text, following):
                yield Unread(reason, CALLS, message.index)
            continue
        made = [call.tool for call in message.calls]
        for later in range(position + 1, len(messages)):  # A tool's span may have the call.
            if messages[later].text or "batches" not in trace.gaps:
                break
            made += [call.tool for call in messages[later].calls]
        names = text_calls.names_in(text) if tags else frozenset(bare)
        made += [tool for id, tool in by_id.items() if id in names]  # The text quotes the call.
        if sum(tool in names for tool in made) < tags or not {*bare} <= {*made}:
            ran = tags or text_calls.is_output(following)
            yield Unread(reason, CALLS if ran else _missing("calls"), message.index, names)


class _TraceIndex:
    """A trace's messages and calls, indexed for comparing with the hits in its source."""

    def __init__(self, items: Sequence[Item], aliases: Iterable[Call] = ()) -> None:
        self._at: defaultdict[int, list[Item]] = defaultdict(list)
        self._calls: defaultdict[str, list[Call]] = defaultdict(list)
        self._by_id: defaultdict[tuple[str, str], list[Call]] = defaultdict(list)
        self._arguments: set[tuple[str, str]] = set()
        self._latest: list[Item] = []  # The items of the latest turn that had any.
        for item in items:
            self._at[item.index].append(item)
        for call in (*_calls_in(items), *aliases):
            self._calls[tool_key(call.tool)].append(call)
            self._by_id[tool_key(call.tool), call.id].append(call)
            self._arguments.add((tool_key(call.tool), _canonical(call.args)))
        self._named = {*self._by_id}
        self._edited = {call.id for call in _calls_in(items) if call.approval == "edited"}
        self._ids = {id for _, id in self._named} | {i.id for i in items if isinstance(i, Result)}
        self._texts = [item.text for item in items if item.text]
        self._end = max(self._at, default=0) + 1

    def check_turn(self, turn: Any, index: int) -> Iterator[Unread]:
        turn, own = plain(turn), self._at.get(index, [])
        self._latest = own or self._latest  # Several entries may have been read as one message.
        if not isinstance(turn, dict) or _is_plain(turn, own) or keys.speaker(turn) == "system":
            return
        if turn.get("partial") is True and not own:  # A streamed piece, which a later turn repeats.
            return
        where = f"message {index}"
        results = [item for item in own if isinstance(item, Result)]
        yield from outside_schema(turn, index)
        if stopped_to_call(turn) and not any(_calls_in(self._latest)):
            yield Unread(f"{where} finished for a tool call, and holds none", CALLS, index)
        for hit in find_hits(turn):
            if hit.kind == "call":
                yield from self._check_call(hit, where, index)
            elif hit.kind == "result" and not results and self._ids.isdisjoint(hit.ids):
                yield _unread_call(hit, where, index)
            elif (
                hit.kind == "result"
                and not all(r.text for r in results)
                and _has_unread_fields(hit)
            ):
                yield Unread(f"{where} has a result that is not read", _missing("results"), index)
        spoken = ((key, _untagged(text, own)) for key, text in spoken_texts(turn))
        if said := [item for item in self._latest if isinstance(item, Message)]:
            text_read = "\n".join(message.text for message in said)
            for key, text in spoken:
                if not _within(text, [text_read]):
                    reason = f"{where} has text under `{clip(key, 40)}` that is not read"
                    yield _unread_words(reason, said[0].by, said[0].index, text)
        elif results:
            for key, text in spoken if keys.speaker(turn) == "user" else ():
                reason = f"{where} has text under `{clip(key, 40)}` that is not read"
                if text.strip():
                    yield _unread_words(reason, "user", index, text)

    def _check_call(self, hit: Hit, where: str, index: int) -> Iterator[Unread]:
        tool = tool_key(hit.tool)
        if not tool and any(_is_nameless(hit, call) for call in _calls_in(self._latest)):
            return
        if self._is_read(hit):
            return
        here = [call for call in _calls_in(self._latest) if tool_key(call.tool) == tool]
        if _lost_arguments(hit, here):
            yield _unread_arguments(hit, where, index)
        elif not (self._has_id(hit) or any(_same_arguments(hit, call) for call in here)):
            yield _unread_call(hit, where, index)

    def _is_read(self, hit: Hit) -> bool:
        """A quick test that settles nearly every hit: a call has its id and its arguments."""
        same = (call for id in hit.ids for call in self._by_id.get((tool_key(hit.tool), id), ()))
        return any(call.args == hit.args for call in same)

    def _has_id(self, hit: Hit) -> bool:
        tool = tool_key(hit.tool)
        return any((tool, id) in self._named or id in self._edited for id in hit.ids)

    def check_rest(self, rest: Any, *, words: bool) -> Iterator[Unread]:
        for hit in find_hits(rest):
            if not hit.tool and hit.args is not None and not self._ids.isdisjoint(hit.ids):
                continue
            position = self._end if hit.in_reply and words else ANYWHERE
            where = "the reply" if hit.in_reply and words else "the source"
            tool = tool_key(hit.tool)
            known = self._calls.get(tool, [])
            same = [call for id in hit.ids for call in self._by_id.get((tool, id), ())]
            is_known = (
                hit.kind == "call" and not same and (tool, _canonical(hit.args)) in self._arguments
            )
            if hit.kind == "call" and not is_known and _lost_arguments(hit, same or known):
                yield _unread_arguments(hit, where, position)
            elif hit.kind == "call" and not self._has_id(hit):
                # A reply that repeats a call under an id of its own makes that call again.
                repeats = position != ANYWHERE and hit.ids and self._ids - {""}
                if repeats or not (is_known or any(_same_arguments(hit, call) for call in known)):
                    yield _unread_call(hit, where, position)
            elif hit.kind == "turn" and words and hit.by in ("agent", "user"):
                for _, text in spoken_texts(hit.record):
                    if not _within(text, self._texts):
                        reason = f"{where} has a turn{_under(hit)} that is not read"
                        yield _unread_words(reason, hit.by, position, text)
        # A log of requests has been joined into one record, whose last request has the last reply.
        requests = rest.get("requests") if isinstance(rest, dict) else None
        last = requests[-1] if isinstance(requests, list) and requests else rest
        for key, reply in last.items() if words and isinstance(last, dict) else ():
            if keys.words(key) in {(word,) for word in keys.REPLY - {"answer"}}:
                yield from self._check_reply(key, joined(decoded(plain(reply))))

    def _check_reply(self, key: str, reply: Any) -> Iterator[Unread]:
        """Unread words in a reply that names no speaker, which are taken to be the agent's."""
        if isinstance(reply, list) and key in ("choices", "candidates"):
            reply = reply[:1]
        for _, text in spoken_texts(reply):
            if not _within(text, self._texts):
                reason = f"the reply under `{key}` is in a form that is not read"
                yield _unread_words(reason, "agent", self._end, text)


def _is_plain(turn: Json, items: Sequence[Item]) -> bool:
    """Whether a message has no room for more than was read. Most are such, and need no search."""
    if any(map(turn.get, turn.keys() - _PLAIN_KEYS)):
        return False
    if not isinstance(turn.get("content"), str | None):
        return False
    if len(items) != 1 or not isinstance(entries := turn.get("tool_calls") or [], list):
        return False
    calls = items[0].calls if isinstance(items[0], Message) else ()
    return len(entries) == len(calls) and all(
        call.args
        or (
            type(entry) is dict
            and _PLAIN_CALL_KEYS.issuperset(entry)
            and entry.get("arguments") == {}
        )
        for call, entry in zip(calls, entries, strict=True)
    )


def _untagged(text: str, items: list[Item]) -> str:
    """A text without its tagged calls or results, if the items have as many and lack the tags."""
    if "<tool_" not in text or any(text in item.text for item in items):
        return text
    results = sum(isinstance(item, Result) for item in items)
    counts = {text_calls.CALL_BLOCK: len([*_calls_in(items)]), text_calls.RESULT_BLOCK: results}
    for block, count in counts.items():
        text = block.sub("", text) if len(block.findall(text)) == count else text
    return text


def _calls_in(items: Iterable[Item]) -> Iterator[Call]:
    return (call for item in items if isinstance(item, Message) for call in item.calls)


def _missing(*parts: MissingKind) -> frozenset[MissingKind]:
    return frozenset(parts)


def _canonical(args: Any) -> str:
    return dumps(sorted(map(dumps, args.items())) if isinstance(args, dict) else args)


def _same_arguments(hit: Hit, call: Call) -> bool:
    """Whether a hit has a call's arguments. A tool that takes free text has it as `input`."""
    return hit.args in (None, call.args) or call.args in ({"input": hit.args}, hit.args or {})


def _is_nameless(hit: Hit, call: Call) -> bool:
    """Whether a hit that names no tool is this call, or the code that it ran."""
    return call.args == hit.record or (call.id in hit.ids and call.args == hit.args)


def _lost_arguments(hit: Hit, calls: list[Call]) -> bool:
    """Whether a call was read as having no arguments, where the source gives it some."""
    same = [call for call in calls if call.id in hit.ids] or calls
    if not any(call.args == {} for call in same) or any(c.args == hit.args for c in same):
        return False
    return (
        _has_unread_fields(hit)
        if hit.args is None
        else isinstance(hit.args, dict) and bool(hit.args)
    )


def _unread_arguments(hit: Hit, where: str, position: int) -> Unread:
    reason = f"{where} has arguments of `{clip(hit.tool, 60)}` that are not read"
    return Unread(reason, _missing("arguments"), position, frozenset({hit.tool}))


def _has_unread_fields(hit: Hit) -> bool:
    """Whether a call or a result holds something under a key that readers pass over."""
    return any(
        isinstance(decoded(value), dict) or (hit.kind == "result" and value is not True)
        for key, value in hit.record.items()
        if value and key not in _RESULT_BODIES and not keys.has(key, keys.METADATA | keys.TOOL)
    )


def _within(text: str, texts: list[str]) -> bool:
    if text in texts:
        return True
    forms = (text.strip(), dumps(text)[1:-1], as_json_text(decoded(text)))
    return any(form in whole for whole in texts for form in forms)


def _under(hit: Hit) -> str:
    return f" under `{clip(hit.key, 40)}`" if hit.key else ""


def _unread_call(hit: Hit, where: str, position: int) -> Unread:
    what = f"a call of `{clip(hit.tool, 60)}`" if hit.tool else f"a {hit.kind}"
    reason = f"{where} has {what}{_under(hit)} that is not read"
    return Unread(reason, CALLS, position, frozenset(filter(None, [hit.tool])))


def _unread_words(reason: str, by: str, position: int, text: str) -> Unread:
    if by == "user":
        return Unread(reason, _missing("user_text"), position)
    calls = text_calls.count_tags(text) or any(text_calls.unmarked(text, ()))
    return Unread(reason, CALLS | {"agent_text"} if calls else _missing("agent_text"), position)
