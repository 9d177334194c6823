"""Does in one guard what a journal says that another guard did."""

from datetime import datetime

import msgspec

from pytest_procedural._base.json_data import Json
from pytest_procedural._live.guard.state import ConversationState
from pytest_procedural._live.guard.tracker import CallTracker
from pytest_procedural._traces.model import BlockedDraft, Unread
from pytest_procedural._traces.readers.chat.journal import JOURNAL
from pytest_procedural._traces.readers.chat.messages import read_message
from pytest_procedural._traces.readers.definitions import read_tools


def replay_entry(state: ConversationState, tracker: CallTracker, entry: Json) -> None:
    if messages := entry.get("messages"):
        places = enumerate(messages, state.length)
        items = [item for index, message in places for item in read_message(message, index)]
        tracker.take_over(items, len(messages), entry["refs"], entry["origin"], "allowed" in entry)
    if decided := entry.get("decided"):
        time = datetime.fromisoformat(decided["timestamp"])
        state.decide(state.by_ref[decided["call"]], decided["approval"], time)
    if stage := entry.get("stage"):
        tracker.set_stage(state.by_ref[stage["call"]], stage["to"])
    if mark := entry.get("mark"):
        state.mark(state.by_ref[mark["call"]], mark["outcome"], mark["result"], lost=mark["lost"])
    for draft in msgspec.convert(entry.get("blocked", ()), list[BlockedDraft]):
        state.add_blocked(draft)
    state.add_unread(msgspec.convert(entry.get("unread", ()), list[Unread]))
    if entry.get("tools") and JOURNAL not in entry:  # A guard's own `tools` outrank the header's.
        state.add_tools(read_tools(entry["tools"]))
    if entry.get("rewritten"):
        state.recognise(state.items)
