"""A team's own rules for the gate, as written in pytest's configuration."""

import glob
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, NamedTuple

from pytest_procedural._audit.results.figures import pack_of
from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import printable
from pytest_procedural._engine.fire import SEVERITIES, Fire, Severity
from pytest_procedural._engine.packs.selection import matching

_FLOOR = LazyRegex(
    r"(pass|clean|proc-clean|joint)\^([1-9][0-9]{0,5})\s*(?:>=|≥)\s*([0-9]*\.?[0-9]+)"
    r"(?:\s+task=(?P<before>.+?))?(?:\s+run=(?P<run>.+?))?(?:\s+task=(?P<after>.+))?"
)
_WAIVER_KEYS = ("reason", "run", "task", "trial", "fire", "verdict", "wrong", "until")
UNKNOWN = "unknown"
_FIRE_ID = LazyRegex(r"[0-9a-f]{8}(-[0-9]+)?")


def names_run(pattern: str, run: str) -> bool:
    """Whether a name is this pattern, or matches it as a glob. Floors use it for tasks too."""
    return pattern == run or fnmatchcase(run, pattern)


class FireKey(NamedTuple):
    """What names a fire within a run or a snapshot. An unknown verdict has the id `UNKNOWN`."""

    contract: str
    task: str
    trial: int
    id: str | None

    @classmethod
    def of(cls, fire: Fire) -> "FireKey":
        return cls(fire.contract, fire.task, fire.trial, fire.id)


def waiver_for(fire: FireKey, run: str) -> str:
    """The line of `procedural_waivers` that covers this fire or unknown, and no other."""

    def quoted(name: str) -> str:
        is_plain = re.fullmatch(r"[\w./:@+-]+", name, re.ASCII)
        return name if is_plain else '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", name))

    trace = f"run={quoted(glob.escape(run))} task={quoted(fire.task)} trial={fire.trial}"
    which = "verdict=unknown" if fire.id == UNKNOWN else f"fire={fire.id}"
    return f'{fire.contract} {trace} {which} reason="say why"'


@dataclass(frozen=True)
class Floor:
    figure: str  #: `pass`, `clean`, `proc-clean` or `joint`.
    k: int
    least: float
    run: str
    task: str | None = None  #: A pattern for the tasks that must each reach it by themselves.


@dataclass(frozen=True)
class Selector:
    """Which fires and unknown verdicts a setting is about. None stands for any."""

    contracts: frozenset[str] | None = None
    unless: frozenset[str] = frozenset()  #: Contracts that it is not about.
    severities: tuple[Severity, ...] = SEVERITIES
    run: str = "*"
    task: str | None = None
    trial: int | None = None
    fire: str | None = None
    verdict: str | None = None  #: `violated` or `unknown`.

    def covers(self, fire: FireKey, run: str, severity: Severity) -> bool:
        return (
            (self.contracts is None or fire.contract in self.contracts)
            and fire.contract not in self.unless
            and severity in self.severities
            and self.task in (None, fire.task)
            and self.trial in (None, fire.trial)
            and self.fire in (None, fire.id)
            and self.verdict in (None, "unknown" if fire.id == UNKNOWN else "violated")
            and names_run(self.run, run)
        )


@dataclass(frozen=True)
class Override:
    """What one of the team's settings does with some fires, whatever a snapshot says."""

    selector: Selector
    action: Literal["waive", "ignore", "warn", "fail"]  #: Only the last lets a fire count.
    reason: str
    wrong: bool = False  #: A waiver says that the contract is at fault, and not the agent.


@dataclass(frozen=True)
class Waiver:
    selector: Selector
    reason: str
    wrong: bool
    expired_on: date | None  #: Its last day, if that has passed.

    @property
    def override(self) -> Override:
        if self.expired_on:
            reason = f"its waiver expired on {self.expired_on} ({self.reason})"
            return Override(self.selector, "fail", reason)
        reason = f"waived{' as wrong' if self.wrong else ''}: {self.reason}"
        return Override(self.selector, "waive", reason, self.wrong)


@dataclass
class Policy:
    never: frozenset[str] = frozenset()
    warn: frozenset[str] = frozenset()
    off: frozenset[str] = frozenset()
    allow_unknown: frozenset[str] = frozenset()
    floors: list[Floor] = field(default_factory=list)
    waivers: list[Waiver] = field(default_factory=list)
    least: Severity = "minor"  #: The least severity that counts.
    #: Each loaded contract's severity, as its pack or else the team has set it.
    severities: dict[str, Severity] = field(default_factory=dict)

    @cached_property
    def overrides(self) -> list[Override]:
        """The settings in their order of precedence."""
        waivers = sorted(self.waivers, key=lambda w: (not w.wrong, not w.selector.fire))
        milder = SEVERITIES[: SEVERITIES.index(self.least)]
        return [
            *(waiver.override for waiver in waivers if not waiver.expired_on),
            Override(
                Selector(self.allow_unknown, verdict="unknown"),
                "ignore",
                "it may be unknown (procedural_allow_unknown)",
            ),
            Override(
                Selector(self.never, verdict="violated"),
                "fail",
                "it may never fire (procedural_never)",
            ),
            Override(
                Selector(severities=milder, unless=self.never),
                "ignore",
                f"its severity is below {self.least}",
            ),
            *(waiver.override for waiver in waivers if waiver.expired_on),
            Override(Selector(self.warn), "warn", "only warned about"),
        ]

    def below_least(self, id: str, severity: Severity) -> bool:
        """Whether a contract is too mild to count. One that may never fire always counts."""
        return SEVERITIES.index(severity) < SEVERITIES.index(self.least) and id not in self.never

    def never_fails(self, id: str, severity: Severity) -> bool:
        """Whether nothing that the contract does, such as triggering less, can fail a run."""
        return id in self.warn or self.below_least(id, severity)


