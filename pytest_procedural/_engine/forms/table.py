"""The table of forms, and the compiling of a contract by it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from pytest_procedural._base.errors import InputError, closest
from pytest_procedural._base.place import Place
from pytest_procedural._engine.forms.amounts.adds_up import AddsUpRule, adds_up
from pytest_procedural._engine.forms.amounts.told import ToldRule, told
from pytest_procedural._engine.forms.claims.form import claimed
from pytest_procedural._engine.forms.claims.rule import ClaimRule
from pytest_procedural._engine.forms.consent.form import confirmed
from pytest_procedural._engine.forms.consent.rule import ConsentRule
from pytest_procedural._engine.forms.counting import CountingRule, at_most
from pytest_procedural._engine.forms.provenance.sourced import SourcedRule, sourced
from pytest_procedural._engine.forms.require import RequireRule, require
from pytest_procedural._engine.forms.temporal.form import formula, future, past
from pytest_procedural._engine.forms.temporal.rule import TemporalRule
from pytest_procedural._engine.language.context import Context, FormInputs, PerKey, kinds_of
from pytest_procedural._engine.language.contract import CATEGORIES, Contract, Form
from pytest_procedural._engine.language.passages.rests_on import compile_passages
from pytest_procedural._engine.monitor.rule import Rule

if TYPE_CHECKING:
    from pytest_procedural._engine.language.spec import ContractSpec


class FormEntry(NamedTuple):
    build: Callable[[FormInputs], Form]
    rule: Callable[[Contract], Rule]
    category: str  #: The default category of such a contract.
    extras: tuple[str, ...] = ()  #: The other keys that mean something beside this one.


FORMS = {
    "require": FormEntry(require, RequireRule, "argument_spec"),
    "preceded_by": FormEntry(past, TemporalRule, "transition_spec", ("per", "until", "within")),
    "never_after": FormEntry(past, TemporalRule, "forbidden_edges", ("per", "until", "within")),
    "at_most": FormEntry(
        at_most, CountingRule, "forbidden_edges", ("per", "until", "counting", "within")
    ),
    "next": FormEntry(future, TemporalRule, "transition_spec", ("per",)),
    "eventually": FormEntry(future, TemporalRule, "predicted_plan", ("per", "before", "within")),
    "formula": FormEntry(formula, TemporalRule, "transition_spec", ("per",)),
    "confirmed": FormEntry(confirmed, ConsentRule, "transition_spec", ("until",)),
    "claimed": FormEntry(claimed, ClaimRule, "output_spec"),
    "told": FormEntry(told, ToldRule, "transition_spec"),
    "adds_up": FormEntry(adds_up, AddsUpRule, "arg_groundedness"),
    "sourced": FormEntry(sourced, SourcedRule, "arg_groundedness"),
}
_EXTRAS = dict.fromkeys(extra for row in FORMS.values() for extra in row.extras)
#: Categories become markers, and these would change an item's outcome.
_MARKERS = ("skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings", "timeout")


def rule_for(contract: Contract) -> Rule:
    return FORMS[contract.key].rule(contract)


def compile_contract(
    id: str, spec: ContractSpec, place: Place, context: Context, *, builtin: bool
) -> Contract:
    key = _form_key(id, spec, place)
    _check_category(spec.category, place / "category")
    context = context.extended(spec, place)
    per = PerKey(spec.per, place / "per", context) if spec.per else None
    when = context.patterns(spec.when, place / "when", per)
    applies = context.on_header(spec.applies, place / "applies")
    kinds, context = kinds_of(when), context.at_trigger(when)
    checks_message = key == "require" and kinds == {"message"}
    return Contract(
        id=id,
        category=spec.category or ("output_spec" if checks_message else FORMS[key].category),
        builtin=builtin,
        spec=spec,
        place=place,
        context=context,
        applies=applies,
        passages=compile_passages(spec.rests_on, place / "rests_on", context),
        when=when,
        key=key,
        form=FORMS[key].build(FormInputs(key, spec, context, place, per=per, when=when)),
        explain=context.template(spec.explain, kinds, place / "explain"),
        hint=context.template(spec.hint, kinds, place / "hint"),
    )


def _form_key(id: str, spec: ContractSpec, place: Place) -> str:
    written = {key for key in spec.keys_given if getattr(spec, key) is not None}
    keys = [key for key in FORMS if key in written]
    if len(keys) != 1:
        found = f"has `{'` and `'.join(keys)}`" if keys else "checks nothing"
        raise InputError(place, f"`{id}` {found}. Give it one of: {', '.join(FORMS)}.")
    (key,) = keys
    for extra in _EXTRAS:
        if extra in written and extra not in FORMS[key].extras:
            raise InputError(place / extra, f"`{extra}` means nothing beside `{key}`.")
    return key


def _check_category(category: str | None, place: Place) -> None:
    if category in _MARKERS:
        cause = f"`{category}` has a meaning of its own to pytest. Choose another category."
        raise InputError(place, cause)
    is_own = category not in (None, *CATEGORIES)  # A pack may have categories of its own.
    if is_own and (close := closest(str(category), CATEGORIES, cutoff=0.85)):
        raise InputError(place, f"unknown category `{category}`. Did you mean `{close}`?")
