"""tau2's voice simulations, whose speech comes in fragments, one for each party and tick."""

from pytest_procedural._base.json_data import Json, as_json_text
from pytest_procedural._traces.model import Item
from pytest_procedural._traces.readers.chat.messages import read_messages
from pytest_procedural._traces.readers.coercion import listed, mapping, mappings

#: A pause this long, in ticks, ends a turn if the other party spoke. Shorter ones occur in
#: mid-sentence, where an "mm-hmm" must not cut a word in two.
_PAUSE = 3
_ROLES = {"agent": "assistant", "user": "user"}


def read(ticks: object) -> tuple[Item, ...]:
    """Whole turns, in the order they began. Calls go by another channel, so they stand alone."""
    messages: list[Json] = []
    turns: dict[str, list[str]] = {}  # The fragments of each party's open turn.
    latest = dict.fromkeys(_ROLES, -1)  # The tick in which each party last spoke.
    for now, tick in enumerate(mappings(ticks, "`ticks`")):
        chunks = {side: mapping(tick.get(f"{side}_chunk"), f"`{side}_chunk`") for side in _ROLES}
        for side, role in _ROLES.items():
            if not (text := as_json_text(chunks[side].get("content"))):
                continue
            yielded = now - latest[side] > _PAUSE and max(latest.values()) > latest[side]
            if yielded or side not in turns:
                turns[side] = []
                messages.append({"role": role, "fragments": turns[side]})
            turns[side].append(text)
            latest[side] = now
        for side, role in _ROLES.items():
            if calls := tick.get(f"{side}_tool_calls") or chunks[side].get("tool_calls"):
                messages.append({"role": role, "tool_calls": calls})
                turns = {}  # Words that follow a call must not count as having come before it.
            results = listed(tick.get(f"{side}_tool_results"), f"`{side}_tool_results`")
            messages += [{**mapping(result, "a result"), "role": "tool"} for result in results]
    for message in messages:
        if message["role"] != "tool":
            message["content"] = "".join(message.get("fragments", ())).strip()
    return read_messages(messages)[0]
