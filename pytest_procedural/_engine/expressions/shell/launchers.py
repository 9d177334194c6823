"""Programs that run another: `sudo`, `env`, `bash -c` and the like."""

from collections.abc import Iterator
from typing import NamedTuple

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.shell.effects import found_by_find
from pytest_procedural._engine.expressions.shell.words import ShellWord, parse_options
from pytest_procedural._engine.expressions.values import Opaque

#: The words after their flags are a command.
_PLAIN = frozenset(
    {"sudo", "doas", "env", "nice", "nohup", "time", "command", "builtin", "exec", "stdbuf"}
    | {"setsid", "timeout", "xargs", "npx", "bunx", "uvx", "xvfb-run", "watch", "flock"}
    | {"ionice", "taskset", "strace", "unbuffer", "caffeinate", "cross-env", "dotenv"}
)
#: The words after this subcommand are a command.
_BY_SUBCOMMAND = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "rye", "conda"), "run"),
    "coverage": "run",
    **dict.fromkeys(("bundle", "pnpm", "npm", "yarn", "asdf", "rbenv", "pyenv"), "exec"),
}
#: The first argument of these is their own, and the command follows it.
_WITH_OPERAND = ("timeout", "flock", "taskset")
#: A tool prints the lines that set it up. They are its own, as a script's are.
_SET_UP = LazyRegex(
    r"""["']?(\$\(|`)(\S*ssh-agent|(?!echo|printf|cat|curl|wget)\S+ (init|env|shellenv|activate"""
    r"|hook|export|shell[ .]\S*hook))\b"
)
_OTHER_SHELLS = frozenset({"powershell", "pwsh", "cmd", "fish"})


class Launch(NamedTuple):
    """What a launcher runs: a command's words, or else a whole line."""

    words: list[ShellWord]  #: With a line, its `$1` and so on.
    line: ShellWord | None = None
    cwd: ShellWord = "."
    shell_words: tuple[ShellWord, ...] = ()  #: A new shell's own options, such as `-e`.
    in_container: bool = False


def launches(name: str, words: list[ShellWord], stdin: ShellWord | None) -> Iterator[Launch]:
    """`name` is the program's `family`, and `words` are those after it."""
    if name in _PLAIN:
        yield from _plain(name, words, stdin)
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
            yield Launch(options.args[2:], line=options.args[0], shell_words=own)
        elif options.args and str(options.args[0]).startswith("/dev/fd/"):
            yield Launch([], line=Opaque("a script that a command prints"))
        elif stdin is not None and (options.has("-s") or not options.args):
            yield Launch([], line=stdin, shell_words=own)
    elif name == "eval":
        hidden = [word for word in words if isinstance(word, Opaque)]
        if not (len(words) == 1 and hidden and _SET_UP.match(hidden[0].source)):
            yield Launch([], line=hidden[0] if hidden else " ".join(map(str, words)))
    elif name in ("su", "runuser", "script"):
        yield from (Launch([], line=line) for line in parse_options(name, words).values_of("-c"))
    elif name == "mise" and "--" in (texts := [*map(str, words)]) and texts[0] in ("exec", "x"):
        yield Launch(words[texts.index("--") + 1 :])
    elif name == "find":
        yield from _executed_by_find(words)
    elif name in ("docker", "docker-compose"):
        yield from _in_container(name, words)
    elif name in _OTHER_SHELLS:
        yield Launch([], line=Opaque(f"{name} ..."))


def _plain(name: str, words: list[ShellWord], stdin: ShellWord | None) -> Iterator[Launch]:
    options = parse_options(name, words, stop_at_argument=True)
    inner = options.args[1:] if name in _WITH_OPERAND else options.args
    if name == "flock" and len(inner) == 2 and str(inner[0]) in ("-c", "--command"):
        yield Launch([], line=inner[1])
        return
    if name == "command" and options.has("-v", "-V"):
        return
    if name == "xargs" and inner:
        is_listed = isinstance(stdin, Opaque) and (stdin.start or stdin.is_name)
        given = stdin if is_listed and stdin else Opaque("what xargs reads")
        marks = [*map(str, options.values_of("-I"))]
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
    if isinstance(given, str):
        return word.replace(mark, given)
    before = word.partition(mark)[0]
    is_name = given.is_name and not before
    if " " in word and (given.start or given.is_name):  # It is a line for a shell.
        return word.replace(mark, given.shape)
    return Opaque(
        given.source, before + given.start, word.replace(mark, given.shape), is_name=is_name
    )


def _executed_by_find(words: list[ShellWord]) -> Iterator[Launch]:
    inner: list[ShellWord] | None = None
    for word in words:
        text = word if isinstance(word, str) else ""
        if inner is None:
            inner = [] if text in ("-exec", "-execdir", "-ok") else None
        elif text in (";", "+"):
            for found in found_by_find(words):
                yield Launch([_substituted(part, "{}", found) for part in inner])
            inner = None
        else:
            inner.append(word)
