"""Checks the expressions of contracts and facts against the tools that their events cover."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from pytest_procedural._authoring.catalog import KnownTool, ToolCatalog
from pytest_procedural._authoring.diagnostics import Diagnostic, error
from pytest_procedural._authoring.inference import (
    Frame,
    Inference,
    StepResults,
    Variables,
    expressions_in,
    syntax,
)
from pytest_procedural._authoring.shapes import (
    ANY,
    NOT_FIXED,
    Shape,
    Variant,
    of_type,
    union,
    value_of,
)
from pytest_procedural._base.errors import closest, nearest
from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.event import Fact
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import LIST, NUMBER, RECORD, TEXT, WORDS
from pytest_procedural._engine.forms.require import Require
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.facts import DeclaredFact, Feed
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.patterns import DECLARED_GROUPS, Pattern
from pytest_procedural._traces.tool_names import tool_key, tool_pattern

_OF_TOOL = ("tool", "args", "result")  #: The fields whose shapes differ by tool.


def _frame(node: Node, variables: Variables | None = None, *, lenient: bool) -> Frame:
    return Frame(syntax(node).place, variables or {}, lenient)


def _values(
    inference: Inference, node: Node | None, variables: Variables | None = None, *, lenient: bool
) -> Shape:
    shapes = [
        inference.shape(one, _frame(one, variables, lenient=lenient))
        for one in expressions_in(node)
    ]
    return shapes[0] if len(shapes) == 1 else of_type(LIST)


def _truth(
    inference: Inference, node: Node | None, variables: Variables | None = None, *, lenient: bool
) -> object:
    """True, False, or `NOT_FIXED` where it depends on the trace."""
    values = [
        value_of(inference.test(one, _frame(one, variables, lenient=lenient)))
        for one in expressions_in(node)
    ]
    return False if False in values else NOT_FIXED if NOT_FIXED in values else True


class Checker:
    def __init__(self, catalogs: Mapping[Pack, ToolCatalog]) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._catalogs = catalogs
        self._owners: dict[Fact, Pack] = {fact: pack for pack in catalogs for fact in pack.facts}
        self._shapes: dict[Fact, Shape] = {}

    def contract(self, contract: Contract, pack: Pack) -> tuple[bool, set[Pattern]]:
        """Whether a trigger can break the contract, and which other events can never happen."""
        catalog, results, form = self._catalogs[pack], StepResults(), contract.form
        templates = [node for t in (contract.explain, contract.hint) if t for node in t.nodes]
        breakable = False
        for pattern in contract.when:
            for inference in self._matches(pattern, catalog, results, trigger=True):
                if isinstance(form, Require):
                    breakable |= _truth(inference, form.nodes[0], lenient=False) is not True
                else:
                    breakable = True
                for node in templates if isinstance(form, Require) else (*form.nodes, *templates):
                    _values(inference, node, lenient=True)
        dead = {
            p for p in form.patterns if not [*self._matches(p, catalog, results, trigger=False)]
        }
        self.diagnostics += results.diagnostics()
        for node in form.nodes:
            self._compared_tools(node, catalog)
        return breakable, dead

    def idempotency(self, pack: Pack) -> None:
        for name, tool in pack.tools.items():
            inference = self._at(
                "call", self._catalogs[pack].tools[name.tool], results := StepResults()
            )
            for node in (tool.subject, tool.meaning):
                _values(inference, node, lenient=False)
            self.diagnostics += results.diagnostics()

    def fact(self, fact: Fact) -> Shape:
        assert isinstance(fact, DeclaredFact)
        if fact not in self._shapes:
            self._shapes[fact] = ANY  # The fact may read itself while it is being worked out.
            entries = [entry for feed in fact.feeds for entry in self._entries(fact, feed)]
            catalog, results = self._catalogs[self._owners[fact]], StepResults()
            for pattern in fact.lapses:
                [*self._matches(pattern, catalog, results, trigger=False)]
            self.diagnostics += results.diagnostics()
            if not entries:
                text = f"no event can feed `{fact.name}`."
                self.diagnostics.append(error(fact.place, "unfed-fact", text))
                return ANY
            keys, values = (
                tuple(variant.widened() for variant in union(column)) or ANY
                for column in zip(*entries, strict=True)
            )
            kept = {"all": of_type(LIST, values), "words": of_type(WORDS)}.get(fact.keep, values)
            kept = of_type(NUMBER) if fact.keep in ("sum", "count") else kept
            self._shapes[fact] = of_type(RECORD, kept, keys) if fact.keyed else kept
        return self._shapes[fact]

    def _entries(self, fact: Fact, feed: Feed) -> list[tuple[Shape, Shape]]:
        """The key and the value for each tool. A fact passes over the results it cannot read."""
        catalog, results, entries = self._catalogs[self._owners[fact]], StepResults(), []
        for pattern in feed.patterns:
            for inference in self._matches(pattern, catalog, results, trigger=False):
                loop = feed.loop
                names = inference.loop(loop, _frame(loop, lenient=True)).variables if loop else None
                if _truth(inference, feed.condition, names, lenient=True) is not False:
                    key = _values(inference, feed.key, names, lenient=True)
                    value = _values(inference, feed.value, names, lenient=True)
                    if key:
                        entries.append((key, value))
        self.diagnostics += (found := [*results.diagnostics()])
        # One mistake is enough to report: the fact is not called unfed as well.
        return [(ANY, ANY)] if found and not entries else entries

    def _matches(
        self, pattern: Pattern, catalog: ToolCatalog, results: StepResults, *, trigger: bool
    ) -> Iterator[Inference]:
        """An inference for each tool at which the event can happen."""
        self._compared_tools(pattern.condition, catalog)
        if pattern.kind not in ("call", "result", "error"):
            inferences = [Inference({}, self.fact, results)]
        else:
            inferences = [
                self._at(pattern.kind, tool, results) for tool in catalog.covered(pattern)
            ]
            names = [name for name in pattern.tools if name not in DECLARED_GROUPS]
            unknown = self._unknown_tools(names, pattern.place, catalog)
            if unknown or any(n == "*" or ("*" in n and not catalog.complete) for n in names):
                # An agent may call what nobody listed. What works there excuses nothing.
                inferences.append(
                    Inference({}, self.fact, StepResults() if inferences else results)
                )
        for inference in inferences:
            if _truth(inference, pattern.condition, lenient=not trigger) is not False:
                if trigger or all(tool_key(name) in catalog.tools for name in pattern.tools):
                    self._key(pattern, inference, strict=trigger or len(inferences) == 1)
                yield inference
            if inference.fields_read.isdisjoint(_OF_TOOL):
                break  # Every other tool would give the same.

    def _key(self, pattern: Pattern, inference: Inference, *, strict: bool) -> None:
        """Where an event covers several tools, those that lack the key merely never match."""
        results = StepResults()
        _values(inference.with_results(results), pattern.key, lenient=False)
        for found in results.diagnostics():
            if found.name == "unknown-argument":
                effect = "The event has no key." if strict else "That tool never counts."
                advice = f" {'Or give' if found.misspelt else 'Give'} it a `per` of its own."
                text = f"{found.text} {effect}{advice}"
                found = error(pattern.place, "missing-key", text, sure=strict)
            if strict or found.name == "missing-key":
                self.diagnostics.append(found)

    def _at(self, kind: str, tool: KnownTool, results: StepResults) -> Inference:
        fields = {
            "tool": (Variant(TEXT, tool=tool.name, value=tool.name),),
            "args": tool.args,
            "result": tool.result if kind == "result" else ANY,
        }
        return Inference(fields, self.fact, results)

    def _compared_tools(self, node: Node | None, catalog: ToolCatalog) -> None:
        if node is not None and (first := next(expressions_in(node), None)):
            self._unknown_tools(sorted(node.reads.tool_names), syntax(first).place, catalog)

    def _unknown_tools(self, names: Sequence[str], place: Place, catalog: ToolCatalog) -> bool:
        unknown = [
            n for n in names if not any(fnmatchcase(t, tool_pattern(n)) for t in catalog.tools)
        ]
        called = any(tool.uses for tool in catalog.tools.values())
        for name in unknown if catalog.complete or called else ():
            known = [tool.name for tool in catalog.tools.values()]
            text = f"no tool is called `{name}`" if catalog.complete else f"no trace calls `{name}`"
            # `read_file` is somewhat like `upload_file`, and no misspelling of it.
            sure = catalog.complete or closest(name, known, cutoff=0.8) is not None
            text += f".{nearest(name, known)}"
            self.diagnostics.append(error(place, "unknown-tool", text, sure=sure))
        return bool(unknown)
