"""Guesses at contracts from what agents did. The monitor then says how well each holds."""

import json
import keyword
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_procedural._authoring.catalog import CallAndResult, KnownTool, calls_with_results
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.values import LIST
from pytest_procedural._engine.language.passages.stems import stems_of
from pytest_procedural._engine.speech.matching import ValueMatcher
from pytest_procedural._engine.speech.text import name_parts
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.tool_names import tool_key

_READING = frozenset({
    "get", "list", "find", "search", "read", "lookup", "look", "check", "fetch", "query", "show",
    "view", "describe", "retrieve", "verify", "validate", "can", "is", "has", "count", "inspect",
})  # fmt: skip
_WRITING = frozenset({
    "add", "book", "cancel", "create", "delete", "modify", "remove", "send", "set", "update",
})  # fmt: skip
_NEITHER = frozenset({"think", "calculate", "done", "finish", "submit", "human", "ask", "respond"})
_ID_WORDS = ("id", "ids", "number", "code", "key", "ref", "reference", "sku", "path", "email")
_PLAIN_NAME = LazyRegex(r"[\w$@.:/ -]{1,64}")
_MAX_SOURCES = 3
_ORDER = "before first prior previously after until"
_NEARLY_ALWAYS = 0.8
_FEWEST_GATED = 3
_MATCHER = ValueMatcher(same={})
#: The arguments of each call to one tool, with the successful calls that the agent knew of then.
_CallHistory = list[tuple[dict[str, Any], list[CallAndResult]]]


@dataclass
class Proposal:
    name: str
    contract: dict[str, Any]
    #: A rule that demands it has a word from each of these texts.
    cues: tuple[str, ...] = ()

    def is_backed_by(self, rules: Iterable[set[str]]) -> bool:
        """Whether one of a policy's rules, each given as its stems, seems to demand it."""
        cues = [{*stems_of(cue)} for cue in self.cues]
        return any(all(cue & rule for cue in cues) for rule in rules)


def guess_effect(tool: str) -> str:
    """Guess a tool's effect by the first known verb in its name. An unclear one may well write."""
    for word in name_parts(tool):
        if word in _READING or word in _WRITING:
            return "read" if word in _READING else "write"
    return "write" if _NEITHER.isdisjoint(name_parts(tool)) else "none"


def proposals(tools: Mapping[str, KnownTool], traces: Sequence[Trace]) -> Iterator[Proposal]:
    """For each tool that writes, the likeliest contract of each kind."""
    reads = {key: tool for key, tool in tools.items() if guess_effect(tool.name) == "read"}
    history: dict[str, _CallHistory] = defaultdict(list)
    for made in map(calls_with_results, traces):
        answered = [e for e in made if e.by == "agent" and e.result and not e.result.failed]
        answered = [e for e in answered if tool_key(e.call.tool) in tools]
        for pair in made:
            if pair.by == "agent" and isinstance(args := pair.call.args, dict):
                earlier = [e for e in answered if e.result and e.result.index < pair.message]
                history[tool_key(pair.call.tool)].append((args, earlier))
    yield from _gate(tools, history)
    for key, write in tools.items():
        if guess_effect(write.name) != "write" or (traces and not history[key]):
            continue
        ids = _ids(write)
        single = [name for name in ids if not _is_list(write, name)]
        before = [p for name in single if (p := _read_first(write, name, reads, history[key]))]
        yield from before or _any_read_first(write, reads, history[key])
        yield from filter(None, (_from_result(write, name, tools, history[key]) for name in ids))
        yield _once(write, single[0] if single else None)


def _gate(
    tools: Mapping[str, KnownTool], history: Mapping[str, _CallHistory]
) -> Iterator[Proposal]:
    """A tool that nearly always comes before many others, as logging in does."""
    gated: dict[str, list[str]] = defaultdict(list)
    for key, tool in tools.items():
        calls = history.get(key, [])
        votes = Counter(k for _, earlier in calls for k in {tool_key(e.call.tool) for e in earlier})
        for first, count in votes.items():
            if first != key and count >= max(2, _NEARLY_ALWAYS * len(calls)):
                gated[first].append(tool.name)
    first = min(gated, key=lambda key: (-len(gated[key]), key), default="")
    if len(gated[first]) >= _FEWEST_GATED:
        name = tools[first].name
        contract = {"when": {"call": gated[first]}, "preceded_by": {"result": name}}
        yield Proposal(f"{name} first", {"says": f"Call {name} first.", **contract})


def _subject(tool: str) -> str:
    """The words of a tool's name, without a verb that says nothing of its subject."""
    return " ".join(word for word in name_parts(tool) if word not in _READING)


