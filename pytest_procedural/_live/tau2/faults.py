"""Seeded faults in an agent's tool calls."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

#: The agent gets the same error for both faults, since a real agent cannot tell them apart either.
TIMEOUT = "Error: the request timed out."


@dataclass
class Faults:
    """Chooses by the call and not by its position, so one seed gives every run the same faults.

    A call meets each fault once at most in an episode, so trying it again can succeed.
    """

    seed: str
    unsent_rate: float
    lost_rate: float
    is_write: Callable[[str], bool]
    _tried: set[str] = field(default_factory=set, init=False)

    def unsent(self, tool: str, args: Any) -> bool:
        return self._happens("unsent", self.unsent_rate, tool, args)

    def lost(self, tool: str, args: Any) -> bool:
        return self.is_write(tool) and self._happens("lost", self.lost_rate, tool, args)

    def _happens(self, kind: str, rate: float, tool: str, args: Any) -> bool:
        key = json.dumps([self.seed, kind, tool, args], sort_keys=True, default=str)
        if key in self._tried:
            return False
        self._tried.add(key)
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:6]) < rate * 2**48
