"""Writes tau2-shaped result files from conversations in the notation of packs' examples."""

import json
import textwrap

from pytest_procedural._engine.packs.notation import read_script
from pytest_procedural._traces.model import Result


def messages(script):
    found = []
    for item in read_script(textwrap.dedent(script)).messages:
        if isinstance(item, Result):
            found.append(
                {"role": "tool", "id": item.id, "content": item.text, "error": item.failed}
            )
        else:
            calls = [{"id": c.id, "name": c.tool, "arguments": c.args} for c in item.calls]
            role = "assistant" if item.by == "agent" else "user"
            found.append({"role": role, "content": item.text or None, "tool_calls": calls or None})
    return found


def simulation(task, script, trial=0, reward=1.0, ending="user_stop"):
    return {
        "id": f"{task}-{trial}",
        "task_id": str(task),
        "trial": trial,
        "termination_reason": ending,
        "reward_info": None if reward is None else {"reward": reward},
        "messages": messages(script),
    }


def write_run(path, simulations, domain="bank", model="scripted", policy=None, agent="llm_agent"):
    info = {
        "agent_info": {"implementation": agent, "llm": model, "llm_args": {"api_key": "sk-secret"}},
        "environment_info": {"domain_name": domain, "policy": policy},
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"info": info, "tasks": [], "simulations": simulations}))
    return path
