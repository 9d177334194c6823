"""The transcripts that the HTML report carries: as many as fit, the most telling first."""

import heapq
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from pytest_procedural._audit.results.report import Report, RunReport, TraceResult, origin_of_trace
from pytest_procedural._base.text import clip, printable
from pytest_procedural._reports.html.calls import shown_call, shown_text
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Message, Pairing, Run, Trace
from pytest_procedural._traces.readers.stubs import full_trace

BUDGET = 16 << 20

#: The position of a run in the report, and of a trace in the run's results.
TracePosition = tuple[int, int]


@dataclass(slots=True)
class Transcripts:
    packed: dict[TracePosition, str]
    too_large: list[TracePosition]
    not_found: int
    commands: dict[str, str]  #: For the search, by `run-position`, those of each packed transcript.


def pack(data: bytes) -> str:
    """What the page's `unpack` reads. Base64 holds nothing that could end a script element."""
    return b64encode(zlib.compress(data, 4)).decode()


def collect(report: Report, runs: Iterable[Run]) -> Transcripts:
    """Packs the most telling transcripts that fit in `BUDGET`, whatever order the runs come in."""
    wanted = {}
    for number, run in enumerate(report.runs):
        for position, (result, rank) in enumerate(zip(run.results, _ranks(run), strict=True)):
            wanted[origin_of_trace(run, result)] = rank, (number, position), result
    ranked = sorted((rank, place) for rank, place, _ in wanted.values())
    order = {place: n for n, (_, place) in enumerate(ranked)}
    kept: list[tuple[int, TracePosition, str]] = []  # A heap, the least interesting first.
    commands: dict[TracePosition, str] = {}
    found, size, cut = set(), 0, len(order)
    for source in runs:
        for trace in source.traces:
            key = printable(source.name), printable(trace.task), trace.trial
            if key not in wanted or not _same(trace := full_trace(trace), wanted[key][2]):
                continue
            _, place, result = wanted.pop(key)
            found.add(place)
            if order[place] < cut:
                mask = Mask(report.secrets, [trace])
                text = pack(msgspec.json.encode(shown := _transcript(trace, result, mask)))
                commands[place] = _commands(shown)
                heapq.heappush(kept, (-order[place], place, text))
                size += len(text)
            while size > BUDGET:
                last, dropped, text = heapq.heappop(kept)
                del commands[dropped]
                cut, size = -last, size - len(text)
        del source  # Or this run would stay in memory while the next is read.
    packed = dict(sorted((place, text) for _, place, text in kept))
    searched = {"{}-{}".format(*place): text for place, text in sorted(commands.items()) if text}
    return Transcripts(packed, sorted(found - packed.keys()), len(order) - len(found), searched)


def _ranks(run: RunReport) -> Iterator[tuple[int, int]]:
    """A sort key for each of the run's traces, which puts the most telling first.

    New fires lead, then other fires and blocked drafts, unknowns, failures and successes. Within a
    tier the contracts take turns, so that a rare one keeps its examples beside a common one.
    """
    compared = run.gate and run.gate.change
    new = {(fire.task, fire.trial) for fire in run.fires if compared and fire.state == "new"}
    seen: Counter[tuple[int, str]] = Counter()
    for result in run.results:
        if (result.task, result.trial) in new:
            tier = 0
        elif result.violated or result.blocked:
            tier = 1
        elif result.unknown:
            tier = 2
        else:
            tier = 4 if result.success else 3
        groups = [(tier, contract) for contract in result.violated or [""]]
        seen.update(groups)
        yield tier, min(seen[group] for group in groups)


def _same(trace: Trace, result: TraceResult) -> bool:
    """Whether the trace read again is the one judged, since regenerated traces keep their names."""
    recorded = (
        (result.reward, trace.reward),
        (result.cost, trace.cost),
        (result.duration, trace.duration),
        (result.ending, trace.ending and printable(trace.ending)),
    )
    return all(judged is None or judged == read for judged, read in recorded)


def _transcript(trace: Trace, result: TraceResult, mask: Mask) -> dict[str, Any]:
    pairing = Pairing()
    entries = []
    for position, message in enumerate(trace.messages):
        text = shown_text(mask.text(message.text))
        entry: dict[str, Any] = {"index": message.index, "text": text}
        if isinstance(message, Message):
            calls = [shown_call(call, mask) for call in message.calls]
            agent = message.agent and clip(mask.text(message.agent), 60)
            entry |= {
                "by": message.by,
                "calls": calls,
                "agent": agent,
                "delegated": message.delegated,
            }
            if calls:
                pairing.asked(
                    [(c.id, (message.index, n, calls[n])) for n, c in enumerate(message.calls)]
                )
        else:
            asked, answers, call = pairing.answered(message.id) or (None, None, dict[str, str]())
            failed = message.failed != (position in result.overruled)
            entry |= {"by": "tool", "tool": call.get("tool"), "gist": call.get("gist")}
            entry |= {"asked": asked, "answers": answers, "failed": failed}
        entries.append(entry)
    return {
        "ticket": trace.ticket and shown_text(mask.text(trace.ticket)),
        "entries": entries,
        "drafts": [
            {"text": shown_text(mask.text(d.text)), "calls": [shown_call(c, mask) for c in d.calls]}
            for d in trace.blocked
        ],
    }


def _commands(transcript: dict[str, Any]) -> str:
    calls = (call for entry in transcript["entries"] for call in entry.get("calls", ()))
    return "\n".join(call["args"] for call in calls if call["form"] == "command")
