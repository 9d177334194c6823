"""Keeps a model's reply out of LangChain's streams until it has been judged."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Self

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables.config import RunnableConfig, var_child_runnable_config


class HeldStream:
    """Inside it, model calls do not reach the callbacks behind `stream` and `astream_events`."""

    def __init__(self, holds: bool) -> None:
        self._config: Any = var_child_runnable_config.get() or {}
        self._callbacks: Any = self._config.get("callbacks")
        self._holds = (
            holds
            and isinstance(self._callbacks, BaseCallbackManager)
            and any(map(_is_stream, self._callbacks.handlers))
        )

    def __enter__(self) -> Self:
        self._token = var_child_runnable_config.set(
            self._with(streams=False) if self._holds else self._config
        )
        return self

    def __exit__(self, *_: object) -> None:
        var_child_runnable_config.reset(self._token)

    def release(self, messages: Sequence[BaseMessage]) -> None:
        """Give the streams the judged message, as if a model had just written it."""
        if self._holds:
            _FixedReply(message=messages[0]).invoke("", self._with(streams=True))

    async def arelease(self, messages: Sequence[BaseMessage]) -> None:
        if self._holds:
            await _FixedReply(message=messages[0]).ainvoke("", self._with(streams=True))

    def _with(self, *, streams: bool) -> RunnableConfig:
        callbacks = self._callbacks.copy()
        for handler in self._callbacks.handlers:
            if _is_stream(handler) is not streams:
                callbacks.remove_handler(handler)
        config: RunnableConfig = self._config | {"callbacks": callbacks}
        return config


def without_text(message: AIMessage) -> AIMessage:
    """A blocked message's calls stay in the state, which is streamed too. Its words must not."""
    blocks = message.content if isinstance(message.content, list) else []
    kept = [block for block in blocks if isinstance(block, dict) and block.get("type") != "text"]
    return message.model_copy(update={"content": kept or ""})


def _is_stream(handler: object) -> bool:
    return hasattr(handler, "tap_output_aiter")  # LangChain tells them by this method too.


class _FixedReply(BaseChatModel):
    message: Any

    @property
    def _llm_type(self) -> str:
        return "judged"

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.message)])

    def _stream(self, *_: Any, **__: Any) -> Iterator[ChatGenerationChunk]:
        fields = self.message.model_dump(exclude={"type", "tool_calls", "invalid_tool_calls"})
        calls: list[Any] = [
            {"id": call["id"], "name": call["name"], "args": json.dumps(call["args"]), "index": n}
            for n, call in enumerate(self.message.tool_calls)
        ]
        chunk = AIMessageChunk(**fields, tool_call_chunks=calls, chunk_position="last")
        yield ChatGenerationChunk(message=chunk)
