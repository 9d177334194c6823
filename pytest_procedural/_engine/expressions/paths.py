"""Paths as an agent's machine would take them, worked out from their text alone.

No file system is asked, so links are not followed. A normalized path has `/` between its parts,
and starts with `/`, a drive such as `C:/`, `~`, or nothing if the working folder is not known.
"""

import posixpath
from fnmatch import fnmatchcase
from functools import lru_cache

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.values import Unknown, preview
from pytest_procedural._traces.model import WORKTREE

HERE = "."  #: The working folder, where its path was not recorded.

_DRIVE = LazyRegex(r"([A-Za-z]):(?:[\\/]|$)")
_GIT_BASH_DRIVE = LazyRegex(r"/([A-Za-z])(?:/|$)")
_WILDCARDS = frozenset("*?[")
_HOME = LazyRegex(r"(?:[A-Z]:)?/(?:Users|home)/[^/]+|/root(?=/|$)")


@lru_cache(maxsize=4096)
def normalize(path: str, cwd: str = HERE) -> str:
    """The path as seen from `cwd`, itself normalized, without `.`, `..` or doubled slashes."""
    on_windows = _DRIVE.match(cwd)
    if on_windows or _DRIVE.match(path):
        path = path.replace("\\", "/")
    if drive := _DRIVE.match(path) or (on_windows and _GIT_BASH_DRIVE.match(path)):
        return f"{drive[1].upper()}:{posixpath.normpath('/' + path[drive.end() :].lstrip('/'))}"
    if path.partition("/")[0] == "~" and (home := _HOME.match(cwd)):
        return normalize(home[0] + path[1:])
    if path.startswith("/"):
        return posixpath.normpath("/" + path.lstrip("/"))
    if cwd == HERE or path.partition("/")[0] == "~":
        return posixpath.normpath(path)
    return normalize(f"{cwd}/{path}")


def is_relative(path: str) -> bool:
    return not (path.startswith("/") or path.partition("/")[0] == "~" or _DRIVE.match(path))


def inside(path: str, folder: str) -> bool:
    """Whether a normalized path is the folder, or lies below it."""
    if is_relative(path) != is_relative(folder):
        known = path if is_relative(path) else folder
        raise Unknown(f"the trace does not record where {preview(known)} is")
    if folder == HERE:
        return path.partition("/")[0] != ".."
    return path == folder or path.startswith(folder.rstrip("/") + "/")


@lru_cache(maxsize=4096)
def checkout(path: str, workspace: str) -> str:
    """Both are normalized. A folder above the workspace is taken for the root of its repository."""
    if is_relative(path) or is_relative(workspace):
        return workspace
    shared = posixpath.commonpath([f"/{path}", f"/{workspace}"]).lstrip("/")
    shared = f"/{shared}" if path.startswith("/") else shared
    if found := WORKTREE.search(path, len(workspace) if inside(path, workspace) else 0):
        return path[: found.end()]
    if inside(path, workspace) or (inside(workspace, path) and not WORKTREE.search(workspace)):
        return workspace
    if (found := WORKTREE.search(workspace)) and inside(
        path, main := workspace[: found.start()].removesuffix("/.claude")
    ):
        return main
    return posixpath.join(shared, path[len(shared) :].lstrip("/").partition("/")[0]).rstrip("/")


@lru_cache(maxsize=4096)
def matches_any(path: str, patterns: tuple[str, ...], cwd: str) -> bool:
    """A pattern that is relative may match the normalized path from any of its parts on."""
    return any(_matches(path, p if is_relative(p) else normalize(p, cwd)) for p in patterns)


def _matches(path: str, pattern: str) -> bool:
    parts = path.split("/")
    reached = {*range(len(parts))} if is_relative(pattern) else {0}
    for step in pattern.split("/"):
        if step == "**":
            reached = {*range(min(reached), len(parts) + 1)}
        else:
            reached = {n + 1 for n in reached if n < len(parts) and matches_glob(parts[n], step)}
        if not reached:
            return False
    return len(parts) in reached


def matches_glob(text: str, pattern: str) -> bool:
    """`fnmatchcase`, which would compile even a pattern that has no wildcard."""
    return text == pattern if _WILDCARDS.isdisjoint(pattern) else fnmatchcase(text, pattern)
