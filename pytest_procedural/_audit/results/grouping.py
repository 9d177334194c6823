"""Joins runs that repeat one evaluation, so that the repeats become trials."""

from collections import Counter
from collections.abc import Sequence

from pytest_procedural._audit.results.report import LeftOut, RunReport, TraceResult, every_fire
from pytest_procedural._base.errors import InputError, nearest

FIELDS = ("domain", "model", "mode", "policy")


def group_fields(given: str | Sequence[str] | None) -> tuple[str, ...]:
    words = given.replace(",", " ").split() if isinstance(given, str) else given or ()
    for word in words:
        if word not in FIELDS:
            raise InputError("group-by", f"unknown field `{word}`.{nearest(word, FIELDS)}")
    return tuple(words)


def group_name(run: RunReport, fields: Sequence[str]) -> str:
    values = {
        "domain": run.domain,
        "model": run.model,
        "mode": "solo" if run.solo else "dialogue",
        "policy": "+".join(run.policies[:3]),
    }
    if missing := [field for field in fields if not values[field]]:
        cause = f"cannot be grouped by {missing[0]}: its traces record none, or more than one."
        raise InputError(run.name, cause)
    return "-".join(str(values[field]) for field in fields)


def join(name: str, runs: Sequence[RunReport]) -> RunReport:
    """Makes one run of several. It renumbers their trials in place, in the order of their names."""
    first, *rest = runs = sorted(runs, key=lambda run: run.name)
    for run in rest:
        if run.solo != first.solo or run.policies != first.policies:
            field = "mode" if run.solo != first.solo else "policy"
            raise InputError(
                name,
                f"`{first.name}` and `{run.name}` differ in {field}, so they are not repeats. "
                f"Add `{field}` to the fields to group by, or keep them in separate folders.",
            )
    taken: Counter[str] = Counter()
    for run in runs:
        trials = {}
        records: list[TraceResult | LeftOut] = [*run.results, *run.left_out]
        for record in sorted(records, key=lambda record: record.trial):
            record.source = run.name, record.trial
            trials[record.task, record.trial] = taken[record.task]
            record.trial = taken[record.task]
            taken[record.task] += 1
        for fire in every_fire(run):
            fire.trial = trials[fire.task, fire.trial]
    planned = [run.planned_trials or 0 for run in runs]
    return RunReport(
        name=name,
        domain=first.domain if all(run.domain == first.domain for run in rest) else None,
        model=first.model if all(run.model == first.model for run in rest) else None,
        solo=first.solo,
        policies=first.policies,
        policy_drift=sorted({pack for run in runs for pack in run.policy_drift}),
        planned_trials=sum(planned) if all(planned) else None,
        unknown_tools=sorted({tool for run in runs for tool in run.unknown_tools}),
        contracts={id: counts for run in runs for id, counts in run.contracts.items()},
        warnings=[*dict.fromkeys(warning for run in runs for warning in run.warnings)],
        left_out=[trace for run in runs for trace in run.left_out],
        results=[result for run in runs for result in run.results],
        fires=[fire for run in runs for fire in run.fires],
    )
