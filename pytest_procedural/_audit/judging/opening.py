"""What is settled about a run as a whole, before any of its traces is judged."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pytest_procedural._audit.judging.trace_result import imported_scores
from pytest_procedural._audit.results.report import ContractCounts, LeftOut, RunReport
from pytest_procedural._base.errors import InputError, closest
from pytest_procedural._base.text import plural, printable
from pytest_procedural._engine.expressions.event import Header
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import secret_names
from pytest_procedural._engine.language.toolbox import Toolbox
from pytest_procedural._engine.packs.domains import domains_of, infer_domains
from pytest_procedural._engine.packs.selection import Fit, Selection
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Message, Run, Trace, policy_hash, tools_called
from pytest_procedural._traces.readers.stubs import full_trace
from pytest_procedural._traces.tool_names import tool_key


class OpenedRun(NamedTuple):
    report: RunReport  #: It still lacks what comes of judging: results, fires and unknown tools.
    where: Path | str  #: What an error calls the run.
    cases: list[tuple[Trace, str | None]]  #: Each trace to judge, with the domain to judge it by.
    errors: list[InputError]  #: Why the run must not pass, whatever its verdicts.


def open_run(run: Run, selection: Selection) -> OpenedRun:
    """Raises InputError if the run cannot be judged at all. Its traces may be stubs."""
    traces = [trace for trace in run.traces if trace.excluded is None]
    where = Path(run.source) if run.source else run.name
    declared = secret_names(selection.packs)
    left_out = [_left_out(full_trace(t), declared) for t in run.traces if t.excluded is not None]
    if not traces:
        reasons = ", ".join(sorted({trace.reason for trace in left_out}))
        raise InputError(where, f"no trace to judge: {len(run.traces)} were left out ({reasons}).")
    cases = [*zip(traces, infer_domains(selection.packs, traces), strict=True)]
    plans = _Plans(selection, cases)
    if plans.switched_off:
        cause = f"no contract fits: all those of `{plans.switched_off}` are switched off."
        raise InputError(where, f"{cause} See `enabled` and `procedural_off`.")
    if plans.unfit:
        raise InputError(where, _nothing_fits(plans.unfit, selection))
    report = RunReport(
        name=printable(run.name),
        domain=_common(trace.domain or domain for trace, domain in cases),
        model=_common(trace.model for trace in traces),
        solo=all(trace.solo for trace in traces),
        policies=sorted(plans.policies),
        policy_drift=sorted(plans.drifted),
        planned_trials=run.trials,
        contracts={id: ContractCounts() for id in plans.contracts},
        left_out=left_out,
    )
    if plans.drifted:
        report.warnings.append(
            f"the policy text ({', '.join(report.policies[:3])}) is not one that "
            f"`{'`, `'.join(report.policy_drift)}` was written for, so a contract may not match it."
        )
    errors = [InputError(where, cause) for cause in _unchecked(plans, traces)]
    # What an agent did before its trace broke off still happened.
    broken = [trace for trace in run.traces if trace.excluded is not None]
    cases += [(trace, trace.domain or report.domain) for trace in broken]
    return OpenedRun(report, where, cases, errors)


class _Plans:
    """What a run's plans have between them. Each trace may have its own, which its job makes."""

    def __init__(self, selection: Selection, cases: Sequence[tuple[Trace, str | None]]) -> None:
        self.contracts: dict[str, Contract] = {}
        self.policies: set[str] = set()  #: The hashes of the policy texts.
        self.drifted: set[str] = set()  #: The packs that were written for other texts.
        self.offered: set[str] = set()  #: The tools that the agent was given.
        self.unfit: list[Trace] = []  #: The traces that no contract fits.
        self.switched_off = ""  #: A pack that fits one of those, and has no contract left.
        self.toolbox: Toolbox = selection.plan_for(full_trace(cases[0][0]), cases[0][1]).toolbox
        fits: dict[object, bool] = {}
        for trace, domain in cases:
            header = domain, trace.policy, trace.solo, trace.voice, id(trace.tools)
            if header not in fits:
                example = full_trace(trace)
                fit = selection.fit_for(Header(example.policy, trace.solo, domain, trace.voice))
                self._add(fit, example)
                fits[header] = bool(fit.contracts)
            if not fits[header]:
                self.unfit.append(trace)

    def _add(self, fit: Fit, trace: Trace) -> None:
        self.contracts |= {contract.id: contract for contract in fit.contracts}
        self.offered.update(trace.tools or ())
        if fit.packs and not fit.contracts:
            self.switched_off = fit.packs[-1].name
        if trace.policy:
            self.policies.add(found := policy_hash(trace.policy))
            pinned = (
                pack for pack in fit.packs if pack.spec.policies and not pack.spec.policy_varies
            )
            self.drifted.update(pack.name for pack in pinned if found not in pack.originals.hashes)


def _left_out(trace: Trace, declared: Sequence[str]) -> LeftOut:
    reason = printable(Mask(declared, [trace]).text(str(trace.excluded)))
    return LeftOut(printable(trace.task), trace.trial, reason, imported_scores(trace))


def _common(values: Iterable[str | None]) -> str | None:
    known = {value for value in values if value}
    return printable(known.pop()) if len(known) == 1 else None


def _nothing_fits(traces: Sequence[Trace], selection: Selection) -> str:
    domain = _common(trace.domain for trace in traces)
    tools = ", ".join(sorted(tools_called(traces))[:6]) or "none"
    known = ", ".join(sorted({d for pack in selection.packs for d in domains_of(pack)}))
    return (
        f"no contract fits {plural(len(traces), 'trace')} (domain: {domain or 'not recorded'}; "
        f"tools called: {tools}). "
        + (f"The packs loaded fit: {known}. " if known else "")
        + "Name a pack with --contracts, such as `coding` for a coding agent's logs, or start one "
        "with `procedural init`."
    )


def _unchecked(plans: _Plans, traces: Sequence[Trace]) -> Iterator[str]:
    """Why a run that could be judged must still not pass."""
    if not any(type(m) is Message and m.by == "agent" for t in traces for m in t.messages):
        yield "nothing was checked: no trace has a message from the agent."
    # A pack that declares no tools cannot catch a misspelt one at load.
    loose = {id: c for id, c in plans.contracts.items() if not c.context.tools and not c.builtin}
    called = {*map(plans.toolbox.key, tools_called(traces) if loose else ())}
    named = {
        (id, tool_key(name))
        for id, contract in loose.items()
        for pattern in (*contract.when, *contract.form.patterns)
        for name in pattern.names
    }
    known = {name for _, name in named}
    offered = {*map(tool_key, plans.offered)}
    for id, name in sorted(named):
        if name not in called and name not in offered:
            close = closest(name, called - known, cutoff=0.9)
            # One name may end in another on purpose, as `unlock` does in `lock`.
            if close and not (name.endswith(close) or close.endswith(name)):
                yield (
                    f"{id} names the tool `{name}`, which was never called. Did you mean "
                    f"`{close}`? If both exist, list the pack's `tools`."
                )
