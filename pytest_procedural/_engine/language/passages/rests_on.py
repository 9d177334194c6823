"""The passages that a contract rests on. Where a run's policy changed one, it is unknown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import read_text
from pytest_procedural._base.place import Place
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.language.context import Context
from pytest_procedural._engine.language.passages.hashed_policy import HashedPolicy, hash_policy
from pytest_procedural._engine.language.passages.outline import Outline, outline_of
from pytest_procedural._engine.language.passages.policy_diff import PolicyDiff, diff_policy
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._traces.model import policy_hash

_HASH = LazyRegex(r"[0-9a-f]{12}")
BUILTIN_HASHES = Path(__file__).with_name("hashed_policies.json")


class Passage(NamedTuple):
    words: str  #: A few words that pick its sentences, perhaps after a heading and ` > `.
    place: Place
    calls: Pattern | None  #: The calls that it governs, if not all that the contract checks.


class ChangedPassage(NamedTuple):
    passage: Passage
    heading: str
    sentence: int  #: The first of the passage's sentences that changed.

    @property
    def reason(self) -> str:
        words = self.passage.words.rpartition(" > ")[2]
        return f'this run\'s policy has changed the passage with "{words}", under "{self.heading}"'


def compile_passages(
    rests_on: list[str] | dict[str, list[str]], place: Place, context: Context
) -> list[Passage]:
    if isinstance(rests_on, list):
        return [Passage(words, place / at, calls=None) for at, words in enumerate(rests_on)]
    passages = []
    for name, phrases in rests_on.items():
        calls = Pattern("call", "anyone", place, tools=context.tool_names([name], place / name))
        passages += [Passage(words, place / name, calls) for words in phrases]
    return passages


def read_policies(names: Sequence[str], place: Place) -> dict[str, str]:
    """The texts of the files among a pack's `policies`, by their hashes."""
    texts = {}
    for position, name in enumerate(names):
        if name.endswith((".md", ".txt")):
            if not (path := place.file.parent / name).is_file():
                raise InputError(place / position, f"the policy `{name}` is no file.")
            text = read_text(path)
            texts[policy_hash(text)] = text
    return texts


class OriginalPolicies:
    """The policy texts that a pack was written for, each named by its file or by its hash."""

    def __init__(
        self, names: Sequence[str], texts: Mapping[str, str], passages: Iterable[Passage]
    ) -> None:
        self.texts = texts  #: What `read_policies` gave for these names.
        self.hashes = [*(name for name in names if _HASH.fullmatch(name)), *texts]
        self._words = [passage.words for passage in passages]
        self.diff = lru_cache(maxsize=64)(self._diff)

    @cached_property
    def outlines(self) -> list[Outline]:
        """Those of the files. Of a built-in pack's policies, only the hashes are at hand."""
        return [*map(outline_of, self.texts.values())]

    def outline_for(self, original: HashedPolicy) -> Outline | None:
        # The files come last among the hashes.
        pairs = zip(reversed(self._hashed), reversed(self.outlines), strict=False)
        return next((outline for hashed, outline in pairs if hashed is original), None)

    def hashed(self) -> list[HashedPolicy]:
        return self._hashed

    @cached_property
    def _hashed(self) -> list[HashedPolicy]:
        shipped = _builtin_hashed() if self.hashes else {}
        return [
            hash_policy(self.texts[hash], self._words) if hash in self.texts else shipped[hash]
            for hash in self.hashes
            if hash in self.texts or hash in shipped
        ]

    def _diff(self, policy: str | None) -> PolicyDiff | None:
        """How a run's policy differs from the original that it is most like.

        Gives None if there is no policy, or it is one of the originals, or is like none of them.
        """
        if not policy or not self.hashes or policy_hash(policy) in self.hashes:
            return None
        return diff_policy(policy, self._hashed)


@cache
def _builtin_hashed() -> dict[str, HashedPolicy]:
    return msgspec.json.decode(BUILTIN_HASHES.read_bytes(), type=dict[str, HashedPolicy])


def changed_passages(passages: Iterable[Passage], diff: PolicyDiff) -> Iterator[ChangedPassage]:
    for passage in passages:
        if changed := diff.changed.intersection(diff.original.passages.get(passage.words, ())):
            yield ChangedPassage(
                passage, diff.original.heading_of(min(changed)), sentence=min(changed)
            )
