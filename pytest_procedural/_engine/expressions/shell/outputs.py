"""What can be told beforehand of a program's output, for a substitution or a pipe that takes it."""

import posixpath
from typing import Any

from pytest_procedural._engine.expressions.shell.effects import found_by_find
from pytest_procedural._engine.expressions.shell.expansion import one_of
from pytest_procedural._engine.expressions.shell.words import (
    Options,
    ShellWord,
    family,
    parse_options,
)
from pytest_procedural._engine.expressions.values import Opaque

#: These print a number or a plain name.
_NAMING = frozenset(
    {"date", "basename", "whoami", "hostname", "uname", "id", "nproc", "seq", "wc", "uuidgen"}
)
_GIT_NAMING = ("branch", "rev-parse", "symbolic-ref", "describe", "merge-base", "rev-list", "tag")
#: These pass on some of the lines that they are given.
_FILTERS = frozenset({"sort", "uniq", "head", "tail", "tac", "tee", "shuf", "grep", "rg", "cat"})


def output_of(command: dict[str, Any], root: str) -> ShellWord | None:
    """`root` is the top folder of the checkout in which the line starts."""
    name, words, source = family(command["program"]), command["words"][1:], command["text"]
    options = parse_options(name, words)
    args, first = options.args, str(options.args[0]) if options.args else ""
    is_plain = all(type(word) is str for word in words) and not options.flags
    if name == "pwd":
        return command["cwd"]  # type: ignore[no-any-return]
    if name == "echo" and all(type(word) is str and "\\" not in word for word in words):
        return None if first == "" or str(words[0]).startswith("-") else " ".join(words)
    if name == "echo" and len(words) == 1 and isinstance(words[0], Opaque):
        return words[0]
    if is_plain and len(args) == 1 and name in ("dirname", "basename", "which", "realpath"):
        whole = posixpath.join(str(command["cwd"]), first)
        known = {"dirname": posixpath.dirname(first) or ".", "basename": posixpath.basename(first)}
        return known.get(name, first if name == "which" else whole)
    if name == "command" and options.has("-v") and len(args) == 1:
        return args[0]
    if name == "mktemp":
        return _temporary(options, source)
    if name == "git" and options.has("--show-toplevel"):
        return None if options.has("-C") else root
    if name in _NAMING or (name == "git" and first in _GIT_NAMING and not _names_folder(options)):
        return Opaque(source, is_name=True)
    if (listed := _listed(name, words, options, source)) is not None:
        return listed
    given: ShellWord | None = command["input"]
    if name == "cat" and not words:
        return given
    passes_on = name in _FILTERS and not command["files"] and not options.has("-o", "-n", "-c")
    return given if isinstance(given, Opaque) and (passes_on or name in ("head", "tail")) else None


def _names_folder(options: Options) -> bool:
    return any(str(flag).endswith(("-dir", "-path", "-cdup")) for flag in options.flags)


def _temporary(options: Options, source: str) -> ShellWord | None:
    if options.has("-p", "--tmpdir") or not all(type(arg) is str for arg in options.args):
        return None
    is_placed = options.args and not options.has("-t")
    return Opaque(source, str(options.args[0]).rstrip("X") if is_placed else "/tmp/tmp.")


def _listed(name: str, words: list[ShellWord], options: Options, source: str) -> Opaque | None:
    """One of the files that a program lists, one on each line."""
    args = options.args
    if name == "find" and not {"-printf", "-exec", "-ls"} & {*map(str, words)}:
        places = found_by_find(words)
        if len(places) == 1 and isinstance(place := places[0], str):
            return Opaque(source, place.partition("*")[0], place)
    elif name in ("grep", "rg") and options.has("-l", "--files", "--files-with-matches"):
        places = args if options.has("--files", "-e") else args[1:]
    elif name == "fd":
        places = [] if options.has("-a", "-x", "-X") else args[1:]
    elif name == "ls" and not options.has("-l"):
        places = [arg for arg in args if options.has("-d") or "*" in str(arg)]
    elif name == "git" and (options.has("--name-only", "-l") or "ls-files" in map(str, args[:1])):
        places = []
    else:
        return None
    common = one_of(places or ["./"], source)
    start = common.start if len(places) < 2 else common.start[: common.start.rfind("/") + 1]
    start = start.partition("*")[0] + ("/" if start.endswith(".") else "")
    return Opaque(source, start, f"{start}**", is_name=common.is_name) if start else common
