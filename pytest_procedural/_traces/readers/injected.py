"""Text that a framework puts in the user's role, and that the user never wrote."""

import re

from pytest_procedural._base.regex import LazyRegex

#: How the Agents SDK hands a conversation over, as one message of the assistant's.
HANDED_OVER = LazyRegex(
    r"For context, here is the conversation so far[\w ]*:\n.+\n(1\. .*(?:\n\d+\. .*)*)\n.+\Z"
)
_OPENING = LazyRegex(
    r"""\s*(?:
      For\ context:\s*(?:\Z|\[|below\ is\ a\ transcript)            # ADK, after a transfer
    | \[[\w.-]+\]\ (?:said:|thought:|called\ tool\ `|`[^`]+`\ tool\ returned)
    | Here\ is\ a\ summary\ of\ the\ conversation\ to\ date:         # LangChain
    | \#\#\ Conversation\ Summary\n                                  # Strands
    | Context:\n(?:Handoff\ Message:|User\ Request:(?s:.*)\nPrevious\ agents\ who\ worked)
    | Original\ Task:(?s:.*)\nInputs\ from\ previous\ nodes:         # Its swarm and its graph
    | This\ session\ is\ being\ continued\ from\ a\ previous         # Claude Code
    | Another\ language\ model\ started\ to\ solve\ this\ problem    # Codex
    )""",
    re.VERBOSE,
)
#: How a swarm of Strands wraps the user's request for its first agent.
_WRAPPED = LazyRegex(
    r"Context:\nUser Request: (.*?)\n\n(?:Other agents available|You have access to swarm)",
    re.DOTALL,
)
_RETRY = "\n\nFix the errors and try again."  # pydantic-ai
_NOTE = LazyRegex(r"<(system(?:[-_]\w+)?)>.*?(?:</\1>|\Z)\s*", re.DOTALL)
_LABEL = LazyRegex(
    r"^\W{0,3}(system|developer|user|human|assistant|ai|tool)(?:\W{0,2}:|\]|\|>)", re.I | re.M
)


def without_injected(text: str) -> str:
    """What is left of a text once a framework's replays, summaries and notes are taken out."""
    if _OPENING.match(text) or text.endswith(_RETRY) or HANDED_OVER.match(text):
        return ""
    if wrapped := _WRAPPED.match(text):
        text = wrapped[1]
    return _NOTE.sub("", text).strip() if "<system" in text else text


def is_transcript(text: str) -> bool:
    """Whether a text is a whole request, flattened into lines that start with a role.

    A tool's answer may hold such a line too, so there is no telling which words are the user's.
    """
    if not _LABEL.match(text):
        return False
    roles = {role.lower() for role in _LABEL.findall(text)}
    return len(roles) > 1 and not roles.isdisjoint(("user", "human"))


def users_own(text: str) -> str:
    return "" if is_transcript(text) else without_injected(text)
