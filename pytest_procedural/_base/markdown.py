"""Users' text in Markdown, where it must stay text."""

import re

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import printable

# A word that no forge takes for markup, a link, a mention or a reference.
_PLAIN = LazyRegex(r"""[ ("']?([^\W_]+(['-][^\W\d_]+)*|\d+([./]\d+)+|[=<>])?[)"'.,;:?%]*""")
_PIECE = LazyRegex(r"`([^`]+)`|[^ `]*[^ `.,;:)]|[^ `]+|.")


def escape(text: str) -> str:
    """The text as one line of Markdown, with every piece that is not plain in a code span.

    Forges such as GitHub find mentions and links after unescaping, so a backslash would not do.
    """
    shown = ""
    for match in _PIECE.finditer(printable(" ".join(text.split()))):
        plain = _PLAIN.fullmatch(match[0])
        if not plain and shown.endswith("`"):
            shown += " "  # Two spans that touched would be read as one.
        shown += match[0] if plain else code_span(match[1] or match[0])
    return shown


def code_span(text: str) -> str:
    text = text.strip() or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def table_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
