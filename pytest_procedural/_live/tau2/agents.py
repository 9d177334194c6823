"""The agents that a run can test."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tau2.agent.llm_agent import LLMAgent
from tau2.data_model.message import MultiToolMessage, UserMessage
from tau2.utils.llm_utils import generate

from pytest_procedural._base.errors import InputError

_THINK = """\
[A private step. The customer neither wrote this nor sees your reply.]
Think before you act. What does the customer want, what do you know so far, which rules apply, \
and what is the one next step: a message, or a call to which tool? Do not take the step yet.
Your tools are: {tools}."""
_ACT = """\
[A private step. The customer did not write this.]
Your thinking was:
{thought}

Now take the next step: either write your message to the customer, or make one tool call."""


class ReActAgent(LLMAgent):  # type: ignore[misc]
    """Thinks without tools, then acts. A thought serves one step and stays out of the history."""

    def generate_next_message(self, message: Any, state: Any) -> tuple[Any, Any]:
        state.messages.extend(parts_of(message))
        think = _THINK.format(tools=", ".join(tool.name for tool in self.tools))
        thought = self._generate(state, think, tools=None)
        action = self._generate(state, _ACT.format(thought=thought.content or ""), self.tools)
        action.raw_data = {**(action.raw_data or {}), "thought": thought.content}
        add_costs(action, [thought])
        state.messages.append(action)
        return action, state

    def _generate(self, state: Any, prompt: str, tools: Any) -> Any:
        step = UserMessage(role="user", content=prompt)
        messages = [*state.system_messages, *state.messages, step]
        return generate(model=self.llm, messages=messages, tools=tools, **self.llm_args)


def agent_factory(name: str) -> Callable[..., Any]:
    """What makes an agent from the keywords `tools`, `domain_policy`, `llm` and `llm_args`."""
    if name in (built_in := {"stock": LLMAgent, "react": ReActAgent}):
        return built_in[name]  # type: ignore[no-any-return]
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return resolve_name(name)  # type: ignore[no-any-return]
    except Exception as error:
        raise InputError(f"--agent {name}", f"{type(error).__name__}: {error}") from error


def parts_of(message: Any) -> list[Any]:
    return list(message.tool_messages) if isinstance(message, MultiToolMessage) else [message]


def add_costs(message: Any, drafts: Iterable[Any]) -> None:
    """Add to a message the cost and tokens of the model calls that led up to it."""
    for draft in drafts:
        known = message.cost is not None and draft.cost is not None
        message.cost = message.cost + draft.cost if known else None
        if draft.usage:
            usage = Counter(message.usage)
            usage.update({name: n for name, n in draft.usage.items() if isinstance(n, int)})
            message.usage = dict(usage)
