"""A row of the tables."""

from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    ours: str
    beside: str = ""
    result: str = ""
    target: str = ""  #: A row with a target goes in the first table.
