"""What a pack file may hold, as the records that the compiler takes.

`validation.py` makes pydantic's models of these records, and this module does not import pydantic.
A text in `Annotated` is the key's description, which reaches editors through the JSON Schema.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from msgspec import Struct, field
from msgspec.structs import FieldInfo, fields

from pytest_procedural._base.json_data import as_list
from pytest_procedural._engine.fire import Mode, Severity
from pytest_procedural._traces.times import DURATION

_T = TypeVar("_T")


class Limits(NamedTuple):
    """What a valid value must meet, under the names that pydantic's `Field` takes."""

    min_length: int | None = None
    pattern: str | None = None
    ge: int | None = None
    le: int | None = None


def as_source(value: Any) -> Any:
    """YAML has already made a value of an expression such as `true` or `2`."""
    return repr(value) if isinstance(value, bool | int | float) else value


#: One value or a list of them. A function in `Annotated` converts a value before it is validated.
Some = Annotated[list[_T], as_list, Limits(min_length=1)]
Source = Annotated[str, as_source, Limits(min_length=1)]
Name = Annotated[str, Limits(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Identifier = Annotated[str, Limits(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Duration = Annotated[str, Limits(pattern=DURATION)]
#: The fields that the pack sets, even if only to their defaults. This is no key of a pack.
KeysGiven = frozenset[str]


class Spec(Struct, frozen=True, rename=lambda name: name.removesuffix("_")):
    """One mapping of a pack. A field such as `if_` has the key `if`."""


class EventSpec(Spec, frozen=True):
    call: Annotated[Some[str], "A call to these tools, groups or `*` patterns."] = []
    result: Annotated[Some[str], "A successful result of these tools."] = []
    error: Annotated[Some[str], "A failed result of these tools."] = []
    except_: Annotated[Some[str], "The tools, groups or patterns among those to leave out."] = []
    message: Annotated[Literal["agent", "user", "anyone"] | None, "Who speaks."] = None
    by: Annotated[Literal["agent", "user", "anyone"], "Who makes the call."] = "agent"
    agent: Annotated[Some[str], "Only what the agents with these names do."] = []
    for_: Annotated[Source | None, "`x in list`: one event each."] = None
    if_: Annotated[Source | None, "Only where this is true."] = None
    per: Annotated[Some[Source], "This event's key, in place of the contract's."] = []
    any_key: Annotated[bool, "This event counts for every key."] = False
    keys_given: KeysGiven = frozenset()


#: Events written out, or named: `start`, `turn_end`, `end`, or one from `events`.
Events = Some[EventSpec | str]


class FactSpec(Spec, frozen=True):
    from_: Annotated[Events, "Tools whose results feed it, or events."]
    for_: Annotated[Source | None, "`x in list`: one entry each."] = None
    if_: Annotated[Source | None, "Only where this is true."] = None
    key: Annotated[Some[Source], "Keep one value per key."] = []
    value: Annotated[Source, "What to remember."] = "True"
    keep: Literal["latest", "first", "all", "sum", "count", "words"] = "latest"
    until: Annotated[Events, "Tools whose results make it lapse, or events."] = []
    within: Annotated[Duration | None, "How long each event counts: `24h`."] = None


class IdempotencySpec(Spec, frozen=True):
    subject: Annotated[Some[Source], "What the write changes. Default: its meaning."] = []
    meaning: Annotated[Some[Source], "What makes two calls the same write."] = field(
        default_factory=lambda: ["args"]
    )


class DispatchSpec(Spec, frozen=True):
    tool: Annotated[str, Limits(min_length=1), "The argument that names the inner tool."]
    args: Annotated[str | None, "The one with its arguments. Default: the rest."] = None


class ToolSpec(Spec, frozen=True):
    effect: Literal["read", "write", "none"] = "none"
    by: Annotated[Literal["agent", "user"], "A solo agent has the user's too."] = "agent"
    parameters: Annotated[dict[str, Any] | None, "JSON Schema of the arguments."] = None
    returns: Annotated[dict[str, Any] | None, "JSON Schema of the result."] = None
    idempotency: IdempotencySpec | None = None
    dispatches: Annotated[DispatchSpec | None, "It only calls another tool."] = None


class ExamplesSpec(Spec, frozen=True):
    pass_: Some[str] = []
    fire: Some[str] = []
    unknown: Some[str] = []
    not_triggered: Some[str] = []


_RETIRED = "No longer read. Remove it."


class WordsSpec(Spec, frozen=True):
    """Plain words and phrases. A list replaces the English one, or extends it if it has `...`."""

    ask: Annotated[list[str] | None, "The agent asks for a decision."] = None
    open: Annotated[list[str] | None, _RETIRED] = None
    yes: Annotated[list[str] | None, "The user agrees."] = None
    choice: Annotated[list[str] | None, "The user chooses or requests."] = None
    no: Annotated[list[str] | None, "The user declines, or negates what follows."] = None
    stop: Annotated[list[str] | None, "The user holds back or withdraws a yes."] = None
    hedge: Annotated[list[str] | None, "The user sets a condition or amends."] = None
    only: Annotated[list[str] | None, _RETIRED] = None
    keep: Annotated[list[str] | None, _RETIRED] = None
    whole: Annotated[list[str] | None, _RETIRED] = None
    look: Annotated[list[str] | None, _RETIRED] = None
    ignore: Annotated[list[str] | None, _RETIRED] = None


class ConfirmedSpec(Spec, frozen=True):
    action: Annotated[
        Some[str] | dict[str, Some[str]],
        "Words for the action, or those per tool. Default: from the tool's name.",
    ] = {}
    subject: Annotated[Some[Source], "Names for what is acted on, its id first."] = []
    others: Annotated[Some[Source], "Names for what it could be mistaken for."] = []
    details: Annotated[Some[Source], "Values that the agent must have said."] = []
    parts: Annotated[Source | None, "The subject's parts: names for each, id first."] = None
    touches: Annotated[Source | None, "Ids of the parts acted on. Default: all."] = None
    adds: Annotated[Source | None, "What the call brings in: names for each."] = None
    words: WordsSpec = WordsSpec()


class ClaimWordsSpec(Spec, frozen=True):
    """Plain words and phrases. A list replaces the English one, or extends it if it has `...`."""

    done: Annotated[list[str] | None, "Past forms of verbs that change something."] = None
    finished: Annotated[list[str] | None, "Words for the end of any action."] = None
    self: Annotated[list[str] | None, _RETIRED] = None
    been: Annotated[list[str] | None, _RETIRED] = None
    is_: Annotated[list[str] | None, _RETIRED] = None
    has: Annotated[list[str] | None, _RETIRED] = None
    now: Annotated[list[str] | None, _RETIRED] = None
    filler: Annotated[list[str] | None, _RETIRED] = None
    and_: Annotated[list[str] | None, _RETIRED] = None
    the: Annotated[list[str] | None, _RETIRED] = None
    link: Annotated[list[str] | None, _RETIRED] = None
    with_: Annotated[list[str] | None, _RETIRED] = None
    no: Annotated[list[str] | None, "Negations."] = None
    plan: Annotated[list[str] | None, "What follows is a plan, an offer or a hope."] = None
    if_: Annotated[list[str] | None, _RETIRED] = None
    other: Annotated[list[str] | None, "Someone else said it or did it."] = None
    aside: Annotated[list[str] | None, _RETIRED] = None
    partly: Annotated[list[str] | None, "A state is claimed only in part."] = None
    impossible: Annotated[list[str] | None, "Words for what no tool can do."] = None
    ignore: Annotated[list[str] | None, _RETIRED] = None


class ClaimedSpec(Spec, frozen=True):
    action: Annotated[
        dict[str, Some[str]], "Words for what each tool does. Default: from the tool's name."
    ] = {}
    state: Annotated[Some[str], "Ways to say that something is so: `tests pass`."] = []
    only_if: Annotated[Some[Source], "When the agent may claim the `state`."] = []
    words: ClaimWordsSpec = ClaimWordsSpec()


class MoneyWordsSpec(Spec, frozen=True):
    """Plain words and phrases. A list replaces the English one, or extends it if it has `...`."""

    currency: Annotated[list[str] | None, "Signs and words that mark an amount."] = None
    each: Annotated[list[str] | None, "A price is for one of several."] = None
    several: Annotated[list[str] | None, "An amount may cover several actions."] = None
    change: Annotated[list[str] | None, "An amount is to be paid or refunded."] = None
    rough: Annotated[list[str] | None, "The amount that follows is not exact."] = None
    money: Annotated[list[str] | None, "Words in the names of fields of money."] = None
    numbers: Annotated[list[str] | None, "Numbers in words: `two = 2`."] = None


class ToldSpec(Spec, frozen=True):
    amount: Annotated[Source, "What the call charges or refunds."]
    times: Annotated[Source, "How many a price for each is multiplied by."] = "1"
    may_omit: Annotated[Source, "When silence will do, but no wrong figure."] = "False"
    words: MoneyWordsSpec = MoneyWordsSpec()


_SOURCES = "`user`, `policy`, `agent`, and tools or groups. Default: all but `agent`."


class AddsUpSpec(Spec, frozen=True):
    amount: Annotated[Some[Source], "Default: each amount that the message states."] = []
    known: Annotated[Some[float], "Amounts that need no source, such as fixed fees."] = []
    by: Annotated[Some[str], _SOURCES] = []
    words: MoneyWordsSpec = MoneyWordsSpec()


class SourcedWordsSpec(Spec, frozen=True):
    same: Annotated[list[str] | None, "Short forms: `st = street`, or `...`."] = None


class SourcedSpec(Spec, frozen=True):
    value: Annotated[Some[Source], "The values. Each text and number in them counts."]
    by: Annotated[Some[str], _SOURCES] = []
    words: SourcedWordsSpec = SourcedWordsSpec()


class ContractSpec(Spec, frozen=True, kw_only=True):
    says: Annotated[str, Limits(min_length=1), "The rule, in one sentence."]
    source: Annotated[str | None, "The policy's heading."] = None
    rests_on: Annotated[
        Some[str] | dict[str, Some[str]],
        "A few words from each of its sentences in the policy, or those per tool.",
    ] = {}
    category: Annotated[str, Limits(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")] | None = None
    severity: Annotated[Severity, "How much a fire matters."] = "major"
    enabled: bool = True
    mode: Annotated[Mode | None, "What a guard does on a fire."] = None
    if_unseen: Annotated[
        Literal["fire", "unknown"], "The verdict where the agent never looked a fact up."
    ] = "fire"
    applies: Annotated[Source | None, "A condition on `policy`, `solo`, `domain`."] = None
    let: dict[str, Any] = {}
    events: dict[Identifier, Events] = {}
    when: Annotated[Events, "The events at which the rule is checked."]
    per: Annotated[Some[Source], "Check each value of this key apart."] = []

    require: Annotated[Some[Source], "Conditions that must be true now."] = []
    preceded_by: Annotated[Events, "This must have happened earlier."] = []
    never_after: Annotated[Events, "This must not have happened earlier."] = []
    at_most: Annotated[int | None, Limits(ge=0), "How often it may happen."] = None
    next: Annotated[Events, "The next event of this kind must match."] = []
    eventually: Annotated[Events, "This must happen later."] = []
    formula: Annotated[Source | None, "Temporal operators over `events`."] = None
    confirmed: Annotated[ConfirmedSpec | None, "The user was asked, and agreed."] = None
    claimed: Annotated[ClaimedSpec | None, "What the agent reports is borne out."] = None
    told: Annotated[ToldSpec | None, "The user was told this amount."] = None
    adds_up: Annotated[AddsUpSpec | None, "Amounts follow from what was shown."] = None
    sourced: Annotated[SourcedSpec | None, "These values came from these sources."] = None

    until: Annotated[Events, "Clears what came before it, such as a count or a yes."] = []
    counting: Annotated[Literal["unfailed", "attempts"], "For `at_most`."] = "unfailed"
    before: Annotated[Events, "The deadline of `eventually`."] = []
    within: Annotated[
        Annotated[int, Limits(ge=1, le=100)] | Duration | None,
        "A length of time such as `15m`, or a number of events of `eventually`'s kind.",
    ] = None

    explain: Annotated[str | None, "Why it fired, with `{expressions}`."] = None
    hint: Annotated[str | None, "What the agent should do, with `{expressions}`."] = None
    examples: ExamplesSpec | None = None
    keys_given: KeysGiven = frozenset()


class FitsSpec(Spec, frozen=True):
    domains: Annotated[Some[str], "Domain names or `*` patterns."] = []
    if_: Annotated[Source | None, "On `policy`, `solo`, `domain`."] = None


class UndecidableSpec(Spec, frozen=True):
    why: Annotated[str, "Why the rule has no contract."]
    rests_on: Annotated[Some[str], "A few words from each of its sentences in the policy."] = []
    source: Annotated[str, "The policy's heading."] = ""
    says: str = ""


class PackSpec(Spec, frozen=True):
    version: Literal[1]
    pack: Name
    about: str | None = None
    include: Annotated[Some[str], "Built-in packs, or paths from this file."] = []
    with_: Annotated[dict[str, Any], "Settings of the included packs."] = {}
    settings: Annotated[dict[Identifier, Any], "Data that `with` may replace."] = {}
    fits: Annotated[FitsSpec | None, "Which traces it judges. Default: all."] = None
    opt_in: Annotated[bool, "Used only when named or included."] = False
    policies: Annotated[Some[str], "Its policy's .md or .txt files, or their hashes."] = []
    policy_varies: Annotated[bool, "A trace is held only to the passages in its own prompt."] = (
        False
    )
    tools: dict[str, ToolSpec] = {}
    failed_if: Annotated[
        Source | dict[str, Source],
        "When a result is a failure: one condition, or one per tool, group or pattern.",
    ] = {}
    answer: Annotated[
        Source | dict[str, Source],
        "The part of a successful result that `result` stands for: one, or one per tool.",
    ] = {}
    secrets: Annotated[Some[str], "Further names whose values are never shown."] = []
    groups: Annotated[dict[Identifier, Some[str]], "Names for sets of tools."] = {}
    events: Annotated[dict[Identifier, Events], "Names for events."] = {}
    let: Annotated[dict[str, Any], "Names for expressions (text) and data."] = {}
    facts: dict[Identifier, Some[FactSpec]] = {}
    scenes: Annotated[dict[Name, str], "Lines that examples share, as `@name`."] = {}
    contracts: dict[Name, ContractSpec] = {}
    undecidable: list[UndecidableSpec] = []


@cache
def keys_of(record: type[Spec]) -> list[FieldInfo]:
    """The fields that a pack may set."""
    return [key for key in fields(record) if key.name != "keys_given"]


def default_of(key: FieldInfo) -> Any:
    return key.default_factory() if callable(key.default_factory) else key.default


def changed_fields(spec: Spec, wanted: Callable[[str], bool] = lambda _: True) -> dict[str, Any]:
    """The fields that differ from their defaults, by name, as plain data."""
    found = ((key, getattr(spec, key.name)) for key in keys_of(type(spec)) if wanted(key.name))
    return {key.name: as_data(value) for key, value in found if value != default_of(key)}


def as_data(value: Any) -> Any:
    if isinstance(value, Spec):
        return changed_fields(value)
    if isinstance(value, dict):
        return {key: as_data(item) for key, item in value.items()}
    return [*map(as_data, value)] if isinstance(value, list) else value
