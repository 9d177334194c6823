"""Which files the common programs touch, and how."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pytest_procedural._base.regex import LazyRegex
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
    source: ShellWord = ""  #: What is moved or copied to the path, if anything is.

    def record(self, cwd: ShellWord) -> dict[str, Any]:
        path = resolve_path(self.path, cwd)
        name = last_part(self.path if isinstance(path, Opaque) else path)
        source = self.source and resolve_path(self.source, cwd)
        return {**self._asdict(), "path": path, "name": name, "source": source}


def last_part(path: ShellWord) -> ShellWord:
    """`$DIR/a.py` has a name, though its folder is not known."""
    if isinstance(path, str):
        return posixpath.basename(path.rstrip("/"))
    _, slash, name = path.shape.rpartition("/")
    return name if slash and name and "*" not in name else path


def resolve_path(path: ShellWord, cwd: ShellWord) -> ShellWord:
    """Below a folder that is known, an unknown part stands as a wildcard, as in `build/*`."""
    if isinstance(path, Opaque):
        if not (path.start or path.is_name):
            return path
        path = path.shape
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
_REMOTE = LazyRegex(r"[^/]{2,}:")
_PATCH_HEAD = LazyRegex(r"^\*\*\* (Add File|Update File|Delete File|Move to): *(.*?)\s*$", re.M)
_DIFF_HEAD = LazyRegex(r"^--- (?:a/)?([^\t\n]+).*\n\+\+\+ (?:b/)?([^\t\n]+).*$", re.M)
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
        for target in (t for t in targets if args and not _REMOTE.match(str(t))):
            yield FileAccess("change", target, source=args[0] if len(args) == 1 else "")
    elif name == "tar" and words and (options.has("-x", "--extract") or str(words[0])[:1] == "x"):
        yield from (
            FileAccess("change", folder) for folder in options.values_of("-C", "--directory")
        )
    elif name == "git":
        folder = working_folder(name, options)
        for action, path in _touched_by_git(first, args[1:], options):
            source = resolve_path(args[1], folder) if first == "mv" and action == "change" else ""
            yield FileAccess(action, resolve_path(path, folder), source=source)
    elif name == "find" and options.has("-d") and "-delete" in filter(_is_text, words):
        is_all = sum(str(word).startswith("-") for word in words) == 1
        found = find_starts(words) if is_all else found_by_find(words)
        yield from (FileAccess("delete", place) for place in found)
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
    if subcommand == "mv" and len(args) > 1:
        return [*(("delete", arg) for arg in args[:-1]), ("change", args[-1])]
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


def found_by_find(words: list[ShellWord]) -> list[ShellWord]:
    """What `find` finds stands as a pattern below each starting path."""
    texts = [*map(str, words)]
    names = [name for flag, name in zip(texts, words[1:], strict=False) if flag == "-name"]
    is_named = len(names) == 1 and _is_text(names[0]) and not {"-o", "-or", "-not", "!"} & {*texts}
    pattern = f"**/{names[0]}" if is_named else "**"
    starts = (resolve_path(s, ".") if isinstance(s, Opaque) else s for s in find_starts(words))
    return [s if isinstance(s, Opaque) else f"{s.rstrip('/')}/{pattern}" for s in starts]


def is_patch(text: str, *, is_expected: bool) -> bool:
    """A diff counts only where a patch is expected, since a comment or a prompt may quote one."""
    return text.lstrip().startswith("*** Begin Patch") or (is_expected and "\n" in text)


def files_in_patch(patch: str) -> Iterator[FileAccess]:
    """The files in a patch of the form that Codex writes, or else in a unified diff."""
    pieces = _PATCH_HEAD.split(patch)[1:]
    if not pieces:
        pieces = _DIFF_HEAD.split(patch)[1:]
        for old, new, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            action: FileAction = "write" if old == "/dev/null" else "edit"
            gone = new == "/dev/null"
            yield FileAccess("delete", old) if gone else FileAccess(action, new, *_sides(body))
        return
    parts, previous = [*zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)], ""
    for position, (head, path, body) in enumerate(parts):
        if head == "Update File":  # Its lines come after the line that moves it.
            body += "".join(p[2] for p in parts[position + 1 : position + 2] if p[0] == "Move to")
        source, previous = previous if head == "Move to" else "", path
        yield FileAccess(_PATCH_ACTIONS[head], path, *_sides(body), source=source)


def _sides(diff: str) -> tuple[str, str]:
    """The text that a diff takes out, and that which it puts in."""
    lines = diff.splitlines()
    removed, added = ("\n".join(line[1:] for line in lines if line[:1] == s) for s in "-+")
    return removed, added
