"""A conversation's durable history, which every guard of that conversation reads and adds to."""

import hashlib
import json
import logging
import re
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from threading import RLock

import msgspec

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._live.guard.overlap import Overlap
from pytest_procedural._live.guard.stores.store import Store, StoreError
from pytest_procedural._traces.masking.detection import STAND_IN_START
from pytest_procedural._traces.masking.stand_ins import StandIns, in_contents
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.chat.journal import JOURNAL, JOURNAL_VERSION

logger = logging.getLogger("pytest_procedural.guard")


class GuardJournal:
    """Also the conversation's lock. To take it catches up, and to leave it saves what was added.

    If the store fails, `problem` says why, and what was added is saved once it works again.
    """

    def __init__(self, store: Store, conversation: str) -> None:
        self.conversation, self.name = conversation, _name(conversation)
        self.key = cache(store.key)
        self._lines = store.lines(self.name)
        self.problem: str | None = None
        self._lock, self._depth, self._held = RLock(), 0, ExitStack()
        self._count = 0  #: How many lines are in the store, as far as this guard knows.
        self._stored = bytearray()  #: Those lines, to search for a value that proves a credential.
        self._unsaved: list[Json] = []
        self._sent: list[bytes] = []  #: The lines of a failed save, which may have arrived.
        self._backlog: list[Json] = []  #: What was read, and is not replayed yet.
        self._overlap = Overlap()
        self._is_replaying = False
        self._searched = 0  #: How many credentials the stored lines are known not to hold.
        self._header: Json = {}
        self._replay: Callable[[Json], None] | None = None
        self._stand_ins: StandIns

    @property
    def header(self) -> Json | None:
        """The first line, until a guard is attached. None if the conversation is new."""
        return self._backlog[0] if self._backlog else None

    @property
    def is_empty(self) -> bool:
        return not (self._count or self._unsaved)

    @property
    def is_saved(self) -> bool:
        return not self._unsaved

    def attach(self, header: Json, stand_ins: StandIns, replay: Callable[[Json], None]) -> None:
        """Take what to start a new journal with, and what to do with other guards' entries."""
        with self:
            self._header = {JOURNAL: JOURNAL_VERSION, **header}
            self._stand_ins, self._replay = stand_ins, replay
            try:
                self._replay_backlog()
            except StoreError as error:
                self._fail(error)

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth += 1
        if self._depth == 1:
            try:
                self._catch_up()
            except BaseException:
                self._leave()
                raise

    def __exit__(self, *_: object) -> None:
        try:
            if self._depth == 1:
                self.save()
        finally:
            self._leave()

    def add(self, entry: Json) -> None:
        if not self._is_replaying:
            self._unsaved.append(entry)

    def save(self) -> None:
        if self.problem or not self._unsaved:
            return
        try:
            self._hide_in_earlier_lines()
            entries = self._unsaved if self._count else [self._header, *self._unsaved]
            self._sent = [self._line(self._overlap.outgoing(entry)) for entry in entries]
            self._lines.append(self._sent, after=self._count)
        except StoreError as error:
            self._fail(error)
        else:
            self._keep(self._sent)
            self._unsaved, self._sent = [], []

    def _leave(self) -> None:
        self._depth -= 1
        try:
            if not self._depth:
                self._held.close()
        finally:
            self._lock.release()

    def _catch_up(self) -> None:
        try:
            self._held.enter_context(self._lines.locked())
            lines = self._lines.read(self._count)
            if any(STAND_IN_START.encode() in line for line in lines):
                self.key()  # This may fail, which must not happen halfway through a replay.
            own = 0
            while own < min(len(lines), len(self._sent)) and lines[own] == self._sent[own]:
                own += 1
            entries = [self._entry(line, n) for n, line in enumerate(lines, self._count + 1)]
            del self._unsaved[: sum(JOURNAL not in entry for entry in entries[:own])]
            self._sent = []
            self._backlog += entries[own:]
            self._keep(lines)
            self._replay_backlog()
            self.problem = None
        except StoreError as error:
            self._fail(error)

    def _replay_backlog(self) -> None:
        """An entry that cannot be replayed stays, so that no later decision overlooks it."""
        if self._replay is None or not self._backlog:
            return
        done, self._is_replaying = 0, True
        try:
            self._drop_overlap()
            for entry in map(self._overlap.incoming, self._backlog):
                self._replay(in_contents(entry, self._stand_ins.restore))
                done += 1
        except (InputError, LookupError, TypeError, ValueError, AttributeError) as error:
            line = self._count - len(self._backlog) + done + 1
            raise self._damaged(line, type(error).__name__) from None
        finally:
            self._is_replaying = False
            del self._backlog[:done]

    def _drop_overlap(self) -> None:
        """What this guard has recorded too is neither replayed nor saved."""
        if self._unsaved:
            shared = self._overlap.shared(self._backlog, self._unsaved, self._hidden)
            for position in shared:
                self._backlog[position] = {}
            for position in sorted(shared.values(), reverse=True):
                del self._unsaved[position]

    def _hide_in_earlier_lines(self) -> None:
        """A value may be said first, and show itself as a credential only when it is used."""
        known = self._stand_ins.mask.credentials().in_order
        new = (json.dumps(value)[1:-1].encode() for value in known[self._searched :])
        if any(value in self._stored for value in new):
            old = bytes(self._stored).splitlines()
            lines = [self._line(json.loads(line)) for line in old]
            if lines != old:
                self._unsaved.insert(0, {"rewritten": True})
                self._lines.replace(lines)
                self._count, self._stored = 0, bytearray()
                self._keep(lines)
        self._searched = len(known)

    def _hidden(self, entry: Json) -> Json:
        return in_contents(entry, self._stand_ins.hide)  # type: ignore[no-any-return]

    def _line(self, entry: Json) -> bytes:
        hidden = self._hidden(entry)
        return json.dumps(hidden, separators=(",", ":"), default=msgspec.to_builtins).encode()

    def _entry(self, line: bytes, number: int) -> Json:
        try:
            entry = json.loads(line)
            if not isinstance(entry, dict):
                raise self._damaged(number, "not a JSON object")
            if number == 1:
                coercion.check_version("guard's journal", entry.get(JOURNAL), JOURNAL_VERSION)
        except (ValueError, coercion.Malformed) as error:
            raise self._damaged(number, str(error).rstrip(".")) from None
        return entry

    def _damaged(self, line: int, cause: str) -> StoreError:
        return StoreError(f"line {line} of the journal {self.name} cannot be read: {cause}")

    def _keep(self, lines: list[bytes]) -> None:
        self._count += len(lines)
        self._stored += b"\n".join([*lines, b""])

    def _fail(self, error: StoreError) -> None:
        if self.problem != str(error):
            logger.error("The guard cannot record what happens, since %s.", error)
        self.problem = str(error)


def _name(conversation: str) -> str:
    """A name for a file. A digest keeps ids apart, even where file names ignore case."""
    digest = hashlib.sha256(conversation.encode(errors="surrogatepass")).hexdigest()[:20]
    words = re.sub(r"[^A-Za-z0-9]+", "-", conversation)[:40].strip("-") or "id"
    return f"{words}-{digest}"
