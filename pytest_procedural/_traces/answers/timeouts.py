"""The failures that do not show whether a call took effect."""

import re

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.failure import STOPPED

#: A guard or a person held the call back, whatever reason follows.
_NEVER_SENT = LazyRegex(rf"{re.escape(STOPPED)}|User rejected |The tool call was denied")
_LOST = LazyRegex(
    r"""timed?[ _-]?out | deadline[ _-]?exceeded | (bad|failed)[ _-]?gateway
      | gateway[ _-]?(error|fail|unavailable|unreachable) | upstream | service[ _-]?unavailable
      | (?<![\w$#.,-]) (50[234]|52[024]) (?![\w-]|[.,]\d)
      | connection[ _-]?(was[ ])?(reset|closed|aborted|lost|dropped|error) | econn(reset|aborted)
      | broken[ ]?pipe | socket[ ]hang[ ]up | (remote|server)[ ]?(end[ ]closed|disconnected)
      | no[ ](response|reply|answer) | (did[ ]not|didn't)[ ](respond|reply|answer)""",
    re.VERBOSE | re.IGNORECASE,
)


def is_lost_answer(text: str, told: bool | None = None) -> bool:
    """Whether a failed result says that the call timed out, or that what carried it broke.

    `text` is the answer inside the result. What a guard was `told` overrules it.
    """
    if told is not None:
        return told
    return not _NEVER_SENT.match(text) and _LOST.search(text) is not None
