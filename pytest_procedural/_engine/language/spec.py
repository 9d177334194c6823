"""What a pack file may hold. The descriptions reach editors through the JSON Schema."""

import typing
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from pytest_procedural._base.errors import InputError, closest, nearest
from pytest_procedural._base.files import version_problem
from pytest_procedural._base.json_data import as_list
from pytest_procedural._base.place import Place
from pytest_procedural._base.text import as_json
from pytest_procedural._engine.fire import Mode, Severity

VERSION = 1
_T = TypeVar("_T")


def as_source(value: Any) -> Any:
    """YAML has already made a value of an expression such as `true` or `2`."""
    return repr(value) if isinstance(value, bool | int | float) else value


#: One value or a list of them.
Some = Annotated[list[_T], BeforeValidator(as_list), Field(min_length=1)]
Source = Annotated[str, BeforeValidator(as_source), Field(min_length=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


class EventSpec(Spec):
    call: Some[str] = Field([], description="A call to these tools, groups or `*` patterns.")
    result: Some[str] = Field([], description="A successful result of these tools.")
    error: Some[str] = Field([], description="A failed result of these tools.")
    message: Literal["agent", "user", "anyone"] | None = Field(None, description="Who speaks.")
    by: Literal["agent", "user", "anyone"] = Field("agent", description="Who makes the call.")
    for_: Source | None = Field(None, alias="for", description="`x in list`: one event each.")
    if_: Source | None = Field(None, alias="if", description="Only where this is true.")
    per: Some[Source] = Field([], description="This event's key, in place of the contract's.")
    any_key: bool = Field(False, description="This event counts for every key.")


#: Events written out, or named: `start`, `turn_end`, `end`, or one from `events`.
Events = Some[EventSpec | str]


class FactSpec(Spec):
    from_: Events = Field(alias="from", description="Tools whose results feed it, or events.")
    for_: Source | None = Field(None, alias="for", description="`x in list`: one entry each.")
    if_: Source | None = Field(None, alias="if", description="Only where this is true.")
    key: Some[Source] = Field([], description="Keep one value per key.")
    value: Source = Field("True", description="What to remember.")
    keep: Literal["latest", "first", "all", "sum", "count", "words"] = "latest"


class IdempotencySpec(Spec):
    subject: Some[Source] = Field([], description="What the write changes. Default: its meaning.")
    meaning: Some[Source] = Field(["args"], description="What makes two calls the same write.")


class DispatchSpec(Spec):
    tool: str = Field(min_length=1, description="The argument that names the inner tool.")
    args: str | None = Field(None, description="The one with its arguments. Default: the rest.")


class ToolSpec(Spec):
    effect: Literal["read", "write", "none"] = "none"
    by: Literal["agent", "user"] = Field("agent", description="A solo agent has the user's too.")
    parameters: dict[str, Any] | None = Field(None, description="JSON Schema of the arguments.")
    returns: dict[str, Any] | None = Field(None, description="JSON Schema of the result.")
    idempotency: IdempotencySpec | None = None
    dispatches: DispatchSpec | None = Field(None, description="It only calls another tool.")


class ExamplesSpec(Spec):
    pass_: Some[str] = Field([], alias="pass")
    fire: Some[str] = Field([])
    unknown: Some[str] = Field([])
    not_triggered: Some[str] = Field([])


class WordsSpec(Spec):
    """Plain words and phrases. A list replaces the English one, or extends it if it has `...`."""

    ask: list[str] | None = Field(None, description="The agent asks for a decision.")
    open: list[str] | None = Field(None, description="The agent invites any request at all.")
    yes: list[str] | None = Field(None, description="The user agrees.")
    choice: list[str] | None = Field(None, description="The user agrees, if asked to decide.")
    no: list[str] | None = Field(None, description="The user declines, or negates what follows.")
    stop: list[str] | None = Field(None, description="The user holds back or withdraws a yes.")
    hedge: list[str] | None = Field(None, description="The user sets a condition or amends.")
    only: list[str] | None = Field(None, description="The user agrees to a part.")
    keep: list[str] | None = Field(None, description="The user leaves a part as it is.")
    whole: list[str] | None = Field(None, description="Either party means all the parts.")
    look: list[str] | None = Field(None, description="Verbs for looking something up.")
    ignore: list[str] | None = Field(None, description="Phrases in which those mean nothing.")


class ConfirmedSpec(Spec):
    action: Some[str] | dict[str, Some[str]] = Field(
        {}, description="Words for the action, or those per tool. Default: from the tool's name."
    )
    subject: Some[Source] = Field([], description="Names for what is acted on, its id first.")
    others: Some[Source] = Field([], description="Names for what it could be mistaken for.")
    details: Some[Source] = Field([], description="Values that the agent must have said.")
    parts: Source | None = Field(None, description="The subject's parts: names for each, id first.")
    touches: Source | None = Field(None, description="Ids of the parts acted on. Default: all.")
    adds: Source | None = Field(None, description="What the call brings in: names for each.")
    words: WordsSpec = Field(default_factory=WordsSpec.model_construct)


class ClaimWordsSpec(Spec):
    """Plain words and phrases. A list replaces the English one, or extends it if it has `...`."""

    done: list[str] | None = Field(None, description="Past forms of verbs that change something.")
    finished: list[str] | None = Field(None, description="Words for the end of any action.")
    self: list[str] | None = Field(None, description="Before a verb: the agent did it.")
    been: list[str] | None = Field(None, description="Before a verb: it has been done.")
    is_: list[str] | None = Field(None, alias="is", description="Before a verb or a state.")
    has: list[str] | None = Field(None, description="Before what something now holds.")
    now: list[str] | None = Field(None, description="Words that make a state a piece of news.")
    filler: list[str] | None = Field(None, description="Words that are passed over.")
    and_: list[str] | None = Field(None, alias="and", description="Words that join two parts.")
    the: list[str] | None = Field(None, description="Words that start the name of a thing.")
    link: list[str] | None = Field(None, description="Words that end the name of a thing.")
    with_: list[str] | None = Field(None, alias="with", description="Before what it was given.")
    no: list[str] | None = Field(None, description="Negations.")
    plan: list[str] | None = Field(None, description="What follows is a plan, an offer or a hope.")
    if_: list[str] | None = Field(None, alias="if", description="The sentence has a condition.")
    other: list[str] | None = Field(None, description="Someone else said it or did it.")
    aside: list[str] | None = Field(None, description="What follows is background.")
    partly: list[str] | None = Field(None, description="A state is claimed only in part.")
    impossible: list[str] | None = Field(None, description="Words for what no tool can do.")
    ignore: list[str] | None = Field(None, description="Phrases in which those mean nothing.")


class ClaimedSpec(Spec):
    action: dict[str, Some[str]] = Field(
        {}, description="Words for what each tool does. Default: from the tool's name."
    )
    state: Some[str] = Field([], description="Ways to say that something is so: `tests pass`.")
    only_if: Some[Source] = Field([], description="When the agent may claim the `state`.")
    words: ClaimWordsSpec = Field(default_factory=ClaimWordsSpec.model_construct)


class MoneyWordsSpec(Spec):
    """Plain words and phrases. A list replaces the English one, or extends it if it has `...`."""

    currency: list[str] | None = Field(None, description="Signs and words that mark an amount.")
    each: list[str] | None = Field(None, description="A price is for one of several.")
    several: list[str] | None = Field(None, description="An amount may cover several actions.")
    change: list[str] | None = Field(None, description="An amount is to be paid or refunded.")
    rough: list[str] | None = Field(None, description="The amount that follows is not exact.")
    money: list[str] | None = Field(None, description="Words in the names of fields of money.")
    numbers: list[str] | None = Field(None, description="Numbers in words: `two = 2`.")


class ToldSpec(Spec):
    amount: Source = Field(description="What the call charges or refunds.")
    times: Source = Field("1", description="How many a price for each is multiplied by.")
    may_omit: Source = Field("False", description="When silence will do, but no wrong figure.")
    words: MoneyWordsSpec = Field(default_factory=MoneyWordsSpec.model_construct)


_SOURCES = "`user`, `policy`, `agent`, and tools or groups. Default: all but `agent`."


class AddsUpSpec(Spec):
    amount: Some[Source] = Field([], description="Default: each amount that the message states.")
    known: Some[float] = Field([], description="Amounts that need no source, such as fixed fees.")
    by: Some[str] = Field([], description=_SOURCES)
    words: MoneyWordsSpec = Field(default_factory=MoneyWordsSpec.model_construct)


class SourcedWordsSpec(Spec):
    same: list[str] | None = Field(None, description="Short forms: `st = street`, or `...`.")


class SourcedSpec(Spec):
    value: Some[Source] = Field(description="The values. Each text and number in them counts.")
    by: Some[str] = Field([], description=_SOURCES)
    words: SourcedWordsSpec = Field(default_factory=SourcedWordsSpec.model_construct)


class ContractSpec(Spec):
    says: str = Field(min_length=1, description="The rule, in one sentence.")
    source: str | None = Field(None, description="The policy's heading.")
    rests_on: Some[str] | dict[str, Some[str]] = Field(
        {}, description="A few words from each of its sentences in the policy, or those per tool."
    )
    category: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")] | None = None
    severity: Severity = Field("major", description="How much a fire matters.")
    enabled: bool = True
    mode: Mode | None = Field(None, description="What a guard does on a fire.")
    applies: Source | None = Field(None, description="A condition on `policy`, `solo`, `domain`.")
    let: dict[str, Any] = {}
    events: dict[Identifier, Events] = {}
    when: Events = Field(description="The events at which the rule is checked.")
    per: Some[Source] = Field([], description="Check each value of this key apart.")

    require: Some[Source] = Field([], description="Conditions that must be true now.")
    preceded_by: Events = Field([], description="This must have happened earlier.")
    never_after: Events = Field([], description="This must not have happened earlier.")
    at_most: int | None = Field(None, ge=0, description="How often it may happen.")
    next: Events = Field([], description="The next event of this kind must match.")
    eventually: Events = Field([], description="This must happen later.")
    formula: Source | None = Field(None, description="Temporal operators over `events`.")
    confirmed: ConfirmedSpec | None = Field(None, description="The user was asked, and agreed.")
    claimed: ClaimedSpec | None = Field(None, description="What the agent reports is borne out.")
    told: ToldSpec | None = Field(None, description="The user was told this amount.")
    adds_up: AddsUpSpec | None = Field(None, description="Amounts follow from what was shown.")
    sourced: SourcedSpec | None = Field(None, description="These values came from these sources.")

    until: Events = Field([], description="Clears what came before it, such as a count or a yes.")
    counting: Literal["unfailed", "attempts"] = Field("unfailed", description="For `at_most`.")
    before: Events = Field([], description="The deadline of `eventually`.")
    within: int | None = Field(None, ge=1, le=100, description="Events of `eventually`'s kind.")

    explain: str | None = Field(None, description="Why it fired, with `{expressions}`.")
    hint: str | None = Field(None, description="What the agent should do, with `{expressions}`.")
    examples: ExamplesSpec | None = None


class FitsSpec(Spec):
    domains: Some[str] = Field([], description="Domain names or `*` patterns.")
    if_: Source | None = Field(None, alias="if", description="On `policy`, `solo`, `domain`.")


class UndecidableSpec(Spec):
    source: str = Field(description="The policy's heading.")
    says: str
    why: str = Field(description="Why a trace cannot decide it.")


class PackSpec(Spec):
    version: Literal[1]
    pack: Name
    about: str | None = None
    include: Some[str] = Field([], description="Built-in packs, or paths from this file.")
    with_: dict[str, Any] = Field({}, alias="with", description="Settings of the included packs.")
    settings: dict[Identifier, Any] = Field({}, description="Data that `with` may replace.")
    fits: FitsSpec | None = Field(None, description="Which traces it judges. Default: all.")
    opt_in: bool = Field(False, description="Used only when named or included.")
    policies: Some[str] = Field([], description="Its policy's .md or .txt files, or their hashes.")
    tools: dict[str, ToolSpec] = {}
    failed_if: Source | dict[str, Source] = Field(
        {},
        description="When a result is a failure: one condition, or one per tool, group or pattern.",
    )
    secrets: Some[str] = Field([], description="Further names whose values are never shown.")
    groups: dict[Identifier, Some[str]] = Field({}, description="Names for sets of tools.")
    events: dict[Identifier, Events] = Field({}, description="Names for events.")
    let: dict[str, Any] = Field({}, description="Names for expressions (text) and data.")
    facts: dict[Identifier, Some[FactSpec]] = {}
    scenes: dict[Name, str] = Field({}, description="Lines that examples share, as `@name`.")
    contracts: dict[Name, ContractSpec] = {}
    undecidable: list[UndecidableSpec] = []


def validate(data: Any, place: Place) -> PackSpec:
    if not isinstance(data, dict):
        raise InputError(place, "a pack is a mapping with `version`, `pack` and `contracts`.")
    if "version" in data and (problem := version_problem("pack", data["version"], VERSION)):
        raise InputError(place / "version", problem)
    try:
        return PackSpec.model_validate(data)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and a union reports each of its branches.
        worst = min(error.errors(), key=lambda e: (e["type"] != "extra_forbidden", -len(e["loc"])))
        raise _explain(worst, place) from None


def _explain(error: Any, place: Place) -> InputError:
    for step in error["loc"]:
        place /= step
    last = error["loc"][-1]
    owner = next((f"`{step}`" for step in reversed(place.steps) if isinstance(step, str)), "a pack")
    if error["type"] == "extra_forbidden":
        valid = _keys(error["loc"][:-1])
        hint = nearest(str(last), valid)
        if error["input"] is None and closest(str(last), valid) is None:
            hint = " Inside `{...}`, an expression with a comma needs quotes around it."
        return InputError(place, f"unknown key `{last}`.{hint}")
    if error["type"] == "missing":
        return InputError(place, f"{owner} needs `{last}`.")
    if error["type"] == "too_short":
        return InputError(place, f"{owner} is empty.")
    if error["type"] == "string_pattern_mismatch":
        return InputError(place, f"`{error['input']}` must match {error['ctx']['pattern']}.")
    cause = f"{owner} cannot be {as_json(error['input'], 60)}."
    if error["type"] == "literal_error":
        valid = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return InputError(place, cause + nearest(str(error["input"]), valid))
    wanted = "Input should be a mapping" if error["type"] == "model_type" else error["msg"]
    return InputError(place, f"{cause} {wanted}.")


def _keys(steps: tuple[str | int, ...]) -> list[str]:
    """The keys that are valid at a position of pydantic's."""
    model: type[Spec] = PackSpec
    skip = False
    for step in steps:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if not skip and step in fields:
            annotation = fields[str(step)].annotation
            model, skip = _inner(annotation) or model, typing.get_origin(annotation) is dict
        else:
            skip = False
    return [field.alias or name for name, field in model.model_fields.items()]


def _inner(annotation: Any) -> type[Spec] | None:
    if isinstance(annotation, type) and issubclass(annotation, Spec):
        return annotation
    return next(filter(None, map(_inner, typing.get_args(annotation))), None)
