"""One cause, one fire: a malformed argument or a skipped look-up is charged to one contract."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.node import EVERY_ARGUMENT
from pytest_procedural._engine.fire import SEVERITIES
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.toolbox import Toolbox
from pytest_procedural._engine.monitor.lookups import any_of
from pytest_procedural._engine.monitor.memory import Breach, UnknownReason, Unknowns

#: Whether a fire of the first contract does at least what one of the second would.
StandsIn = Callable[[Contract, Contract], bool]


def charge_once(
    breaches: list[Breach], unknown: Unknowns, toolbox: Toolbox, stands_in: StandsIn
) -> None:
    """Makes unknown the breaches that only echo another, and those of optional look-ups."""
    for find in (_of_malformed_calls, _of_skipped_lookups):
        dropped = set()
        for breach, reason in [*find(breaches, toolbox, stands_in)]:
            dropped.add(id(breach))
            if reason.echoes is not breach.contract:
                unknown.add(breach.contract, reason)
        if dropped:
            breaches[:] = [breach for breach in breaches if id(breach) not in dropped]


def _of_malformed_calls(
    breaches: Sequence[Breach], toolbox: Toolbox, stands_in: StandsIn
) -> Iterator[tuple[Breach, UnknownReason]]:
    malformed = {b.event: b.contract for b in breaches if b.contract.checks_schema}
    for breach in breaches if malformed else ():
        call, contract = breach.event.request or breach.event, breach.contract
        schema_rule = malformed.get(call)
        if not schema_rule or contract.checks_schema or not stands_in(schema_rule, contract):
            continue
        bad = toolbox.invalid_arguments(call)
        if breach.unchecked:  # A malformed id finds no record, whatever was looked up.
            shared = bad.all & contract.arguments
        elif not breach.for_bad_argument:
            # A text where a list belongs may make a rule false, and not only unreadable.
            shared = bad.mistyped & contract.arguments
        elif EVERY_ARGUMENT in bad.all | contract.arguments:
            shared = bad.all
        else:
            shared = bad.all & contract.arguments
        if shared:
            what = "the call" if EVERY_ARGUMENT in shared else f"`{min(shared)}`"
            yield breach, _echo(breach, f"{what} is malformed", schema_rule)


def _of_skipped_lookups(
    breaches: Sequence[Breach], toolbox: Toolbox, stands_in: StandsIn
) -> Iterator[tuple[Breach, UnknownReason]]:
    """A contract that demands the look-up itself goes first, and then the most severe.

    A minor fire stands in for no graver one, since teams and figures often leave those out.
    """
    charged: dict[Event, list[Breach]] = defaultdict(list)
    for breach in sorted((b for b in breaches if b.lookups), key=_precedence):
        at_call, contract = charged[breach.event.request or breach.event], breach.contract
        if missing := breach.unchecked:
            (lookup,) = breach.lookups
            same = (b.contract for b in at_call if any(map(lookup.is_same_as, b.lookups)))
            if contract.spec.severity != "minor" and contract.spec.if_unseen != "unknown":
                same = (other for other in same if other.spec.severity != "minor")
            what = f"the agent never looked up {missing.entry}"
            if first := next((other for other in same if stands_in(other, contract)), None):
                yield breach, _echo(breach, what, first)
                continue
            if contract.spec.if_unseen == "unknown":
                remedy = f"A call of {any_of(lookup.tools)} would show it."
                yield breach, UnknownReason.at(breach.event, what, remedy)
                continue
        at_call.append(breach)


def _precedence(breach: Breach) -> tuple[object, ...]:
    """Among equals, the contract that reads fewest facts is most plainly about this look-up."""
    contract, unchecked = breach.contract, bool(breach.unchecked)
    optional = unchecked and contract.spec.if_unseen == "unknown"
    severity = SEVERITIES.index(contract.spec.severity)
    return unchecked, optional, -severity, len(contract.reads.facts), contract.id


def _echo(breach: Breach, cause: str, fired: Contract) -> UnknownReason:
    reason = f"{cause}, for which `{fired.id}` fires"
    at_event = UnknownReason.at(breach.event, reason, f"Mend the fire of {fired.id}.")
    return at_event._replace(echoes=fired, writes=())
