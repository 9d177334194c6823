"""One cause, one fire: a malformed argument fires the schema rule alone."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.node import EVERY_ARGUMENT
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.toolbox import Toolbox


class BreachLike(Protocol):
    """A breach, as far as its cause goes."""

    @property
    def contract(self) -> Contract: ...
    @property
    def event(self) -> Event: ...
    @property
    def for_bad_argument(self) -> bool: ...


_B = TypeVar("_B", bound=BreachLike)


def repeats_of_schema_fires(
    breaches: Sequence[_B],
    toolbox: Toolbox,
    replaces: Callable[[Contract, Contract], bool] = lambda _schema_rule, _other: True,
) -> Iterator[tuple[_B, str]]:
    """The breaches that only repeat a schema rule's fire, each with why it cannot be decided."""
    schema_rules = {b.event: b.contract for b in breaches if is_schema_rule(b.contract)}
    for breach in breaches if schema_rules else ():
        call, contract = breach.event.request or breach.event, breach.contract
        schema_rule = schema_rules.get(call)
        if not schema_rule or is_schema_rule(contract) or not replaces(schema_rule, contract):
            continue
        invalid = toolbox.invalid_arguments(call)
        if not breach.for_bad_argument:
            # A text where a list belongs may make a rule false, and not only unreadable.
            shared = invalid.mistyped & contract.arguments
        elif EVERY_ARGUMENT in invalid.all | contract.arguments:
            shared = invalid.all
        else:
            shared = invalid.all & contract.arguments
        if shared:
            what = "the call" if EVERY_ARGUMENT in shared else f"`{min(shared)}`"
            yield breach, f"{what} is malformed, for which `{schema_rule.id}` fires"


def is_schema_rule(contract: Contract) -> bool:
    """Whether the contract checks a call's arguments against its tool's schema."""
    return "schema_problems" in contract.reads.fields
