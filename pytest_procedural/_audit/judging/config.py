"""What a worker needs to judge traces, in a form that can be sent to another machine."""

from __future__ import annotations

import io
import os
import pickle
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from pytest_procedural._base.installed import release
from pytest_procedural._engine.expressions.event import Judge
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.packs.loader import reduce_pack
from pytest_procedural._engine.packs.selection import Selection


@dataclass(frozen=True)
class JudgingConfig:
    """The contracts and options sent to each worker."""

    selection: Selection
    judge: Judge | None = None
    excerpts: bool = False  #: Keep the messages around each fire, for a failure to show.

    @property
    def runs_users_code(self) -> bool:
        return bool(self.judge or self.selection.speech) or any(
            p.context.scope.functions for p in self.selection.packs
        )

    def open(self) -> JudgingConfig:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return PickledConfig, (self._pickled, release())

    @cached_property
    def _pickled(self) -> bytes:
        import cloudpickle

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def reducer_override(self, value: object) -> Any:
                return (
                    reduce_pack(value)
                    if isinstance(value, Pack)
                    else super().reducer_override(value)
                )

        file = io.BytesIO()
        Pickler(file).dump((self.selection, self.judge, self.excerpts))
        # A judge may keep state, so no later run may pass for this one. Pickle ignores these bytes.
        return file.getvalue() + os.urandom(16)


class PickledConfig(NamedTuple):
    """What a pickled `JudgingConfig` arrives as.

    Only the job opens it, so that a cluster's scheduler compiles no pack, and so that one which
    cannot be opened fails that job and not the worker.
    """

    data: bytes
    release: str

    def open(self) -> JudgingConfig:
        if self.release != release():
            raise RuntimeError(f"it has pytest-procedural {release()}, and not {self.release}")
        return _unpickled(self.data)


@lru_cache(maxsize=4)
def _unpickled(data: bytes) -> JudgingConfig:
    """A worker compiles the packs once, however many jobs of a run bring them."""
    selection, judge, excerpts = pickle.loads(data)
    return JudgingConfig(selection, judge and partial(_answer_or_fail, judge), excerpts)


def _answer_or_fail(judge: Judge, question: str, data: Any) -> float:
    """A worker may lack a key or a network that the first process has, so that one is to ask."""
    try:
        return judge(question, data)
    except Unknown as unknown:
        raise RuntimeError(str(unknown)) from None
