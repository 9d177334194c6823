"""Holds a run, or each of its tasks, to the team's floors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from pytest_procedural._audit.gate.policy import Floor, names_run
from pytest_procedural._audit.results.figures import task_order, with_figures
from pytest_procedural._audit.results.report import ContractInfo, RunReport, TraceResult
from pytest_procedural._base.text import first_few, plural, printable


def unmet_floors(
    floors: Iterable[Floor], run: RunReport, info: Mapping[str, ContractInfo]
) -> Iterator[str]:
    """A sentence for each floor that is not met."""
    for floor in floors:
        figure, least = f"{floor.figure}^{floor.k}", f"the floor of {floor.least:g}"
        if floor.task is None:
            if (value := _figure(floor, run, info)) is None:
                yield f"{figure} cannot be computed for this run, which has {least}."
            elif value < floor.least:
                yield f"{figure} is {value:.3f}, below {least}."
            continue
        values = {name: _figure(floor, task, info) for name, task in _tasks(run, floor.task)}
        short = [
            f"{name} ({'cannot be computed' if value is None else f'{value:.3f}'})"
            for name, value in values.items()
            if value is None or value < floor.least
        ]
        if not values:
            yield f"{figure} has {least} for task={printable(floor.task)}, which this run lacks."
        elif short:
            tasks = plural(len(short), "task")
            yield f"{figure} misses {least} in {tasks}: {first_few(short, 10)}."


def _figure(floor: Floor, run: RunReport, info: Mapping[str, ContractInfo]) -> float | None:
    figures = getattr(with_figures(run, info), f"{floor.figure.removeprefix('proc-')}_k")
    value: float | None = figures.get(floor.k)
    return value


def _tasks(run: RunReport, pattern: str) -> Iterator[tuple[str, RunReport]]:
    """Each task that the pattern names, as a run of its own."""
    tasks: defaultdict[str, list[TraceResult]] = defaultdict(list)
    for result in run.results:
        if names_run(pattern, result.task):
            tasks[result.task].append(result)
    for task in sorted(tasks, key=task_order):
        yield task, run.model_copy(update={"results": tasks[task], "fires": []})
