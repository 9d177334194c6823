"""The `procedural` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from pytest_procedural._base.errors import InputError

COMMANDS = {
    "demo": "write sample traces to try the other commands on",
    "check": "judge traces against contracts, without pytest",
    "lint": "hold packs against tool schemas and traces",
    "show": "print one trace with its fires in place",
    "example": "shrink the trace behind a fire to an example for its contract",
    "init": "write a starter pack from traces or tool definitions",
    "compare": "set runs side by side or over time, or one run under two sets of contracts",
    "merge": "join the JSON reports of shards",
    "playbook": "list the rules that traces broke, for a system prompt",
    "hook": "answer a coding agent's hook event, or install the hook",
    "proxy": "guard the calls to a stdio MCP server",
    "export": "copy guards' journals from Redis to a folder",
    "run": "run an agent on tau2-bench, with or without the guard",
}


def script() -> int:
    """`main`, as a process of its own."""
    if sys.argv[1:2] in (["check"], ["hook"]):
        # A check makes many objects that live to the end, and the audit collects the others.
        gc.disable()
    status = main()
    gc.freeze()  # Python would search every object for cycles on its way out.
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status 0 means that the gate passed, 1 that it failed, and 2 bad input."""
    words = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="procedural", description="Test an agent's procedure.")
    if "--version" in words[:1]:  # Looking it up takes longer than a hook can spare.
        from pytest_procedural._base.installed import release

        print(f"procedural {release()}")
        return 0
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        sentence = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=sentence)
        if words and words[0] == name:  # The others need not be imported.
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(_run=module.run)
            if name == "hook":  # Even to a bad option it must answer by the client's protocol.
                parser.error = command.error = module.refuse  # type: ignore[method-assign]
    arguments = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(arguments._run(arguments))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again as it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
