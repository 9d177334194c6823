"""`procedural hook`: answers one of Claude Code's hook events, read from standard input."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any, NoReturn

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import printable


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
        choices=("allow", "block"),
        default="allow",
        help="what to do where a contract cannot be decided",
    )


def run(arguments: Namespace) -> int:
    return _respond(lambda event: _answer(event, arguments))


def refuse(message: str) -> NoReturn:
    """Stands in for argparse's `error`, which would hold back every stop, again and again."""

    def fail(_: dict[str, Any]) -> NoReturn:
        raise InputError("its command line", f"{message}.")

    if sys.stdin.isatty():  # No event is coming.
        print(f"error: {message}", file=sys.stderr)
        sys.exit(2)
    sys.exit(_respond(fail))


def _respond(reply_to: Callable[[dict[str, Any]], dict[str, Any] | None]) -> int:
    """Claude Code lets a call through if its hook crashes, so every failure is status 2."""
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
    from pytest_procedural._live.hooks.protocol import HookOptions, answer

    if not arguments.contracts:
        raise InputError("--contracts", "name a pack, such as `coding`.")
    functions: Any = {}
    if arguments.plugin:
        from pytest_procedural._audit.project import Plugins, Project

        functions = Project({}, Plugins(arguments.plugin)).functions
    options = HookOptions(
        contracts=arguments.contracts,
        off=arguments.off,
        functions=functions,
        warn_only=arguments.mode == "warn",
        blocks_unknown=arguments.unknown == "block",
    )
    return answer(event, options)
