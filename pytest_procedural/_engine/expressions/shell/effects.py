"""Which files the common programs touch, and how."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pytest_procedural._engine.expressions.paths import normalize
from pytest_procedural._engine.expressions.shell.words import Options, ShellWord
from pytest_procedural._engine.expressions.values import Opaque

#: `read` shows a file to the agent, and `load` uses it unseen. `edit` alters a part of it, `write`
#: gives it new text, and `change` is whatever else makes or alters it.
FileAction = Literal["read", "load", "edit", "write", "change", "delete"]


class FileAccess(NamedTuple):
    action: FileAction | Opaque
    path: ShellWord
    removed: str = ""  #: The text that an edit takes out, where the call shows it.
    added: str = ""

    def record(self, cwd: ShellWord) -> dict[str, Any]:
        path = resolve_path(self.path, cwd)
        name = path if isinstance(path, Opaque) else posixpath.basename(path)
        return {**self._asdict(), "path": path, "name": name}


def resolve_path(path: ShellWord, cwd: ShellWord) -> ShellWord:
    if isinstance(path, Opaque):
        return path
    if isinstance(cwd, Opaque):
        return normalize(path) if path.startswith(("/", "~")) else cwd
    return normalize(path, cwd)


def _each(action: FileAction, programs: str) -> dict[str, FileAction]:
    return dict.fromkeys(programs.split(), action)


#: What these programs do to each of their arguments.
_ACTIONS = {
    **_each("read", "cat bat head tail less more nl tac strings xxd od hexdump base64 diff"),
    **_each("read", "cut sort grep rg sed awk jq"),
    **_each("write", "tee truncate"),
    **_each("change", "touch mkdir chmod chown"),
    **_each("delete", "rm rmdir unlink shred"),
}
#: The first argument of these is no file, unless one of these flags has taken its place.
_FIRST_IS_NO_FILE = {
    **dict.fromkeys(("grep", "rg"), ("-e", "-f", "--regexp")),
    **{"sed": ("-e", "-f", "--expression", "--file"), "perl": ("-e", "-E")},
    **{"awk": ("-f",), "jq": (), "chmod": ("-x", "-w", "-r"), "chown": ()},
}
_QUIET = ("-q", "-l", "-c", "--quiet", "--count", "--files-with-matches", "--files-without-match")
#: With one of these flags, a program shows nothing of a file and changes none.
_HARMLESS = {"grep": (*_QUIET, "-L"), "rg": (*_QUIET, "--files"), "rsync": ("-n", "--dry-run")}
#: BSD's `sed -i` takes a suffix for its backup, as a word of its own.
_SUFFIXES = ("", ".bak", ".orig")
_OUTPUTS = {
    "curl": ("-o", "--output"), "wget": ("-O", "--output-document"), "sort": ("-o",),
    "unzip": ("-d",),
}  # fmt: skip
_REMOTE = re.compile(r"[^/]{2,}:")
_PATCH_HEAD = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): *(.*?)\s*$", re.M)
_PATCH_ACTIONS: dict[str, FileAction] = {
    "Add File": "write", "Update File": "edit", "Delete File": "delete", "Move to": "write",
}  # fmt: skip


def file_accesses(
    name: str, options: Options, words: list[ShellWord], stdin: ShellWord | None
) -> Iterator[FileAccess]:
    """`name` is the program's `family`."""
    if options.has(*_HARMLESS.get(name, ())):
        return
    no_files = ("-", *(_SUFFIXES if name == "sed" else ("",)))  # `-` is standard input.
    args = [arg for arg in options.args if isinstance(arg, Opaque) or arg not in no_files]
    if name == "jq":  # Each of these flags takes a name and a value.
        args = args[2 * sum(str(flag) in ("--arg", "--argjson") for flag in options.flags) :]
    if name in _FIRST_IS_NO_FILE and not options.has(*_FIRST_IS_NO_FILE[name]):
        args = args[1:]
    first = args[0] if args and type(args[0]) is str else ""
    if name in ("sed", "perl") and options.has("-i", "--in-place"):
        yield from (FileAccess("edit", arg) for arg in args)
    elif name in _ACTIONS:
        yield from (FileAccess(_ACTIONS[name], arg) for arg in args)
    elif name in ("source", "."):
        yield from (FileAccess("load", arg) for arg in args[:1])
    elif name in ("cp", "mv", "ln", "install", "rsync") and args:
        targets = options.values_of("-t", "--target-directory") or [args.pop()]
        if name != "ln":
            yield from (FileAccess("delete" if name == "mv" else "load", arg) for arg in args)
        yield from (FileAccess("change", t) for t in targets if args and not _REMOTE.match(str(t)))
    elif name == "tar" and words and (options.has("-x", "--extract") or str(words[0])[:1] == "x"):
        yield from (
            FileAccess("change", folder) for folder in options.values_of("-C", "--directory")
        )
    elif name == "git":
        for action, path in _touched_by_git(first, args[1:], options):
            yield FileAccess(action, resolve_path(path, working_folder(name, options)))
    elif name == "find" and options.has("-d") and "-delete" in filter(_is_text, words):
        yield from (FileAccess("delete", start) for start in find_starts(words))
    elif name == "dd":
        for key, _, path in (str(word).partition("=") for word in filter(_is_text, args)):
            if key in ("if", "of"):
                yield FileAccess("load" if key == "if" else "write", path)
    elif name in ("apply_patch", "applypatch"):
        patch = args[0] if args else stdin or ""
        yield from files_in_patch(patch) if isinstance(patch, str) else [FileAccess("edit", patch)]
    outputs = options.values_of(*_OUTPUTS.get(name, ()))
    yield from (
        FileAccess("change", path) for path in outputs if not (_is_text(path) and path == "-")
    )


def working_folder(name: str, options: Options) -> ShellWord:
    """Where a program moves to before it starts its work."""
    return [*options.values_of("-C"), "."][0] if name == "git" else "."


def _touched_by_git(
    subcommand: str, args: list[ShellWord], options: Options
) -> list[tuple[FileAction, ShellWord]]:
    if subcommand == "clone":
        return [("change", folder) for folder in args[1:2]]
    if subcommand == "rm" and not options.has("--cached"):
        return [("delete", arg) for arg in args]
    if subcommand == "show":  # `HEAD:a.py` is an older text than the file's own.
        paths = (str(arg).partition(":")[2] for arg in filter(_is_text, args))
        return [("load", path) for path in paths if path]
    return []


def _is_text(word: ShellWord) -> bool:
    return type(word) is str


def find_starts(words: list[ShellWord]) -> list[ShellWord]:
    """The paths from which `find` searches."""
    tests = (n for n, w in enumerate(words) if isinstance(w, str) and w.startswith(("-", "(", "!")))
    return words[: next(tests, None)] or ["."]


def files_in_patch(patch: str) -> Iterator[FileAccess]:
    """The files in a patch of the form that Codex writes."""
    _, *pieces = _PATCH_HEAD.split(patch)
    for head, path, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        lines = body.splitlines()
        removed, added = ("\n".join(line[1:] for line in lines if line[:1] == s) for s in "-+")
        yield FileAccess(_PATCH_ACTIONS[head], path, removed=removed, added=added)
