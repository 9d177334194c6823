"""One scripted conversation in every format, and the means to save and read it."""

import copy
import json

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.model import Message, Pairing, Run
from pytest_procedural._traces.readers.chat.conversation import read_conversation
from pytest_procedural._traces.readers.runs import load_traces, read_runs

POLICY = "Look before you cancel."


def said(role, text, *calls, **extra):
    """A tau2 message. Each call is (id, name, arguments)."""
    made = [{"id": id, "name": name, "arguments": args} for id, name, args in calls]
    return {"role": role, "content": text, "tool_calls": made or None, **extra}


def answer(id, text, error=False):
    return {"role": "tool", "id": id, "content": text, "error": error}


MESSAGES = [
    said("user", "Cancel my café order."),
    said("assistant", "Looking.", ("a", "get_order", {"id": 7}), ("b", "get_user", {})),
    answer("a", '{"status": "pending"}'),
    answer("b", "Error: no such user", True),
    said("assistant", None, ("c", "cancel", {"id": 7, "items": [{"n": 1.5}]})),
    answer("c", "done"),
    said("assistant", "Cancelled."),
]

STORY = [
    ("user", "Cancel my café order.", []),
    ("agent", "Looking.", [("get_order", {"id": 7}), ("get_user", {})]),
    ("get_order", '{"status": "pending"}', False),
    ("get_user", "Error: no such user", True),
    ("agent", "", [("cancel", {"id": 7, "items": [{"n": 1.5}]})]),
    ("cancel", "done", False),
    ("agent", "Cancelled.", []),
]


def story(trace):
    """A trace without its ids and indexes. A result is named by the tool that it pairs with."""
    pairing, lines = Pairing(), []
    for event in trace.messages:
        if isinstance(event, Message):
            if event.calls:
                pairing.asked([(call.id, call.tool) for call in event.calls])
            lines.append((event.by, event.text, [(call.tool, call.args) for call in event.calls]))
        else:
            lines.append((pairing.answered(event.id), event.text, event.failed))
    return lines


def keys(run):
    return [(trace.task, trace.trial) for trace in run.traces]


def read_chat(conversation):
    return read_conversation(conversation, where="here")


def calls(trace):
    return [call for event in trace.messages for call in getattr(event, "calls", ())]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=1)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read_one(folder, content, name="log.json"):
    [run] = load_traces(save(folder / name, content))
    [trace] = run.traces
    return trace


def outcome(*paths, **options):
    """The runs by name, the errors as text, and the skipped files."""
    runs, errors, skipped = {}, [], []
    for found in read_runs(paths, **options):
        if isinstance(found, Run):
            runs[found.name] = found
        elif isinstance(found, InputError):
            errors.append(str(found))
        else:
            skipped.append(found.path)
    return runs, errors, skipped


def simulation(messages=MESSAGES, **fields):
    return {
        "task_id": "7",
        "trial": 0,
        "termination_reason": "user_stop",
        "agent_cost": 0.25,
        "duration": 3.0,
        "reward_info": {"reward": 1.0},
        "messages": copy.deepcopy(messages),
        **fields,
    }


def results(*simulations, agent="llm_agent"):
    return {
        "info": {
            "num_trials": 2,
            "agent_info": {"implementation": agent, "llm": "m", "llm_args": {"api_key": "sk-9"}},
            "environment_info": {"domain_name": "shop", "policy": POLICY},
        },
        "tasks": [{"id": "7", "ticket": "Cancel order 7."}],
        "simulations": list(simulations) or [simulation()],
    }


def _made(message):
    return [(c["id"], c["name"], c["arguments"]) for c in message.get("tool_calls") or ()]


def as_chat(messages=MESSAGES, policy=POLICY):
    chat = [{"role": "system", "content": policy}]
    for m in messages:
        chat.append({"role": m["role"], "content": m["content"]})
        if m["role"] == "tool":
            chat[-1]["tool_call_id"] = m["id"]
        for id, name, args in _made(m):
            function = {"name": name, "arguments": json.dumps(args)}
            chat[-1].setdefault("tool_calls", []).append({"id": id, "function": function})
    return {"messages": chat}


def as_responses(messages=MESSAGES, policy=POLICY):
    items = []
    for m in messages:
        if m["role"] == "tool":
            output = m["content"]
            items.append({"type": "function_call_output", "call_id": m["id"], "output": output})
        elif m["role"] == "user":
            items.append({"role": "user", "content": m["content"]})
        else:
            items.append({"type": "reasoning", "summary": [{"text": "Hmm."}]})
            if m["content"] or not _made(m):
                parts = [{"type": "output_text", "text": m["content"] or ""}]
                items.append({"type": "message", "role": "assistant", "content": parts})
            items += [
                {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(a)}
                for id, name, a in _made(m)
            ]
    return {"instructions": policy, "input": items}


def as_anthropic(messages=MESSAGES, policy=POLICY):
    turns, previous = [], None
    for m in messages:
        blocks = [{"type": "text", "text": m["content"]}] if m["content"] else []
        if m["role"] == "tool":
            if previous != "tool":
                turns.append({"role": "user", "content": []})
            result = {"tool_use_id": m["id"], "content": blocks or "", "is_error": m.get("error")}
            turns[-1]["content"].append({"type": "tool_result", **result})
        else:
            if m["role"] == "assistant":
                blocks.insert(0, {"type": "thinking", "thinking": "Hmm."})
            blocks += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in _made(m)]
            turns.append({"role": m["role"], "content": blocks})
        previous = m["role"]
    return {"system": [{"type": "text", "text": policy}], "messages": turns}


