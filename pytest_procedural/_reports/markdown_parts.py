"""The lists and tables of the Markdown report. Each is bounded, and says what it leaves out."""

import re
from collections.abc import Iterator, Sequence

from pytest_procedural._base.markdown import code_span, escape, table_row
from pytest_procedural._base.text import clip

LINES = 10


def bullets(title: str, lines: Sequence[str], most: int = LINES) -> Iterator[str]:
    if lines:
        yield f"### {title}"
        # Escaped, or a line that starts like `1.` or `>` would open a block of its own.
        items = (re.sub(r"^(\d+(?=[.)])|(?=>))", r"\1\\", line) for line in lines[:most])
        yield "\n".join(f"- {item}" for item in items)
        yield from more(len(lines) - most)


def more(count: int) -> list[str]:
    return [f"And {count} more in the JSON and HTML reports."] if count > 0 else []


def grid(
    head: Sequence[str], rows: Sequence[Sequence[str]], *, most: int, labels: int = 1
) -> Iterator[str]:
    """The first columns are `labels`, and are aligned left."""
    if rows:
        rule = [":--"] * labels + ["--:"] * (len(head) - labels)
        yield "\n".join(table_row(*row) for row in (head, rule, *rows[:most]))
        yield from more(len(rows) - most)


def prose(text: str, width: int = 300) -> str:
    return escape(clip(text, width))


def code(name: str) -> str:
    return code_span(clip(name, 100))
