"""Programs that run another: `sudo`, `env`, `bash -c` and the like."""

from collections.abc import Iterator
from typing import NamedTuple

from pytest_procedural._engine.expressions.shell.effects import find_starts
from pytest_procedural._engine.expressions.shell.words import ShellWord, parse_options
from pytest_procedural._engine.expressions.values import Opaque

#: The words after their flags are a command.
_PLAIN = frozenset(
    {"sudo", "doas", "env", "nice", "nohup", "time", "command", "builtin", "exec", "stdbuf"}
    | {"setsid", "timeout", "xargs", "npx", "bunx", "uvx", "xvfb-run", "watch"}
)
#: The words after this subcommand are a command.
_BY_SUBCOMMAND = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "rye", "conda"), "run"),
    "coverage": "run",
    **dict.fromkeys(("bundle", "pnpm", "npm", "yarn"), "exec"),
}
_OTHER_SHELLS = frozenset({"powershell", "pwsh", "cmd", "fish"})


class Launch(NamedTuple):
    """What a launcher runs: a command's words, or else a whole line."""

    words: list[ShellWord]
    line: ShellWord | None = None
    cwd: ShellWord = "."
    shell_words: tuple[ShellWord, ...] = ()  #: A new shell's own options, such as `-e`.
    in_container: bool = False


def launches(name: str, words: list[ShellWord], stdin: ShellWord | None) -> Iterator[Launch]:
    """`name` is the program's `family`, and `words` are those after it."""
    if name in _PLAIN:
        yield from _plain(name, words)
    elif name in _BY_SUBCOMMAND:
        outer = parse_options(name, words, stop_at_argument=True)
        if outer.args and type(outer.args[0]) is str and outer.args[0] == _BY_SUBCOMMAND[name]:
            yield Launch(parse_options(name, outer.args[1:], stop_at_argument=True).args)
    elif name == "python":
        if (options := parse_options(name, words, stop_at_argument=True)).has("-m"):
            yield Launch(options.args)
    elif name == "sh":
        options = parse_options(name, words, stop_at_argument=True)
        own = tuple(words[: len(words) - len(options.args)])
        if options.has("-c") and options.args:
            yield Launch([], line=options.args[0], shell_words=own)
        elif stdin is not None and (options.has("-s") or not options.args):
            yield Launch([], line=stdin, shell_words=own)
    elif name == "eval":
        hidden = [word for word in words if isinstance(word, Opaque)]
        yield Launch([], line=hidden[0] if hidden else " ".join(map(str, words)))
    elif name == "find":
        yield from _executed_by_find(words)
    elif name in ("docker", "docker-compose"):
        yield from _in_container(name, words)
    elif name in _OTHER_SHELLS:
        yield Launch([], line=Opaque(f"{name} ..."))


def _plain(name: str, words: list[ShellWord]) -> Iterator[Launch]:
    options = parse_options(name, words, stop_at_argument=True)
    inner = options.args[1:] if name == "timeout" else options.args
    if name == "command" and options.has("-v", "-V"):
        return
    if name == "xargs" and inner:
        marks, given = [*map(str, options.values_of("-I"))], Opaque("what xargs reads")
        inner = (
            [_substituted(word, marks[0], given) for word in inner] if marks else [*inner, given]
        )
    if name == "env":
        for line in options.values_of("-S", "--split-string"):
            yield Launch([], line=line)
    folders = options.values_of("-C", "--chdir") if name == "env" else []
    yield Launch(inner, cwd=[*folders, "."][0])


def _in_container(name: str, words: list[ShellWord]) -> Iterator[Launch]:
    """The command follows `run` or `exec`, their flags, and the image or the container."""
    subcommand, *rest = parse_options(name, words, stop_at_argument=True).args or [""]
    if str(subcommand) == "compose":
        yield from _in_container("docker-compose", rest)
    elif str(subcommand) in ("run", "exec"):
        inner = parse_options("docker run", rest, stop_at_argument=True).args[1:]
        yield Launch(inner, in_container=True)


def _substituted(word: ShellWord, mark: str, given: ShellWord) -> ShellWord:
    if isinstance(word, Opaque) or mark not in word:
        return word
    return given if isinstance(given, Opaque) else word.replace(mark, given)


def _executed_by_find(words: list[ShellWord]) -> Iterator[Launch]:
    """What is found stands as a pattern below each starting path."""
    inner: list[ShellWord] | None = None
    for word in words:
        text = word if isinstance(word, str) else ""
        if inner is None:
            inner = [] if text in ("-exec", "-execdir", "-ok") else None
        elif text in (";", "+"):
            for start in find_starts(words):
                found = start if isinstance(start, Opaque) else f"{start}/**"
                yield Launch([_substituted(part, "{}", found) for part in inner])
            inner = None
        else:
            inner.append(word)