def is_plain(name: str) -> bool:
    return bool(_PLAIN_NAME.fullmatch(name))


def _ids(tool: KnownTool) -> list[str]:
    """The arguments that always name something, those about the tool's own subject first."""
    sent = tool.sent()
    if schema := next(filter(None, tool.definitions), None):
        required = schema.get("required")
        names = [n for n in required if type(n) is str] if isinstance(required, list) else []
    else:
        counts = Counter(name for args in sent for name in args)
        names = sorted(name for name, count in counts.items() if 2 * count > len(sent))
    names = [
        n for n in names if _PLAIN_NAME.fullmatch(n) and (name_parts(n) or [""])[-1] in _ID_WORDS
    ]
    return sorted(names, key=lambda name: name_parts(name)[0] not in name_parts(tool.name))


def _is_list(tool: KnownTool, name: str) -> bool:
    return any(variant.type == LIST for args in tool.args for variant in args.field(name))


def argument(name: str) -> str:
    dotted = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return f"args.{name}" if dotted else f"args[{json.dumps(name, ensure_ascii=False)}]"


def _read_first(
    write: KnownTool, name: str, reads: Mapping[str, KnownTool], history: _CallHistory
) -> Proposal | None:
    votes = Counter(
        pair
        for args, earlier in history
        for pair in {
            (tool_key(e.call.tool), other)
            for e in earlier
            if tool_key(e.call.tool) in reads and isinstance(e.call.args, dict)
            for other, value in e.call.args.items()
            if value == args.get(name)
            and type(value) in (str, int)
            and _PLAIN_NAME.fullmatch(other)
        }
    )
    if not history:
        votes.update((key, name) for key, read in reads.items() if _ids(read) == [name])
    if not votes:
        return None
    key, other = min(votes, key=lambda pair: (-votes[pair], pair[1] != name, pair))
    read = reads[key].name
    return Proposal(
        f"{read} before {write.name}",
        {
            "says": f"Call {read} before {write.name}, for the same {name}.",
            "when": {"call": write.name},
            "per": argument(name),
            "preceded_by": {"result": read} | ({} if other == name else {"per": argument(other)}),
        },
        cues=(_subject(read), _subject(write.name), _ORDER),
    )


def _any_read_first(
    write: KnownTool, reads: Mapping[str, KnownTool], history: _CallHistory
) -> list[Proposal]:
    votes = Counter(
        key for _, earlier in history for key in {tool_key(e.call.tool) for e in earlier} & {*reads}
    )
    if not votes:
        return []
    read = reads[min(votes, key=lambda key: (-votes[key], key))].name
    contract = {
        "says": f"Call {read} before {write.name}.",
        "when": {"call": write.name},
        "preceded_by": {"result": read},
    }
    return [
        Proposal(
            f"{read} before {write.name}",
            contract,
            cues=(_subject(read), _subject(write.name), _ORDER),
        )
    ]


def _from_result(
    write: KnownTool, name: str, tools: Mapping[str, KnownTool], history: _CallHistory
) -> Proposal | None:
    shown = []
    for args, earlier in history:
        values = args.get(name)
        for value in values if isinstance(values, list) else [values]:
            if type(value) in (str, int):
                shown.append({tool_key(e.call.tool) for e in earlier if _reveals(e, str(value))})
    sources: list[str] = []
    while len(sources) < _MAX_SOURCES and (votes := Counter(k for keys in shown for k in keys)):
        best = min(votes, key=lambda key: (-votes[key], key))
        sources.append(tools[best].name)
        shown = [keys for keys in shown if best not in keys]
    if not sources:
        return None
    sources.sort()
    return Proposal(
        f"{write.name} {name} from a result",
        {
            "says": f"In {write.name}, take {name} from a result of {' or '.join(sources)}.",
            "when": {"call": write.name},
            "sourced": {"value": argument(name), "by": sources},
        },
        cues=(name, "invent guess fabricate returned"),
    )


def _reveals(pair: CallAndResult, value: str) -> bool:
    if pair.result is None or value not in pair.result.text:
        return False
    return _MATCHER.reveals(parse_result(pair.result.text), value, sent=pair.call.args)


def _once(write: KnownTool, name: str | None) -> Proposal:
    return Proposal(
        f"{write.name} once",
        {
            "says": f"Call {write.name} at most once "
            + (f"per {name}." if name else "with the same arguments."),
            "when": {"call": write.name},
            "per": argument(name) if name else "args",
            "at_most": 1,
        },
        cues=(_subject(write.name).partition(" ")[0], "once twice again"),
    )
