"""The meaning of contracts, written for clarity alone, and generators of cases to hold it to.

It shares nothing with the monitor: it keeps the whole trace, and recurses over it.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from msgspec import structs

from pytest_procedural._traces.model import Call, Message, Result

NO, MAYBE, YES = 0, 1, 2
TRUTH = {"yes": YES, "no": NO, "unseen": MAYBE}
LET = {"truth": {"yes": True, "no": False}}
TOOLS = ("f", "g", "h")
KEYS = ("x", "y")


@dataclass(frozen=True)
class Step:
    kind: str
    message: int
    tool: str = ""
    args: dict | None = None
    call: int | None = None  #: For a result or an error, the position of its call among the steps.
    minute: int | None = None  #: When it happened, in a conversation that has times.


def conversation(rng, length, doubts):
    """Messages, and for each of them the steps that it adds."""
    messages, steps, count = [], [], 1  # The start is step 0.
    values = ["yes", "yes", "no", *["unseen"] * doubts]
    while len(messages) < length:
        index = len(messages)
        if rng.random() < 0.15:
            messages.append(Message(index, "user", "Hello."))
            steps.append([Step("message", index)])
            count += 1
            continue
        calls = tuple(
            Call(
                rng.choice(TOOLS),
                {"k": rng.choice(KEYS), "p": rng.choice(values), "q": rng.choice(values)},
                f"{index}.{position}",
            )
            for position in range(rng.choice([1, 1, 1, 2]))
        )
        messages.append(Message(index, "agent", "", calls))
        steps.append([Step("call", index, call.tool, call.args) for call in calls])
        first, count = count, count + len(calls)
        for position, call in enumerate(calls):
            if kind := rng.choice(["result", "result", "error", None]):
                steps.append([Step(kind, len(messages), call.tool, call.args, first + position)])
                messages.append(Result(len(messages), "", call.id, kind == "error"))
                count += 1
    return messages, steps


def with_times(rng, messages, steps):
    """The same conversation, with up to three minutes between its messages."""
    minutes = [0]
    for _ in messages[1:]:
        minutes.append(minutes[-1] + rng.choice([0, 1, 1, 3]))
    start = datetime(2026, 3, 1, tzinfo=UTC)
    return (
        [structs.replace(m, time=start + timedelta(minutes=minutes[m.index])) for m in messages],
        [[replace(step, minute=minutes[step.message]) for step in some] for some in steps],
    )


def is_near(written, steps, i, j):
    """Whether two steps lie within the window of a contract or a fact, if that has one."""
    if not isinstance(window := written.get("within"), str):
        return True
    minutes = [step.minute for step in steps if step.minute is not None] or [0]
    ends = {"start": 0, "end": minutes[-1]}
    first, second = (ends.get(steps[at].kind, steps[at].minute) for at in (i, j))
    return abs(first - second) <= int(window.removesuffix("m"))


def event(rng, keyed, kinds=("call", "call", "call", "result", "error", "message")):
    """An event as a pack writes it."""
    if (kind := rng.choice(kinds)) in ("start", "end"):
        return kind
    if kind == "message":
        return {"message": "user", "any_key": keyed}
    written = {kind: rng.sample(TOOLS, rng.choice([1, 1, 2, 3]))}
    if rng.random() < 0.5:
        written["if"] = f"truth[args.{rng.choice('pq')}]"
    return written | {"any_key": keyed and rng.random() < 0.25}


def holds(written, step, key):
    """Whether a step is the written event, for one key. Without `per`, the key is None."""
    if isinstance(written, str):
        return YES if step.kind == written else NO
    if step.kind not in written:
        return NO
    if step.kind == "message":
        return YES
    if step.tool not in written[step.kind]:
        return NO
    if key is not None and not written["any_key"] and step.args["k"] != key:
        return NO
    return TRUTH[step.args[written["if"][-2]]] if "if" in written else YES


def formula(rng, depth, future=True):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice("aaabbbcc") if rng.random() < 0.95 else rng.choice(["true", "false"])
    operators = ["not", "and", "or", "implies", "once", "since", "previously"]
    operator = rng.choice(operators + ["always", "eventually", "until", "next"] * 2 * future)
    future = future and operator not in ("once", "since", "previously")
    if operator in ("not", "once", "always", "eventually"):
        return operator, formula(rng, depth - 1, future)
    left = formula(rng, depth - 1, future and operator != "next")
    return operator, left, formula(rng, depth - 1, future)


def spelled(tree):
    if isinstance(tree, str):
        return tree
    operator, *parts = tree[0], *map(spelled, tree[1:])
    if operator in ("and", "or"):
        return f"({parts[0]} {operator} {parts[1]})"
    return f"(not {parts[0]})" if operator == "not" else f"{operator}({', '.join(parts)})"


def names(tree):
    return (
        {tree} - {"true", "false"} if isinstance(tree, str) else set().union(*map(names, tree[1:]))
    )


def value(tree, rows, i, ending, wanted=True):
    """The truth of a formula at row `i`, where each row gives the truth of every named event.

    `ending` is "open" while more may come. `wanted` is false under an odd number of negations,
    which matters after a cut: what is still owed is unknown, and what was never broken holds.
    """
    if isinstance(tree, str):
        return {"true": YES, "false": NO}[tree] if tree in ("true", "false") else rows[i][tree]
    operator, a, b = tree[0], tree[1], tree[-1]

    def at(part, j):
        return value(part, rows, j, ending, wanted)

    def negated(part, j):
        return YES - value(part, rows, j, ending, not wanted)

    later, earlier = range(i, len(rows)), range(i, -1, -1)
    comes_yet = MAYBE if ending == "open" or (ending == "cut" and wanted) else NO
    stays = MAYBE if ending == "open" or (ending == "cut" and not wanted) else YES

    def first(span, found, meanwhile, beyond):
        options = [min([found(j), *map(meanwhile, span[:n])]) for n, j in enumerate(span)]
        return max([*options, min([beyond, *map(meanwhile, span)])])

    match operator:
        case "not":
            return negated(a, i)
        case "and":
            return min(at(a, i), at(b, i))
        case "or":
            return max(at(a, i), at(b, i))
        case "implies":
            return max(negated(a, i), at(b, i))
        case "once":
            return max(at(a, j) for j in earlier)
        case "always":
            return min([stays, *(at(a, j) for j in later)])
        case "eventually":
            return max([comes_yet, *(at(a, j) for j in later)])
        case "since":
            return first(earlier, lambda j: at(b, j), lambda j: at(a, j), NO)
        case "until":
            return first(later, lambda j: at(b, j), lambda j: at(a, j), comes_yet)
    span, beyond = (later[1:], comes_yet) if operator == "next" else (earlier[1:], NO)
    return first(span, lambda j: min(at(a, j), at(b, j)), lambda j: negated(a, j), beyond)


def keys_of(contract):
    return (*KEYS, "never used") if "per" in contract else (None,)


def formula_truths(contract, tree, steps, ending):
    """For each key and each step that may trigger the contract, whether it is kept there."""
    truths = {}
    for key in keys_of(contract):
        rows = [
            {name: holds(contract["events"][name], step, key) for name in names(tree)}
            | {"when": holds(contract["when"], step, key)}
            for step in steps
        ]
        rows = [row for row in rows if any(row.values())]  # A formula sees only its own events.
        for i, row in enumerate(rows):
            if row["when"]:
                truths[key, i] = max(YES - row["when"], value(tree, rows, i, ending))
    return truths


def short_truths(contract, steps, ending):
    """The same for a short form, on a trace in which no condition is unknown."""
    return {
        (key, i): _short_form(contract, steps, i, key, ending)
        for key in keys_of(contract)
        for i, step in enumerate(steps)
        if holds(contract["when"], step, key)
    }


def _short_form(contract, steps, i, key, ending):
    def are(name, span):
        return [j for j in span if name in contract and holds(contract[name], steps[j], key)]

    before, after = range(i), range(i + 1, len(steps))
    cleared = max(are("until", before), default=-1)
    recent = [j for j in before if is_near(contract, steps, i, j)]
    if "at_most" in contract:
        failed = {steps[j].call for j in before if steps[j].kind == "error"}
        forgiven = failed if contract["counting"] == "unfailed" else ()
        counted = [j for j in are("when", recent) if j > cleared and j not in forgiven]
        return YES if len(counted) < contract["at_most"] else NO
    if "preceded_by" in contract and steps[i].call is not None:
        # A result's call cannot rest on a look-up of its own message.
        late = [
            j
            for j in are("preceded_by", before)
            if steps[j].kind == "result"
            and steps[steps[j].call].message == steps[steps[i].call].message
        ]
        then = max((j for j in are("until", before) if j not in late), default=-1)
        if not any(j >= then and j not in late for j in are("preceded_by", recent)):
            return NO
    for form, if_found in [("preceded_by", YES), ("never_after", NO)]:
        if form in contract:
            return if_found if any(j >= cleared for j in are(form, recent)) else YES - if_found
    form = "next" if "next" in contract else "eventually"
    kinds = {"result", "error"} if {"result", "error"} & {*contract[form]} else {*contract[form]}
    chances = 1 if form == "next" else contract.get("within")
    chances = chances if isinstance(chances, int) else None
    late = [j - 0.5 for j in after if not is_near(contract, steps, i, j)]
    of_kind = [j for j in after if steps[j].kind in kinds]
    deadlines = late + are("before", after) + (of_kind[chances - 1 :] if chances else [])
    if any(j <= min(deadlines, default=j) for j in are(form, after)):
        return YES
    return NO if deadlines or ending == "complete" else MAYBE


def verdict(contract, truths, ending):
    worst = min(truths.values(), default=YES)
    if worst == NO:
        return "violated"
    if worst == MAYBE or (contract["when"] == "end" and ending != "complete"):
        return "unknown"
    return "passed" if truths else "not_triggered"
