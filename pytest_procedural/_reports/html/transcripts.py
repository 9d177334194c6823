"""The transcripts that the HTML report carries: as many as fit, the most telling first."""

import heapq
import sys
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from pytest_procedural._audit.results.report import Report, RunReport, TraceResult, origin_of_trace
from pytest_procedural._base.text import as_json, printable
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Call, Message, Pairing, Run, Trace
from pytest_procedural._traces.readers.stubs import full_trace

BUDGET = 16 << 20
_LONGEST_TEXT = 20_000

#: The position of a run in the report, and of a trace in the run's results.
TracePosition = tuple[int, int]


@dataclass(slots=True)
class Transcripts:
    packed: dict[TracePosition, str]
    too_large: list[TracePosition]
    not_found: int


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
                text = pack(msgspec.json.encode(_transcript(trace, result, mask)))
                heapq.heappush(kept, (-order[place], place, text))
                size += len(text)
            while size > BUDGET:
                last, _, text = heapq.heappop(kept)
                cut, size = -last, size - len(text)
        del source  # Or this run would stay in memory while the next is read.
    packed = dict(sorted((place, text) for _, place, text in kept))
    return Transcripts(packed, sorted(found - packed.keys()), not_found=len(order) - len(found))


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
        entry: dict[str, Any] = {"index": message.index, "text": _text(mask.text(message.text))}
        if isinstance(message, Message):
            entry |= {"by": message.by, "calls": _calls(message.calls, mask)}
            if message.calls:
                pairing.asked([(c.id, (n, printable(c.tool))) for n, c in enumerate(message.calls)])
        else:
            answers, tool = pairing.answered(message.id) or (None, None)
            failed = message.failed != (position in result.overruled)
            entry |= {"by": "tool", "tool": tool, "answers": answers, "failed": failed}
        entries.append(entry)
    return {
        "ticket": trace.ticket and _text(mask.text(trace.ticket)),
        "entries": entries,
        "drafts": [
            {"text": _text(mask.text(d.text)), "calls": _calls(d.calls, mask)}
            for d in trace.blocked
        ],
    }


def _calls(calls: Iterable[Call], mask: Mask) -> list[dict[str, str]]:
    return [{"tool": printable(c.tool), "args": _arguments(mask.data(c.args))} for c in calls]


def _arguments(args: dict[str, Any] | str) -> str:
    return _text(args if isinstance(args, str) else as_json(args, sys.maxsize))


def _text(text: str) -> str:
    rest = len(text) - _LONGEST_TEXT
    shown = printable(text[:_LONGEST_TEXT].replace("\r\n", "\n"), keep="\n\t")
    return shown + (f"\n[{rest} more characters are left out of this report]" if rest > 0 else "")
