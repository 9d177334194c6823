"""Whether a command is of a kind that a pack describes by example, such as `git push -f`."""

import shlex
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from pytest_procedural._engine.expressions.paths import matches_glob
from pytest_procedural._engine.expressions.shell.words import (
    Command,
    Options,
    ShellWord,
    parse_options,
)
from pytest_procedural._engine.expressions.values import Opaque, Unknown, preview

_T = TypeVar("_T")


class _CommandPattern(NamedTuple):
    env: list[tuple[str, str]]
    program: str
    options: Options


def runs(commands: Command | list[Any], samples: str | list[Any]) -> bool:
    """Whether one of the commands matches one of the samples."""
    given = commands if isinstance(commands, list) else [commands]
    if not all(type(command) is dict and "words" in command for command in given):
        raise Unknown(f"{preview(commands)} is no command")
    texts = (samples,) if isinstance(samples, str) else (*map(str, samples),)
    known = [(c, c["program"] if type(c["program"]) is str else None) for c in given]
    pairs = ((c, sample) for c, program in known for sample in _of_program(texts, program))
    return any_holds(lambda pair: _matches(*pair), pairs)


@lru_cache(maxsize=4096)
def _of_program(texts: tuple[str, ...], program: str | None) -> list[_CommandPattern]:
    """The samples that a program could match, which is all of them if it is not known."""
    return [s for s in map(_sample, texts) if program is None or matches_glob(program, s.program)]


def any_holds(test: Callable[[_T], bool], items: Iterable[_T]) -> bool:
    """`any`, for a test that may be unknown."""
    doubt = None
    for item in items:
        try:
            if test(item):
                return True
        except Unknown as unknown:
            doubt = doubt or unknown
    if doubt:
        raise doubt
    return False


@lru_cache(maxsize=1024)
def _sample(text: str) -> _CommandPattern:
    try:
        words = shlex.split(text)
        count = next(n for n, word in enumerate(words) if "=" not in word)
    except (ValueError, StopIteration):
        raise Unknown(f"{preview(text)} describes no command") from None
    env = [(name, value) for name, _, value in (word.partition("=") for word in words[:count])]
    program = words[count].rpartition("/")[2]
    return _CommandPattern(env, program, parse_options(program, [*words[count + 1 :]]))


def _matches(command: Command, sample: _CommandPattern) -> bool:
    if not _word_matches(sample.program, command["program"]):
        return False
    own, wanted = parse_options(command["program"], command["words"][1:]), sample.options
    # Each of these is a pattern, with the words of which one must match it.
    demands = [(value, [command["env"].get(name, "")]) for name, value in sample.env]
    demands += [(str(arg), own.args[:1]) for arg in wanted.args[:1]]
    demands += [(str(arg), own.args[1:]) for arg in wanted.args[1:]]
    demands += [(str(flag), own.flags) for flag in wanted.flags]
    demands += [(str(value), own.values_of(flag)) for flag, value in wanted.values if value]
    return not any_holds(
        lambda demand: not any_holds(partial(_word_matches, demand[0]), demand[1]), demands
    )


def _word_matches(pattern: str, word: ShellWord) -> bool:
    if not isinstance(word, Opaque):
        return matches_glob(word, pattern)
    fixed = pattern.split("*")[0].split("?")[0].split("[")[0]
    if word.is_name and fixed.startswith(("-", "+")):
        return False
    if pattern == f"{fixed}*" and word.start.startswith(fixed):
        return True
    if fixed.startswith(word.start) or (fixed != pattern and word.start.startswith(fixed)):
        raise word.unknown()
    return False