def read_policy(
    setting: Callable[[str], list[str]],
    severities: Mapping[str, Severity],
    file: object,
    *,
    least: Severity,
    today: date,
    pack_exists: Callable[[str], bool],
) -> Policy:
    """Reads the team's policy.

    `setting` gives the entries of a setting, and `severities` has all the contracts loaded.
    What the policy says of a pack that exists but is not loaded is passed over.
    """
    loaded = {pack_of(id) for id in severities}

    def contracts(patterns: Iterable[str], name: str) -> frozenset[str]:
        wanted = [
            pattern
            for pattern in patterns
            if any(fnmatchcase(pack, pack_of(pattern)) for pack in loaded)
            or not pack_exists(pack_of(pattern))
        ]
        return frozenset(matching(wanted, severities, f"{file}: {name}"))

    def words(name: str) -> list[str]:
        return [word for entry in setting(name) for word in entry.split(",") if word]

    never, warn, off, allow_unknown = (
        contracts(words(name), name)
        for name in (f"procedural_{short}" for short in ("never", "warn", "off", "allow_unknown"))
    )
    policy = Policy(never, warn, off, allow_unknown, least=least)
    if both := sorted(policy.never & (policy.warn | policy.off)):
        cause = f"`{both[0]}` may never fire, and is also switched off or only warned about."
        raise InputError(f"{file}: procedural_never", cause)
    for line in setting("procedural_floors"):
        if not (found := _FLOOR.fullmatch(line.strip())) or float(found[3]) > 1:
            cause = f"cannot read `{line}`. Write, say, `joint^1 >= 0.6`, then `run=` or `task=`."
            raise InputError(f"{file}: procedural_floors", cause)
        figure, k, value = found.groups()[:3]
        run, task = found["run"], found["before"] or found["after"]
        policy.floors.append(Floor(figure, k=int(k), least=float(value), run=run or "*", task=task))
    for line in setting("procedural_waivers"):
        try:
            pattern, *keys = shlex.split(line)
            policy.waivers.append(_waiver(contracts([pattern], "procedural_waivers"), keys, today))
        except ValueError as error:
            raise InputError(f"{file}: procedural_waivers", f"in `{line}`: {error}") from None
    policy.severities = dict(severities)
    for line in setting("procedural_severities"):
        pattern, _, level = map(str.strip, line.partition("="))
        if level not in SEVERITIES:
            cause = f"cannot read `{line}`. Write, say, `retail.cancel-reason = critical`."
            raise InputError(f"{file}: procedural_severities", cause + nearest(level, SEVERITIES))
        policy.severities |= dict.fromkeys(contracts([pattern], "procedural_severities"), level)
    return policy


def _waiver(contracts: frozenset[str], words: Iterable[str], today: date) -> Waiver:
    given = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals:
            raise ValueError(f'`{word}` is not key=value. Quote a reason: reason="...".')
        if key in given:
            raise ValueError(f"`{key}` is given twice. Write one waiver for each.")
        given[key] = value
        if key not in _WAIVER_KEYS:
            raise ValueError(f"unknown key `{key}`.{nearest(key, _WAIVER_KEYS)}")
    if not given.get("reason", "").strip():
        raise ValueError('a waiver needs reason="...".')
    if not given.get("trial", "0").isdecimal():
        raise ValueError("`trial` must be a number.")
    if "fire" in given and not _FIRE_ID.fullmatch(given["fire"]):
        raise ValueError("`fire` must be a fire's id, such as 58796b47.")
    if given.get("verdict", "unknown") not in ("violated", "unknown"):
        raise ValueError("`verdict` must be violated or unknown.")
    if given.get("wrong", "true") not in ("true", "false"):
        raise ValueError("`wrong` must be true or false.")
    try:
        until = date.fromisoformat(given["until"]) if "until" in given else None
    except ValueError:
        raise ValueError("`until` must be a date such as 2027-01-31.") from None
    expired_on = until if until and until < today else None
    # An id recurs wherever the agent does the same again, as under another model.
    by_id_alone = "fire" in given and "run" not in given and not expired_on
    selector = Selector(
        contracts,
        severities=("minor", "major") if by_id_alone else SEVERITIES,
        run=given.get("run", "*"),
        task=given.get("task"),
        trial=int(given["trial"]) if "trial" in given else None,
        fire=given.get("fire"),
        verdict=given.get("verdict"),
    )
    return Waiver(
        selector,
        reason=printable(given["reason"]),
        wrong=given.get("wrong") == "true",
        expired_on=expired_on,
    )
