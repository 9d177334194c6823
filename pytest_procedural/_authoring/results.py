"""What real results show to be wrong with a pack's `failed_if` and its facts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pytest_procedural._authoring.catalog import CallAndResult, calls_with_results
from pytest_procedural._authoring.diagnostics import Diagnostic, warning
from pytest_procedural._authoring.mutants import covers
from pytest_procedural._authoring.proof import Replayed
from pytest_procedural._base.text import first_few, plural
from pytest_procedural._engine.expressions.facts import field_values
from pytest_procedural._engine.expressions.values import preview
from pytest_procedural._engine.language.facts import DeclaredFact
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.monitor import Monitor


def undecided_failures(pack: Pack, judged: Sequence[Replayed]) -> Iterator[Diagnostic]:
    covered: Counter[Pattern] = Counter()
    undecided: dict[Pattern, list[str]] = defaultdict(list)
    hidden: dict[Pattern, str] = {}
    for one in judged if pack.failures else ():
        monitor = Monitor(one.plan)
        for _, _, call, result in calls_with_results(one.trace):
            route = one.plan.router.route("agent", one.plan.toolbox.unwrap(call).tool)
            if result and (pattern := route.failed_if) in pack.failures and pattern:
                covered[pattern] += 1
                event = monitor.result_event(call, result)
                answer = f"{preview(event.text, 60)} from `{route.tool}` in {one.where}"
                if event.failed is None:
                    undecided[pattern].append(
                        f"{answer}: {str(event.why_unknown).partition(': ')[2]}"
                    )
                elif result.failed and not event.failed:
                    hidden.setdefault(pattern, answer)
    for pattern, answers in undecided.items():
        text = f"it cannot decide {len(answers)} of {plural(covered[pattern], 'result')}"
        yield warning(pattern.place, "undecided-failure", f"{text}, such as {answers[0]}.")
    for pattern, answer in hidden.items():
        # One that is plain `false`, or reads `looks_failed`, was written with such answers in mind.
        if (
            pattern.condition
            and pattern.condition.reads.fields
            and "looks_failed" not in pattern.condition.reads.fields
        ):
            text = f"it takes {answer} for a success. If that failed, start with `looks_failed or`."
            yield warning(pattern.place, "hidden-failure", text)


def unshown_facts(pack: Pack, judged: Sequence[Replayed]) -> Iterator[Diagnostic]:
    """A contract that needs a tool which never answers may blame agents that do not have it."""
    for fact in pack.facts:
        needing = (
            (one.where, breach.contract)
            for one in judged
            for breach in one.outcome.breaches
            if breach.unchecked and breach.unchecked.args[0] is fact
        )
        if (first := next(needing, None)) and not any(_is_shown(fact, one) for one in judged):
            text = (
                f"no trace shows `{fact.name}`, and `{first[1].id}` fires for that in {first[0]}. "
                "Check that the agent has its tool. If not, the rule is `undecidable`."
            )
            yield warning(fact.place, "never-shown", text)


def _is_shown(fact: DeclaredFact, one: Replayed) -> bool:
    done = (s for s in calls_with_results(one.trace) if s.result and not s.result.failed)
    return any(covers(one.plan, fact.patterns, step) for step in done)


def stale_facts(pack: Pack, judged: Sequence[Replayed]) -> Iterator[Diagnostic]:
    """A fact with an `until` is left alone: its author has said what outdates it."""
    for fact in pack.facts:
        if fact.keep != "latest" or fact.lapses:
            continue
        if not any(
            feed.value.reads.fields & {"result", "text"} or feed.loop for feed in fact.feeds
        ):
            continue
        found: dict[str, str] = {}
        for one in judged:
            for write, why in _stale_reads(fact, one):
                found.setdefault(write, why)
        if found:
            text = (
                f"{next(iter(found.values()))} Give it `until: [{first_few([*found], 6)}]`, "
                "or `until: end` if no write changes it."
            )
            yield warning(fact.place, "stale-fact", text)


def _stale_reads(fact: DeclaredFact, one: Replayed) -> Iterator[tuple[str, str]]:
    """The writes that name all that a look-up named, between it and a contract that needs it."""
    plan, steps = one.plan, calls_with_results(one.trace)
    readers = [c for c in plan.contracts if fact in c.reads.facts and c in one.outcome.triggered]
    worked = [s for s in (steps if readers else ()) if s.result and not s.result.failed]
    for trigger in steps if readers else ():
        if not (contract := next((c for c in readers if covers(plan, c.when, trigger)), None)):
            continue
        writes: list[CallAndResult] = []
        for step in (step for step in reversed(worked) if step.message < trigger.message):
            tool = plan.toolbox.identify(plan.toolbox.unwrap(step.call).tool)
            if not covers(plan, fact.patterns, step):
                writes += [step] if "writes" in plan.router.groups(tool) else []
            elif _named(step) & _named(trigger):
                for write in (write for write in writes if _named(step) <= _named(write)):
                    yield (
                        write.call.tool,
                        (
                            f"in {one.where}, `{contract.id}` reads `{fact.name}` at message "
                            f"{trigger.message} as `{step.call.tool}` showed it, though "
                            f"`{write.call.tool}` may have changed it at message {write.message}."
                        ),
                    )
                break


def _named(step: CallAndResult) -> set[str]:
    return {*map(str, field_values(step.call.args))}
