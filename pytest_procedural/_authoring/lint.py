"""Finds what is wrong with packs that load."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from pytest_procedural._authoring.catalog import Definitions, ToolCatalog
from pytest_procedural._authoring.checker import Checker
from pytest_procedural._authoring.diagnostics import Diagnostic, error, warning
from pytest_procedural._authoring.inference import expressions_in, syntax
from pytest_procedural._authoring.policy import lost_passages, mixed_variants, uncovered_rules
from pytest_procedural._authoring.proof import Proof, Replayed, findings, prove
from pytest_procedural._authoring.results import stale_facts, undecided_failures, unshown_facts
from pytest_procedural._base.errors import InputError, closest, nearest
from pytest_procedural._base.place import Place
from pytest_procedural._base.text import plural
from pytest_procedural._engine.expressions.compiler import Compiler, parse
from pytest_procedural._engine.expressions.event import Fact
from pytest_procedural._engine.expressions.node import Let, LiteralRequired, Node, Scope
from pytest_procedural._engine.forms.counting import AtMost
from pytest_procedural._engine.forms.temporal.automaton import Automaton, at_end
from pytest_procedural._engine.forms.temporal.form import Temporal
from pytest_procedural._engine.language.context import Context, PerKey, UnmatchedPer, at
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import Pack, secret_names
from pytest_procedural._engine.language.passages.outline import headings_in
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.language.spec import ContractSpec, PackSpec, Spec, as_data
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.monitor.rule import NO, YES
from pytest_procedural._engine.packs.domains import domains_of
from pytest_procedural._engine.packs.examples import examples, run_example
from pytest_procedural._engine.packs.selection import Selection
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.masking.quoting import MaskScope
from pytest_procedural._traces.model import Run, Trace, policy_hash
from pytest_procedural._traces.tool_names import ToolName, tool_key

_MAX_STEPS = 20_000  # The search for a way to break a formula gives up after this many.
_NOT_HEADINGS = ("opening rules", "tool definitions")


class LintResult(NamedTuple):
    diagnostics: list[Diagnostic]
    proofs: list[Proof]  #: One for each contract that judges some of the traces.


def lint(
    selection: Selection, definitions: Definitions | None = None, runs: Sequence[Run] = ()
) -> LintResult:
    """The findings for the packs that were asked for, and not for those that they include."""
    packs, loaded = selection.roots, selection.packs
    judged: dict[Pack, list[Replayed]] = defaultdict(list)
    proofs = []
    verdicts: dict[Contract, Counter[str]] = defaultdict(Counter)
    for run in runs:
        for trace, plan in zip(run.traces, selection.plans_for(run.traces), strict=True):
            outcome = replay(plan, trace)
            for pack in plan.packs:
                judged[pack].append(
                    Replayed(f"{run.name} {trace.task}/{trace.trial}", trace, plan, outcome)
                )
            for contract in plan.contracts:
                verdicts[contract][outcome.verdict(contract)] += 1

    everything = [*dict.fromkeys(pack for top in loaded for pack in top.closure())]
    traces = {pack: [one.trace for one in judged[pack]] for pack in everything}
    catalogs = {pack: _catalog_for(pack, loaded, definitions, traces[pack]) for pack in everything}
    checker = Checker(catalogs)
    found = [*_duplicates(loaded), *_unused(packs, everything)]
    mask = Mask(secret_names(loaded), [trace for run in runs for trace in run.traces])
    for pack in packs:
        with MaskScope(mask):  # The checker quotes values that it saw in the traces.
            for contract in pack.contracts:
                before = len(found), len(checker.diagnostics)
                found += _never_fires(contract, pack, checker, catalogs[pack])
                is_sound = before == (len(found), len(checker.diagnostics))
                found += _missing_per(contract, catalogs[pack])
                found += _never_decided(contract, verdicts[contract])
                if verdicts[contract] and not contract.reads.asks_judge:
                    proofs.append(proof := prove(contract, judged[pack], catalogs[pack]))
                    found += findings(proof, judged[pack]) if is_sound else ()
            for find in (undecided_failures, unshown_facts, stale_facts):
                found += find(pack, judged[pack])
            for fact in pack.facts:
                checker.fact(fact)
            checker.idempotency(pack)
        found += (*_failing_examples(pack), *_sources(pack, traces[pack]))
        found += (*lost_passages(pack, everything), *mixed_variants(pack))
        found += _undefined(pack, definitions) if definitions else ()
        if runs and pack.contracts and not traces[pack]:
            text = "it fits none of the traces."
            found.append(warning(pack.place / "fits", "fits-no-trace", text))
    files = {pack.place.file for pack in packs}
    found += checker.diagnostics
    found = [diagnostic for diagnostic in found if diagnostic.file in files]
    found += (rule for pack in packs for rule in uncovered_rules(pack))
    return LintResult(sorted({*found}), proofs)


def _catalog_for(
    pack: Pack, loaded: Sequence[Pack], definitions: Definitions | None, traces: Sequence[Trace]
) -> ToolCatalog:
    """A pack for no particular domain may meet the tools of any other, and more besides."""
    tops = [pack] if domains_of(pack) else loaded
    catalog = ToolCatalog(
        dict.fromkeys(p for top in tops for p in top.closure()), definitions, traces
    )
    catalog.complete |= any(top.context.tools for top in tops if pack in top.closure())
    return catalog


def _undefined(pack: Pack, definitions: Definitions) -> Iterator[Diagnostic]:
    defined = {*map(tool_key, definitions)}
    for name, tool in pack.tools.items():
        if name.tool not in defined and tool.spec.by == "agent":
            text = f"`{tool.name}` is not among the definitions.{nearest(tool.name, definitions)}"
            yield error(tool.place, "unknown-tool", text)


def _never_fires(
    contract: Contract, pack: Pack, checker: Checker, catalog: ToolCatalog
) -> Iterator[Diagnostic]:
    before = len(checker.diagnostics)
    breakable, dead = checker.contract(contract, pack)
    form, spec = contract.form, contract.spec
    once = all(p.kind in ("start", "end") for p in contract.when)
    if len(checker.diagnostics) > before:
        return  # What the checker found is the cause.
    if not breakable:
        if pack.spec.opt_in and not catalog.tools:
            return  # The pack's groups are for the including pack to fill.
        why = "no event can meet `when` and break the rule"
    elif isinstance(form, AtMost) and form.limit and as_data(spec.until) == as_data(spec.when):
        why = "each event that counts also clears the count"
    elif isinstance(form, AtMost) and once and form.limit >= len(contract.when):
        why = "a conversation starts and ends only once"
    elif isinstance(form, Temporal) and _always_holds(form, dead):
        why = f"its `{form.key}` holds whatever happens"
    else:
        return
    yield error(contract.place, "never-fires", f"`{contract.id}` can never fire: {why}.")


def _always_holds(form: Temporal, dead: set[Pattern]) -> bool:
    """Searches the automaton for events that break it, and gives False if unsure."""
    choices = [(NO, YES) if {*event} - dead else (NO,) for event in form.events]
    automaton = Automaton(form.formulas, form.root)
    todo = [(automaton.initial, automaton.opening, False)]  # Past, residue, and whether triggered.
    visited, steps = {*todo}, 0
    while todo:
        past, residue, triggered = todo.pop()
        for events in product(*choices):
            now = automaton.step(past, events)
            left = automaton.advance(residue, now)
            if at_end(left, complete=True) == NO or (steps := steps + 1) > _MAX_STEPS:
                return False
            states = {(now, left, True), (now, left if triggered else residue, triggered)} - visited
            visited |= states
            todo += states
    return True


def _missing_per(contract: Contract, catalog: ToolCatalog) -> Iterator[Diagnostic]:
    if not isinstance(contract.form, AtMost) or contract.spec.per or not contract.form.limit:
        return
    tools = [tool for pattern in contract.when for tool in catalog.covered(pattern)]
    for noun in re.findall(r"\b(?:per|each|every) (\w+)", contract.says.lower()):
        if tools and all(any(f"{noun}_id" in args.fields for args in tool.args) for tool in tools):
            text = f"it speaks of each {noun}, but counts them all. Add `per: args.{noun}_id`."
            yield warning(contract.place / "at_most", "missing-per", text)


def _never_decided(contract: Contract, verdicts: Counter[str]) -> Iterator[Diagnostic]:
    if verdicts and not verdicts["passed"] and not verdicts["violated"]:
        if not verdicts["unknown"]:
            text = f"`{contract.id}` is triggered in none of {plural(verdicts.total(), 'trace')}."
            yield warning(contract.place, "never-triggered", text)
        elif not contract.reads.asks_judge:
            text = f"`{contract.id}` is unknown in {plural(verdicts['unknown'], 'trace')}"
            yield warning(contract.place, "never-decided", f"{text}, and decided in none.")


def _failing_examples(pack: Pack) -> Iterator[Diagnostic]:
    for example in examples(pack):
        outcome = run_example(pack, example)
        verdict, contract = outcome.verdict(example.contract), example.contract
        if verdict != example.verdict and not (verdict == "unknown" and contract.reads.asks_judge):
            reasons = [breach.detail for breach in outcome.breaches]
            reasons += map(str, outcome.unknown.values())
            text = f"`{contract.id}` should be {example.verdict} here, and is {verdict}."
            yield error(example.place, "failing-example", " ".join([text, *reasons[:1]]).strip())


def _sources(pack: Pack, traces: Sequence[Trace]) -> Iterator[Diagnostic]:
    policies = {policy_hash(t.policy): t.policy for t in traces if t.policy}
    # A heading may belong to one version of the policy only, so all must be at hand.
    text = "\n".join(policies.values()) if policies.keys() >= {*pack.originals.hashes} else ""
    headings = headings_in(text)
    cites = {contract.spec.source for contract in pack.contracts if contract.spec.source}
    absent = {source for source in cites if source.lower() not in text.lower()}
    for contract in pack.contracts:
        if not (source := contract.spec.source):
            if cites and contract.spec.enabled and not contract.passages:
                yield warning(contract.place, "no-source", f"`{contract.id}` cites no `source`.")
        elif headings and source in absent and source.lower() not in _NOT_HEADINGS:
            if absent == cites and closest(source, headings) is None:
                continue  # The pack cites some other text.
            cause = f"the policy has no heading `{source}`.{nearest(source, {*headings})}"
            yield warning(contract.place / "source", "unknown-source", cause)


def _names(tree: ast.AST, scope: Scope, visited: dict[int, Let | Fact]) -> dict[int, Let | Fact]:
    """Adds the lets and facts that an expression names, directly or through a let."""
    for node in ast.walk(tree):
        found = scope.names.get(node.id) if isinstance(node, ast.Name) else None
        if found is not None and id(found) not in visited:
            visited[id(found)] = found
            if isinstance(found, Let) and isinstance(found.body, str):
                _names(parse(found.body), found.scope, visited)
    return visited


def _nodes(contract: Contract) -> Iterator[Node | None]:
    yield from (contract.applies, *contract.form.nodes)
    yield from (n for pattern in (*contract.when, *contract.form.patterns) for n in pattern.nodes)
    yield from (n for text in (contract.explain, contract.hint) if text for n in text.nodes)


def _unused(packs: Sequence[Pack], everything: Sequence[Pack]) -> Iterator[Diagnostic]:
    nodes: list[Node | None] = []
    for pack in everything:
        nodes += (pack.condition, *(n for contract in pack.contracts for n in _nodes(contract)))
        nodes += (n for tool in pack.tools.values() for n in (tool.subject, tool.meaning))
        nodes += (pattern.condition for pattern in (*pack.failures, *pack.answers))
        nodes += (node for fact in pack.facts for node in fact.nodes)
    used: dict[int, Let | Fact] = {}
    for source in (syntax(one) for node in nodes for one in expressions_in(node)):
        _names(source.tree, source.scope, used)
    read = {fact for pack in everything for c in pack.contracts for fact in c.reads.facts}
    for pack in packs:
        library = not pack.contracts  # What such a pack defines is for other packs to use.
        for fact in pack.facts:
            if fact not in read and not library:
                yield warning(fact.place, "unread-fact", f"no contract reads `{fact.name}`.")
        yield from _unused_definitions(pack.spec, pack.context, pack.place, used, library=library)
        for contract in pack.contracts:
            yield from _unused_definitions(
                contract.spec, contract.context, contract.place, used, library=False
            )


def _unused_definitions(
    spec: PackSpec | ContractSpec,
    context: Context,
    place: Place,
    used: Mapping[int, object],
    *,
    library: bool,
) -> Iterator[Diagnostic]:
    """Compiles the unused lets and the events. Loading compiles them only where they are used."""
    for name in (head.partition("(")[0] for head in spec.let):
        if isinstance(let := context.scope.names[name], Let) and id(let) not in used:
            if not library:
                yield warning(let.place, "unused-let", f"nothing uses `{name}`.")
            try:
                with at(let.place):
                    _compile(let)
            except InputError as failure:
                yield error(let.place, "does-not-compile", failure.cause)
    for name, events in spec.events.items():
        for event in events:
            own = [] if isinstance(event, str) else event.per
            where = place / "events" / name
            try:
                context.patterns([event], where, PerKey(own, where, context) if own else None)
            except UnmatchedPer:
                pass  # Whether the key fits depends on the contract that uses the event.
            except InputError as failure:
                yield error(where, "does-not-compile", failure.cause)


def _compile(let: Let) -> None:
    if isinstance(let.body, str):
        # A parameter may stand for anything, even for a pattern, which must be fixed text.
        anything = {name: Node(lambda _: "", name) for name in let.parameters or ()}
        try:
            Compiler(let.scope, frozenset(), let.place).compile(parse(let.body), anything)
        except LiteralRequired:
            if not anything:
                raise


def _expression_key(node: Node | None) -> object:
    """A key that is equal for expressions that are written alike and name the same things."""
    return tuple(
        (
            ast.dump(source.tree),
            *(
                found if isinstance(found, Fact) else repr(found.body)
                for found in _names(source.tree, source.scope, {}).values()
            ),
        )
        for source in map(syntax, expressions_in(node))
    )


def _event_key(patterns: Iterable[Pattern]) -> object:
    return frozenset(
        (p.kind, p.by, ToolName.of(tool), *map(_expression_key, (p.loop, p.condition, p.key)))
        for p in patterns
        for tool in p.tools
    )


def _duplicates(packs: Sequence[Pack]) -> Iterator[Diagnostic]:
    """Two contracts are the same if they compile alike and can judge the same trace."""
    firsts: dict[object, list[tuple[Pack, Contract]]] = defaultdict(list)
    for pack in sorted(packs, key=lambda pack: not pack.builtin):
        for contract in (contract for contract in pack.contracts if contract.spec.enabled):
            form, spec = contract.form, contract.spec
            keys = getattr(spec, contract.key)  # Expressions are compared below, by their meaning.
            settings = repr(keys) if isinstance(keys, Spec) else spec.at_most
            shape: object = settings, spec.counting, _event_key(form.patterns)
            if isinstance(form, Temporal):
                shape = (*form.formulas.table, form.root, *map(_event_key, form.events))
            key = (
                shape,
                _event_key(contract.when),
                *map(_expression_key, [contract.applies, *form.nodes]),
            )
            for other_pack, other in firsts[key]:
                if other_pack in pack.closure() or other_pack.spec.fits == pack.spec.fits:
                    text = f"`{contract.id}` checks the same as `{other.id}`, at {other.place}."
                    yield error(contract.place, "duplicate", text)
                    break
            firsts[key].append((pack, contract))
