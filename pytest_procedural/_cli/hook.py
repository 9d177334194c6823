"""`procedural hook`: answers one of a coding agent's hook events, read from standard input."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import printable

if TYPE_CHECKING:
    from pytest_procedural._live.hooks.protocol import HookOptions


def add_arguments(parser: ArgumentParser) -> None:
    def repeatable(flag: str, metavar: str, help: str) -> None:
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help)

    repeatable("--contracts", "PACK", "a built-in pack or a file; repeatable")
    repeatable("--off", "ID", "a contract to leave out, or a `*` pattern; repeatable")
    repeatable("--plugin", "MODULE", "a module whose hooks add functions; repeatable")
    parser.add_argument(
        "--mode", choices=("block", "warn"), default="block", help="`warn` stops nothing"
    )
    parser.add_argument(
        "--unknown",
        choices=("ask", "block", "allow"),
        default="ask",
        help="for a call that cannot be decided; `ask` blocks where nobody can be asked",
    )
    parser.add_argument(
        "--install",
        choices=("claude-code", "codex", "gemini", "copilot"),
        help="add the hook, with these options, to this client's settings in the current folder",
    )


def run(arguments: Namespace) -> int:
    if arguments.install:
        return _install(arguments)
    return _respond(lambda event: _answer(event, arguments))


def _install(arguments: Namespace) -> int:
    from pytest_procedural._live.hooks.clients import CLIENTS
    from pytest_procedural._live.hooks.install import install

    arguments.contracts = arguments.contracts or ["coding"]
    _options(arguments).select()  # A bad pack would block every call.
    given = vars(arguments)
    options = [(f"--{key}", v) for key in ("contracts", "off", "plugin") for v in given[key]]
    defaults = {"mode": "block", "unknown": "ask"}
    options += [(f"--{key}", given[key]) for key in defaults if given[key] != defaults[key]]
    client = CLIENTS[arguments.install]
    install(client, options, Path.cwd())
    print(f"Added the hook to {client.settings}.")
    print(f"It runs once you have told {client.title} to trust this folder and its hooks.")
    return 0


def refuse(message: str) -> NoReturn:
    """Stands in for argparse's `error`, which would hold back every stop, again and again."""

    def fail(_: dict[str, Any]) -> NoReturn:
        raise InputError("its command line", f"{message}.")

    if sys.stdin.isatty() or any(
        word.startswith("--install") for word in sys.argv
    ):  # No event is coming.
        print(f"error: {message}", file=sys.stderr)
        sys.exit(2)
    sys.exit(_respond(fail))


def _respond(reply_to: Callable[[dict[str, Any]], dict[str, Any] | None]) -> int:
    """A client lets a call through if its hook crashes, so every failure is status 2."""
    event: Any = None
    try:
        event = _read_event()
        reply = reply_to(event)
    except Exception as error:
        from pytest_procedural._traces.masking.quoting import masked

        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        failure = printable(masked(f"`procedural hook` could not check this: {cause}"), keep="\n")
        if not (event and event.get("stop_hook_active")):
            print(f"{failure} Tell the user, who can mend it.", file=sys.stderr)
            return 2
        reply = {"systemMessage": failure}  # To hold back the stop again would be a loop.
    if reply:
        print(json.dumps(reply))
    return 0


def _read_event() -> dict[str, Any]:
    try:
        event = json.loads(sys.stdin.buffer.read())
    except ValueError as error:
        raise InputError("standard input", f"not valid JSON: {error}.") from None
    if not isinstance(event, dict):
        raise InputError("standard input", "a hook's event is a JSON object.")
    return event


def _answer(event: dict[str, Any], arguments: Namespace) -> dict[str, Any] | None:
    """The imports are here so that a broken installation blocks too."""
    from pytest_procedural._live.hooks.protocol import answer

    return answer(event, _options(arguments))


def _options(arguments: Namespace) -> "HookOptions":
    from pytest_procedural._live.hooks.protocol import HookOptions

    if not arguments.contracts:
        raise InputError("--contracts", "name a pack, such as `coding`.")
    functions: Any = {}
    if arguments.plugin:
        from pytest_procedural._audit.project import Plugins, Project

        functions = Project({}, Plugins(arguments.plugin)).functions
    return HookOptions(
        contracts=arguments.contracts,
        off=arguments.off,
        functions=functions,
        warn_only=arguments.mode == "warn",
        unknown=arguments.unknown,
    )
