"""A call as the page shows it: a command as it was typed, an edit as a diff, or else as JSON."""

import sys
from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice
from typing import Any

from msgspec.structs import replace

from pytest_procedural._audit.judging.coding import as_event, command_line, files_of
from pytest_procedural._base.text import as_json, clip, printable
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Call

_LONGEST_TEXT = 20_000
_KEPT_OF_THE_END = 5_000


def shown_text(text: str) -> str:
    """A long text loses its middle, since a test run or a build says how it went at its end."""
    if (rest := len(text) - _LONGEST_TEXT) > 0:
        start, end = text[: _LONGEST_TEXT - _KEPT_OF_THE_END], text[-_KEPT_OF_THE_END:]
        text = f"{start}\n[{rest} characters are left out of this report]\n{end}"
    return printable(text.replace("\r\n", "\n"), keep="\n\t")


def shown_call(call: Call, mask: Mask) -> dict[str, str]:
    """`args` is the text of its `form`, and `gist` tells the call from others of its tool."""
    args = mask.data(call.args)
    event = as_event(replace(call, args=args))
    whole = args if isinstance(args, str) else as_json(args, sys.maxsize)
    form, text, gist, rest = "json", whole, whole, ""
    if (line := command_line(event)) is not None:
        others = {name: value for name, value in args.items() if value != line}
        form, text, gist, rest = "command", line, line, as_json(others, sys.maxsize) * bool(others)
    elif files := files_of(event):
        gist = ", ".join(str(file["path"]) for file in files)
        if any(file["added"] or file["removed"] for file in files):
            form, text, rest = "diff", "\n".join(_diff(files, args)), whole
    shown = {"args": shown_text(text), "gist": clip(gist, 70), "rest": shown_text(rest)}
    return {"tool": printable(call.tool), "form": form, **shown}


def _diff(files: list[dict[str, Any]], args: dict[str, Any] | str) -> Iterator[str]:
    texts = [args] if isinstance(args, str) else args.values()
    if patch := next((t for t in texts if str(t).startswith("*** Begin Patch")), None):
        yield str(patch)
        return
    for file in files:
        yield str(file["path"])
        old, new = file["removed"].splitlines(), file["added"].splitlines()
        yield from islice(unified_diff(old, new, n=len(old), lineterm=""), 3, None)
