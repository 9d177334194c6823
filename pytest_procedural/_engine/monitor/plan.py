"""Routes each sort of event to the contracts and facts that listen to it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from pytest_procedural._engine.expressions.event import Header
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.for_each import handlers_by_item
from pytest_procedural._engine.language.pack import Pack, secret_names
from pytest_procedural._engine.language.patterns import DECLARED_GROUPS, Pattern
from pytest_procedural._engine.language.toolbox import Spellings, Toolbox
from pytest_procedural._engine.language.tools import most_specific
from pytest_procedural._engine.monitor.facts import FactDoubter, FactUpdater
from pytest_procedural._engine.monitor.lapses import FactLapse
from pytest_procedural._engine.monitor.memory import Handler, UnknownReason
from pytest_procedural._engine.monitor.rule import Rule
from pytest_procedural._engine.speech.acts import SpeechReader
from pytest_procedural._traces.tool_names import ToolName

_MOST_ROUTES = 10_000
Handlers = tuple[Handler, ...]
#: Makes the rule that judges a contract. The monitor is handed this, and so knows no form.
RuleFor = Callable[[Contract], Rule]


class Route(Struct, frozen=True):
    """What listens to one party's use of one tool."""

    tool: str  #: The name as the packs spell it.
    server: str | None
    failed_if: Pattern | None  #: The packs' own condition for a failure of this tool.
    answer: Pattern | None  #: Where the packs say that its answer lies.
    call: Handlers
    result: Handlers
    error: Handlers
    #: Those of `result` that must reckon with a call whose answer was lost.
    lost: Handlers


class Router:
    """One router serves all the conversations that have the same contracts in force."""

    def __init__(
        self,
        packs: Sequence[Pack],
        contracts: Sequence[Contract],
        rule_for: RuleFor,
        live: bool,
        limits: Iterable[tuple[Contract, frozenset[str]]] = (),
    ) -> None:
        """A contract that is among the `limits` is triggered only by those tools."""
        self._limits = {
            trigger: Pattern("call", "anyone", contract.place, tools=tuple(tools))
            for contract, tools in limits
            for trigger in contract.when
        }
        self.tools = {key: tool for pack in packs for key, tool in pack.tools.items()}
        self.writes = {name.tool for name, tool in self.tools.items() if "writes" in tool.groups}
        self.rules = {contract: rule_for(contract) for contract in contracts}
        read = {fact for contract in contracts for fact in contract.reads.facts}
        known = dict.fromkeys(fact for top in packs for p in top.closure() for fact in p.facts)
        self._facts = [fact for fact in known if fact in read]
        self._live = live
        patterns = [pattern for rule in self.rules.values() for pattern in rule.patterns]
        patterns += [pattern for fact in self._facts for pattern in fact.patterns]
        self.patterns = patterns  #: All that the contracts and their facts listen to.
        names = sorted(name for contract in contracts for name in contract.reads.tool_names)
        # A project's `failed_if` overrides a built-in pack's, and a pack's those it includes.
        in_order = sorted(packs, key=lambda pack: not pack.builtin)
        self.failures = [pattern for pack in in_order for pattern in pack.failures]
        self._answers = [pattern for pack in in_order for pattern in pack.answers]
        for pattern in (*patterns, *self.failures, *self._answers):
            names += [name for name in pattern.tools if name not in DECLARED_GROUPS]
        names += [tool.name for tool in self.tools.values()]
        self.spellings = Spellings(names)
        self._routes: dict[tuple[str, str], Route] = {}
        self.messages = {by: self._handlers("message", by) for by in ("agent", "user")}
        self.start = self._handlers("start", "agent")
        self.end = self._handlers("end", "agent")
        self.closing = [rule for rule in self.rules.values() if type(rule).close is not Rule.close]
        self.awaiting_end = [c for c in contracts if any(p.kind == "end" for p in c.when)]

    def route(self, by: str, name: str) -> Route:
        if (route := self._routes.get((by, name))) is None:
            tool = self.spellings.identify(name)
            route = Route(
                tool=self.spellings.spell(name),
                server=tool.server,
                failed_if=most_specific(self.failures, by, tool, self.groups(tool)),
                answer=most_specific(self._answers, by, tool, self.groups(tool)),
                call=self._handlers("call", by, tool),
                result=self._handlers("result", by, tool),
                error=self._handlers("error", by, tool),
                lost=self._handlers("result", by, tool, lost=True),
            )
            if len(self._routes) < _MOST_ROUTES:
                self._routes[by, name] = route
        return route

    def groups(self, tool: ToolName | None) -> frozenset[str]:
        declared = tool and tool.lookup(self.tools)
        return declared.groups if declared else frozenset()

    def _handlers(
        self, kind: str, by: str, tool: ToolName | None = None, *, lost: bool = False
    ) -> Handlers:
        groups, rules, facts = self.groups(tool), [*self.rules.values()], self._facts
        if lost:  # A call that may have run permits nothing and is owed nothing, but facts doubt.
            rules = [rule for rule in rules if rule.contract.key in ("never_after", "at_most")]

        def covering(patterns: Sequence[Pattern], kind: str = kind) -> list[Pattern]:
            return [
                p
                for p in patterns
                if p.kind == kind
                and p.covers(by, tool, groups)
                and self._limits.get(p, p).covers(by, tool, groups)
            ]

        if lost:
            # No words were heard, and a fact that lists the tool's errors says what those mean.
            facts = [f for f in facts if f.keep != "words" and not covering(f.patterns, "error")]

        # Contracts come first: a fact holds what was known before the event.
        handlers = [each for rule in rules for each in handlers_by_item(rule, covering)]
        # A write that outdates an entry may also give the new one.
        handlers += [
            FactLapse(fact, patterns, live=self._live).handler
            for fact in facts
            if (patterns := covering(fact.lapses))
        ]
        handlers += [
            (FactDoubter if lost else FactUpdater)(fact, feed, patterns, live=self._live).handler
            for fact in facts
            for feed in fact.feeds
            if (patterns := covering(feed.patterns))
        ]
        return tuple(filter(None, handlers))


class Plan(Struct, eq=False, dict=True):
    """How to judge the traces that share a header."""

    packs: Sequence[Pack]
    contracts: Sequence[Contract]  #: The contracts that get a verdict, sorted by id.
    header: Header
    toolbox: Toolbox
    router: Router
    #: Contracts that need what the format does not record, with the reason. They never fire.
    suspended: dict[Contract, UnknownReason]
    #: The suspended contracts for which it is not even known whether they were triggered.
    always_unknown: dict[Contract, UnknownReason]
    #: Contracts that are unknown for some tools, because their policy text was edited.
    suspended_for_tools: list[tuple[Contract, Pattern, UnknownReason]]
    speech: SpeechReader | None = None  #: The project's own reader of words.

    @cached_property
    def secret_names(self) -> list[str]:
        return secret_names(self.packs)

    def suspended_for(self, name: str) -> dict[Contract, UnknownReason]:
        """The contracts that are suspended for the tool with this name, with the reason."""
        tool = self.toolbox.identify(name)
        groups = self.router.groups(tool)
        return {
            c: why
            for c, calls, why in self.suspended_for_tools
            if calls.covers("agent", tool, groups)
        }

    @cached_property
    def pack_names(self) -> list[str]:
        return sorted({pack.name for pack in self.packs})
