"""Checks the claims that something was done against the calls that were made."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pytest_procedural._engine.forms.claims.actions import actions_of, may_write
from pytest_procedural._engine.forms.claims.call_index import CallIndex, name_of
from pytest_procedural._engine.forms.claims.english import FOR_THE_USER, OF
from pytest_procedural._engine.forms.claims.form import Claimed
from pytest_procedural._engine.forms.claims.reading import Claim, MessageClaims, forms
from pytest_procedural._engine.forms.consent.form import name_parts
from pytest_procedural._engine.forms.consent.tokens import spaced
from pytest_procedural._engine.forms.prose import scalars
from pytest_procedural._engine.monitor.memory import RuleEvent
from pytest_procedural._traces.answers.parsing import parse_result

_TO_THE_OWNER = 5  #: As many words as "on your pending order 7".
_MOST_NAMED = 3  #: An explanation names this many tools at most.


class Unsupported(NamedTuple):
    """Why the calls do not support a claim."""

    why: str
    call: RuleEvent | None = None  #: The nearest thing to what was claimed.
    unknown: bool = False  #: That call may yet have succeeded.


class ClaimChecker:
    """Checks one message's claims against what the agent had done by then."""

    def __init__(self, form: Claimed, message: RuleEvent, index: CallIndex) -> None:
        toolbox, self._lists, self._index = message.memory.toolbox, form.lists, index
        known = dict.fromkeys((*toolbox.declared, *index.calls))
        self._writes = tuple(name for name in known if may_write(name, toolbox))
        self._actions = actions_of(form.actions, form.impossible, self._writes)
        follows_calls = "message" in index.latest and bool(index.latest["message"].calls)
        self._just_wrote = follows_calls and name_of(index.latest["call"]) in self._writes

    def findings(self, report: MessageClaims) -> Iterator[tuple[Claim, Unsupported | None]]:
        """Each claim about the agent's work, with what is wrong with it, if anything."""
        claims = [*filter(self._concerns, self._with_parts(report.claims))]
        # No record can have shown what no tool can do, so "the alert is now on" is news as well.
        news = (not c.weak or (not c.verb and self._actions.impossible_in(c)) for c in claims)
        if not (report.announces or self._just_wrote or any(news)):
            return
        passed_on = {claim.sentence for claim in claims if self._was_shown(claim)}
        for claim in claims:
            shown = not claim.own and claim.sentence in passed_on
            yield claim, None if shown else self._against(claim)

    def _with_parts(self, claims: Sequence[Claim]) -> Iterator[Claim]:
        """In "it was updated to include two bags", the bags are claimed too."""
        for claim in claims:
            yield claim
            if claim.parts and not self._actions.tools_for(claim):
                yield from (claim._replace(thing=part) for part in claim.parts)

    def _concerns(self, claim: Claim) -> bool:
        """Whether the claim is about the agent's work, and not about the world at large."""
        actions = self._actions
        return bool(
            claim.own
            or actions.impossible_in(claim)
            or actions.tools_for(claim)
            or (not claim.weak and (actions.work_on(claim) or self._is_a_service(claim)))
        )

    def _is_a_service(self, claim: Claim) -> bool:
        """Whether the claim is such as "an invoice has been emailed to you"."""
        served = any(map(spaced(claim.clause).__contains__, FOR_THE_USER))
        verb = " ".join(claim.verb)
        # What was "completed" for the user may have been a mere check.
        ends = any(verb in forms(word) for word in self._lists["finished"])
        return served and verb in self._lists["done"] and not ends

    def _against(self, claim: Claim) -> Unsupported | None:
        if tools := self._actions.tools_for(claim):
            calls = self._index.calls_to(lambda name: any(map(name.matches, tools)))
        elif self._actions.impossible_in(claim):
            return Unsupported("No tool can do that.")
        else:
            calls = self._index.calls_to(self._writes.__contains__)
        named = 0 < len(tools) <= _MOST_NAMED
        what = f"call to {' or '.join(tools)}" if named else "call that could do so"
        if subjects := self._subjects(claim, calls) or self._owners(claim, tools):
            what += f" for {subjects[0]}"
        if any(call.failed is False and self._is_about(call, subjects) for call in reversed(calls)):
            return None
        calls = [call for call in calls if self._is_about(call, subjects)]
        if open_call := next((call for call in calls if call.failed is None), None):
            why = f"it is not known whether `{open_call.tool}` succeeded"
            return Unsupported(why, open_call, unknown=True)
        if calls:
            return Unsupported(f"The call to {calls[-1].tool} had failed.", calls[-1])
        return Unsupported(f"No {what} had been made.")

    def _subjects(self, claim: Claim, calls: Sequence[RuleEvent]) -> list[str]:
        """The ids that the claim names, if they are of a kind that these calls take."""
        keys = {key for call in calls if type(call.args) is dict for key in call.args}
        return [id for key, id in self._ids(claim.clause) if key in keys]

    def _owners(self, claim: Claim, tools: Sequence[str]) -> list[str]:
        """The ids in "the address on order 7", if one of the tools is named after their kind."""
        after = spaced(claim.clause).partition(spaced(claim.thing))[2].split()
        if not (claim.thing and after and after[0] in OF):
            return []
        kinds = {part for tool in tools for part in name_parts(tool)}
        return [id for key, id in self._ids(after[:_TO_THE_OWNER]) if name_parts(key)[0] in kinds]

    def _ids(self, words: Sequence[str]) -> list[tuple[str, str]]:
        """The ids among some words, each with the argument that it was sent as."""
        text = spaced(words)
        return [sent for sent, written in self._index.ids.items() if written in text]

    def _is_about(self, call: RuleEvent, ids: Sequence[str]) -> bool:
        """Whether a call or its answer tells of one of the ids, if there are any."""
        text = answer.text if (answer := self._index.answers.get(call)) else ""
        return not ids or any(
            id in scalars(call.args) or (id in text and _tells_of(parse_result(text), id))
            for id in ids
        )

    def _was_shown(self, claim: Claim) -> bool:
        """Whether a look-up showed it: "it has been cancelled" may only pass on a status."""
        if claim.own or not claim.verb:
            return False
        return any(
            self._is_about(result.request or result, self._subjects(claim, [result]))
            for result in reversed(self._index.with_status(claim.verb[0]))
            if name_of(result) not in self._writes
        )


def _tells_of(data: Any, id: str) -> bool:
    """Whether an answer has the id, other than in a list of ids such as a profile's orders."""
    if type(data) is dict:
        values = (v for v in data.values() if type(v) is not list or id not in v)
        return id in data or any(_tells_of(value, id) for value in values)
    if type(data) is list:
        return any(_tells_of(item, id) for item in data)
    return id in str(data)
