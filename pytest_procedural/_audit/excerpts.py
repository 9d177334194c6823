"""Messages and fires as text: whole for `procedural show`, and in excerpts for failures."""

import textwrap
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence

from pytest_procedural._audit.results.report import ContractInfo, TraceResult
from pytest_procedural._base.text import as_json, clip, first_few, plural, printable
from pytest_procedural._engine.expressions.values import preview
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.language.pack import Pack, secret_names
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Call, Item, Result, Trace

#: Lines of a transcript, each under its message's index.
Excerpt = list[tuple[int, str]]
_BEFORE, _AFTER = 3, 1
FIRES_SHOWN = 3
_WIDTH = 150


def _call(call: Call, width: int, mask: Mask) -> str:
    if isinstance(given := mask.data(call.args), str):
        return f"{clip(call.tool, 80)}({as_json(given, width)})"
    args = ", ".join([f"{name}={preview(value, width)}" for name, value in given.items()])
    return f"{clip(call.tool, 80)}({printable(args[: 2 * width])})"


def _lines(message: Item, width: int, mask: Mask, *, overruled: bool) -> Iterator[tuple[str, str]]:
    text = mask.text(message.text)
    if isinstance(message, Result):
        yield "error" if message.failed != overruled else "result", clip(text, width)
        return
    if message.text.strip() or not message.calls:
        if len(text) > width:  # What a message asks or agrees to is usually at its end.
            start, end = text[: width // 2].rsplit(None, 1), text[-width // 2 :].split(None, 1)
            text = " ".join([*start[:1], "...", *end[-1:]])
        yield message.by, clip(text, width + 10)
    for call in message.calls:
        yield message.by, f"calls {_call(call, width, mask)}"


def excerpt(
    trace: Trace, fires: Iterable[Fire], packs: Iterable[Pack], overruled: Collection[int]
) -> Excerpt:
    """The messages around the fires, for a failure to show.

    The packs say what else to mask, and `overruled` is that of the trace's `TraceResult`.
    """
    mask = Mask(secret_names(packs), [trace])
    indexes = [message.index for message in trace.messages]
    wanted = {position for fire in fires for position in _window(indexes, fire)}
    return [
        (indexes[at], f"{who:<6} {text}")
        for at in sorted(wanted)
        for who, text in _lines(trace.messages[at], _WIDTH, mask, overruled=at in overruled)
    ]


def _window(indexes: Sequence[int], fire: Fire) -> range:
    start, stop = bisect_left(indexes, fire.message), bisect_right(indexes, fire.message)
    return range(max(start - _BEFORE, 0), min(stop + _AFTER + (fire.call or 0), len(indexes)))


def _position(fire: Fire) -> str:
    where = f"message {fire.message}"
    if fire.call is not None:
        fates = {True: "the tool refused it", False: "it went through", None: "it got no answer"}
        fate = "it failed, and may have run in part" if fire.partly else fates[fire.refused]
        return f"{where}, call {fire.call}: {fire.tool} ({fate})"
    return f"{where}, which opened the obligation" if fire.at_end else where


def _reasons(fire: Fire) -> Iterator[str]:
    for item in fire.evidence:
        if item.value is None:
            yield f"{item.name}: never seen"
        else:
            source = "" if item.message is None else f"  (message {item.message})"
            yield f"{item.name} = {item.value}{source}"
    if fire.hint:
        yield f"instead: {fire.hint}"
    if fire.judged:
        yield "A model's judgement had a part in this fire."


def failure(contract: str, info: ContractInfo, fires: Sequence[Fire], lines: Excerpt) -> list[str]:
    """Why one contract fired in one trace. The first line can stand alone."""
    text = [f"{contract}: {fires[0].explanation}"]
    if info.source:
        text.append(f"  policy section: {info.source}")
    indexes = sorted({index for index, _ in lines})
    for position, fire in enumerate(fires[:FIRES_SHOWN]):
        text += ["", f"  at {_position(fire)}"]
        if position and fire.explanation != fires[0].explanation:
            text.append(f"    {fire.explanation.removeprefix(info.says).strip()}")
        text += [f"    {reason}" for reason in _reasons(fire)]
        near = {indexes[at] for at in _window(indexes, fire)}
        if near:
            text.append("")
        text += [
            f"  {'>' if i == fire.message else ' '} {i:>3} {line}" for i, line in lines if i in near
        ]
    if rest := fires[FIRES_SHOWN:]:
        places = first_few([str(fire.message) for fire in rest], 20)
        text += ["", f"  and {plural(len(rest), 'more fire')}, at message {places}"]
    return text


def unknown_failure(contract: str, info: ContractInfo, result: TraceResult) -> list[str]:
    """Why one contract is unknown in one trace. The first line can stand alone."""
    text = [f"{contract} could not be decided: {info.says}", f"  why:   {result.reasons[contract]}"]
    if (others := result.undecided.get(contract, 1) - 1) > 0:
        text.append(f"  also:  undecided in {plural(others, 'other place')}")
    if remedy := result.remedies.get(contract):
        text.append(f"  fix:   {remedy}")
    return text


def transcript(
    trace: Trace,
    fires: Sequence[Fire],
    packs: Iterable[Pack],
    width: int,
    limit: int,
    overruled: Collection[int] = (),
) -> Iterator[str]:
    """The whole conversation, each text cut at `limit`, with fires and blocked drafts in place."""

    def wrapped(head: str, text: str) -> list[str]:
        room = max(width, len(head) + 30)
        lines = textwrap.wrap(text, room, initial_indent=head, subsequent_indent=" " * len(head))
        return lines or [head]

    mask = Mask(secret_names(packs), [trace])
    drafts, fires = [*trace.blocked], [*fires]
    indexes = [message.index for message in trace.messages]
    steps = zip((None, *trace.messages), (*indexes, None), strict=True)
    for at, (message, following) in enumerate(steps, start=-1):
        if message:
            for who, text in _lines(message, limit, mask, overruled=at in overruled):
                yield from wrapped(f"{message.index:>4} {who:<6} ", text)
        while fires and (following is None or (message and fires[0].message < following)):
            fire = fires.pop(0)
            yield f"  !! FIRE {fire.contract}, at {_position(fire)}"
            for reason in (fire.explanation, *_reasons(fire)):
                yield from wrapped("  !!   ", reason)
            if fire.id:
                ruled = fire.reason or (fire.state == "accepted" and "accepted by the snapshot")
                yield f"  !!   {fire.severity}, id {fire.id}" + (f"; {ruled}" if ruled else "")
        while drafts and (following is None or drafts[0].message <= following):
            draft = drafts.pop(0)
            what = ", ".join(_call(call, limit, mask) for call in draft.calls)
            what = what or clip(mask.text(draft.text), limit)
            yield from wrapped("  -- BLOCKED, never ran: ", what)
            yield from wrapped("  --   ", clip(mask.text(draft.feedback), limit))