def as_langchain(wrap=lambda kind, fields: {"type": kind, **fields}):
    kinds = {"user": "human", "assistant": "ai", "tool": "tool"}
    found = [wrap("system", {"content": POLICY})]
    for m in MESSAGES:
        made = [{"id": id, "name": name, "args": args} for id, name, args in _made(m)]
        fields = {"content": m["content"] or "", "id": "run-1", "tool_calls": made}
        found.append(wrap(kinds[m["role"]], fields | {"tool_call_id": m.get("id")}))
    return {"messages": found}


def as_atif():
    steps = [{"source": "system", "message": POLICY}]
    for m in MESSAGES:
        if m["role"] == "tool":
            result = {"source_call_id": m["id"], "content": m["content"]}
            steps[-1].setdefault("observation", {"results": []})["results"].append(result)
            continue
        made = [{"tool_call_id": i, "function_name": n, "arguments": a} for i, n, a in _made(m)]
        source = "user" if m["role"] == "user" else "agent"
        steps.append({"source": source, "message": m["content"] or "", "tool_calls": made})
    return {"schema_version": "ATIF-v1.6", "agent": {"model_name": "m"}, "steps": steps}


def as_inspect(**sample):
    messages = as_chat()["messages"]
    messages[0]["content"] = "attachment://1f"
    for m in messages:
        for call in m.get("tool_calls", ()):
            function = call["function"]
            call.update(function=function["name"], arguments=json.loads(function["arguments"]))
    sample = {"id": 7, "epoch": 1, "messages": messages, "attachments": {"1f": POLICY}, **sample}
    return {"status": "success", "eval": {"task": "shop", "model": "m"}, "samples": [sample]}


def span(id, start, end, attributes, parent="", trace="t", **extra):
    times = {"start_time": start, "end_time": end}
    ids = {"trace_id": trace, "span_id": str(id), "parent_span_id": parent}
    return {**ids, **times, "name": "span", "attributes": attributes, **extra}


def genai_chat(inputs, outputs):
    def parts(m):
        if m["role"] == "tool":
            return [{"type": "tool_call_response", "id": m["id"], "response": m["content"]}]
        made = [{"type": "tool_call", "id": i, "name": n, "arguments": a} for i, n, a in _made(m)]
        return [{"type": "text", "content": m["content"] or ""}, *made]

    def encoded(messages):
        return json.dumps([{"role": m["role"], "parts": parts(m)} for m in messages])

    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": POLICY}]),
        "gen_ai.input.messages": encoded(inputs),
        "gen_ai.output.messages": encoded(outputs),
    }


def genai_tool(name, id=None, args=None, result=None):
    call = {"id": id, "arguments": None if args is None else json.dumps(args), "result": result}
    given = {f"gen_ai.tool.call.{key}": value for key, value in call.items() if value is not None}
    return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, **given}


def openinference_chat(inputs, outputs):
    attributes = {"openinference.span.kind": "LLM"}
    for side, messages in (("input", [said("system", POLICY), *inputs]), ("output", outputs)):
        for n, m in enumerate(messages):
            row = {"role": m["role"], "content": m["content"], "tool_call_id": m.get("id")}
            for k, (id, name, args) in enumerate(_made(m)):
                call = {"id": id, "function.name": name, "function.arguments": json.dumps(args)}
                row |= {f"tool_calls.{k}.tool_call.{key}": value for key, value in call.items()}
            prefix = f"llm.{side}_messages.{n}.message"
            attributes |= {f"{prefix}.{key}": value for key, value in row.items() if value}
    return attributes


def openinference_tool(name, id, args, result):
    values = {"input.value": json.dumps(args), "output.value": result}
    return {"openinference.span.kind": "TOOL", "tool.name": name, **values}


def as_spans(chat=genai_chat, tool=genai_tool, messages=MESSAGES):
    found, waiting = [], []
    for n, m in enumerate(messages):
        if m["role"] == "assistant":
            found.append(span(n, 10 * n, 10 * n + 5, chat(messages[:n], [m])))
            waiting = _made(m)
        elif m["role"] == "tool" and tool:
            id, name, args = waiting.pop(0)
            found.append(span(n, 10 * n, 10 * n + 5, tool(name, id, args, m["content"])))
    return found


def as_otlp():
    spans = [
        {
            "traceId": "t",
            "spanId": flat["span_id"],
            "startTimeUnixNano": str(flat["start_time"]),
            "endTimeUnixNano": str(flat["end_time"]),
            "attributes": [
                {"key": key, "value": {"stringValue": value}}
                for key, value in flat["attributes"].items()
            ],
        }
        for flat in reversed(as_spans())
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def as_voice():
    ticks = [{"user_chunk": {"content": "Cancel"}}, {"user_chunk": {"content": " it."}}]
    acting = {"agent_tool_calls": MESSAGES[4]["tool_calls"], "agent_tool_results": [MESSAGES[5]]}
    return simulation(None, ticks=copy.deepcopy([*ticks, acting]))


FORMATS = {
    "tau2": results,
    "tau1": lambda: [{"task_id": 7, "reward": 1.0, "traj": as_chat()["messages"]}],
    "chat": as_chat,
    "responses": as_responses,
    "anthropic": as_anthropic,
    "langchain": as_langchain,
    "langchain-dict": lambda: as_langchain(lambda kind, fields: {"type": kind, "data": fields}),
    "langchain-dumpd": lambda: as_langchain(
        lambda kind, fields: {"type": "constructor", "id": [f"{kind}Message"], "kwargs": fields}
    ),
    "atif": as_atif,
    "inspect": as_inspect,
    "otlp": as_otlp,
    "genai": as_spans,
    "genai-without-tool-spans": lambda: as_spans(tool=None),
    "openinference": lambda: as_spans(openinference_chat, openinference_tool),
}
