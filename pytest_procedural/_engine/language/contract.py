"""A compiled contract: its trigger, the form of what it demands, and what it needs of a trace."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import Protocol

from msgspec import Struct

from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.event import Fact
from pytest_procedural._engine.expressions.evidence import Template
from pytest_procedural._engine.expressions.fields import FIELDS
from pytest_procedural._engine.expressions.node import Node, Reads, reads_of
from pytest_procedural._engine.language.context import Context
from pytest_procedural._engine.language.facts import DeclaredFact
from pytest_procedural._engine.language.passages.rests_on import Passage
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.language.spec import ContractSpec
from pytest_procedural._traces.model import Gap

CATEGORIES = (
    "output_spec",
    "transition_spec",
    "forbidden_edges",
    "argument_spec",
    "arg_groundedness",
    "predicted_plan",
)
#: Events, with the expressions that are evaluated at them.
_Use = tuple[list[Pattern], list[Node]]


class Form(Protocol):
    """What a contract demands. Each kind is defined in `_forms`, beside its rule."""

    @property
    def patterns(self) -> list[Pattern]:
        """The events that the form listens to, besides the trigger."""

    @property
    def nodes(self) -> list[Node]:
        """The expressions that the form evaluates at the trigger."""

    @property
    def needs(self) -> frozenset[Gap]:
        """What a trace must record for the form, beyond what its patterns and nodes need."""


class Contract(Struct, eq=False, kw_only=True, dict=True):
    id: str
    category: str
    builtin: bool
    spec: ContractSpec
    place: Place
    context: Context
    applies: Node | None
    passages: list[Passage]
    when: list[Pattern]
    key: str  #: The key that chose its form, such as `require`.
    form: Form
    explain: Template | None
    hint: Template | None

    @cached_property
    def says(self) -> str:
        return " ".join(self.spec.says.split())

    def _uses(self, *, with_templates: bool) -> list[_Use]:
        templates = [t for t in (self.explain, self.hint) if t and with_templates]
        at_trigger = [*self.form.nodes, *(node for t in templates for node in t.nodes)]
        return [(self.when, at_trigger), *(([pattern], []) for pattern in self.form.patterns)]

    @cached_property
    def reads(self) -> Reads:
        """All that the contract reads, directly or through its facts."""
        uses = _through_facts(self._uses(with_templates=True))
        return reads_of(node for _, nodes in uses for node in nodes)

    @property
    def nodes(self) -> list[Node]:
        """The expressions on which its verdict rests, with those of its facts."""
        uses = _through_facts(self._uses(with_templates=False))
        return [node for _, nodes in uses for node in nodes]

    @cached_property
    def checks_schema(self) -> bool:
        """Whether the contract holds a call's arguments against its tool's schema."""
        return "schema_problems" in self.reads.fields

    @cached_property
    def arguments(self) -> frozenset[str]:
        """The arguments of the judged call that the contract reads directly, not through a fact."""
        patterns = [*self.when, *self.form.patterns]
        return reads_of([*self.form.nodes, *(n for p in patterns for n in p.nodes)]).arguments

    @cached_property
    def sources(self) -> list[Pattern]:
        """The events that feed the facts on which the contract's verdict rests."""
        own = {*self.when, *self.form.patterns}
        uses = _through_facts(self._uses(with_templates=False))
        return [pattern for patterns, _ in uses for pattern in patterns if pattern not in own]

    @cached_property
    def needs(self) -> frozenset[Gap]:
        """What a trace must record for this contract to have a verdict."""
        return _gaps(self._uses(with_templates=False)) | self.form.needs

    @cached_property
    def trigger_needs(self) -> frozenset[Gap]:
        """What a trace must record for it to be known whether this contract was triggered."""
        return self.needs & _gaps([(self.when, [])])


def _through_facts(todo: list[_Use]) -> Iterator[_Use]:
    """These uses, and those of every fact that they read."""
    visited: set[Fact] = set()
    while todo:
        patterns, nodes = todo.pop()
        nodes = [*nodes, *(node for pattern in patterns for node in pattern.nodes)]
        yield patterns, nodes
        # A set of facts has the order of their addresses, which differs from run to run.
        for fact in sorted(reads_of(nodes).facts - visited, key=attrgetter("name")):
            assert isinstance(fact, DeclaredFact)
            visited.add(fact)
            todo += [(feed.patterns, feed.nodes) for feed in fact.feeds]
            todo.append((fact.lapses, []))


def _gaps(uses: list[_Use]) -> frozenset[Gap]:
    gaps: set[Gap] = set()
    for patterns, nodes in _through_facts(uses):
        fields = reads_of(nodes).fields
        gaps.update(*(p.needs for p in patterns), *(FIELDS[name].needs for name in fields))
        kinds = {pattern.kind for pattern in patterns if pattern.by != "user"}
        # Without the agent's words, only its messages that hold calls are in the trace.
        if ("message" in kinds and "calls" not in fields) or (
            "text" in fields and kinds & {"message", "call"}
        ):
            gaps.add("agent_text")
    return frozenset(gaps)
