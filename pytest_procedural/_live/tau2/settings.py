"""What decides the outcome of a run."""

import os
from typing import Any, Literal

from msgspec import Struct


class ChatModel(Struct, frozen=True):
    """A model, by its LiteLLM name, and the arguments of each call to it."""

    name: str
    args: dict[str, Any]  #: The arguments may hold credentials.


class Tau2Settings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The settings of a run. The manifest records them, and a run resumes only under the same."""

    domain: str
    split: str
    task_ids: list[str] | None
    num_tasks: int | None
    trials: int
    seed: int
    max_steps: int
    time_limit: float
    agent: str
    agent_model: ChatModel
    user_model: ChatModel
    grader_model: ChatModel
    guard: Literal["off", "observe", "enforce"]
    retries: int
    judge: str | None
    fault_unsent: float
    fault_lost: float
    guidelines: list[str]
    domain_policy: bool
    replay: bool
    retrieval_config: str | None = None
    retrieval_config_kwargs: dict[str, Any] | None = None


def model_for(role: str, name: str, url: str | None, args: dict[str, Any]) -> ChatModel:
    """A role's model, with the key from that role's own variable."""
    settings: dict[str, Any] = {"temperature": 0.0, **args, **({"api_base": url} if url else {})}
    if key := os.environ.get(f"PROCEDURAL_{role.upper()}_API_KEY", "").strip():
        settings["api_key"] = key
    elif settings.get("api_base") or settings.get("base_url"):
        # Without a key, LiteLLM would send OPENAI_API_KEY to this endpoint.
        settings["api_key"] = settings.get("api_key") or "none"
    return ChatModel(name, {name: value for name, value in settings.items() if value is not None})
