"""The data in a tool's answer."""

from math import isfinite
from typing import Any

from pytest_procedural._base.json_data import loads, too_deep
from pytest_procedural._traces.answers.printed import is_printed, read_printed

MAX_DEPTH = 200  # A result that is nested more deeply stays text.


def parse_result(text: str) -> Any:
    """The data in a tool's answer, which is JSON or a record printed by Python; else the text."""
    parsed = read_printed(text) if is_printed(text) else loads(text)
    if type(parsed) is float and not isfinite(parsed):
        return text  # A tool that answers with the word "NaN" or "Infinity" gave no number.
    # Keys, comparisons and `ids` recurse. Few texts have even the brackets to trouble them.
    crowded = len(text) > 2 * MAX_DEPTH and text.count("{") + text.count("[") > MAX_DEPTH
    return text if crowded and too_deep(parsed, MAX_DEPTH) else parsed
