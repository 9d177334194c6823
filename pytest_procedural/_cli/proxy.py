"""`procedural proxy`: a guard between an MCP client and a stdio server."""

import logging
import shutil
import sys
import time
import uuid
from argparse import REMAINDER, ArgumentParser, Namespace
from typing import get_args

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import named_path, read_text
from pytest_procedural._base.text import printable
from pytest_procedural._cli import options
from pytest_procedural._engine.fire import Mode
from pytest_procedural._engine.packs.selection import Contracts
from pytest_procedural._live.guard.guards import Guards
from pytest_procedural._live.guard.modes import OnUnknown
from pytest_procedural._live.guard.stores.opening import is_redis_url
from pytest_procedural._live.mcp.calls import GAPS
from pytest_procedural._live.mcp.proxy import serve


def add_arguments(parser: ArgumentParser) -> None:
    options.add(parser, "contracts", "judge", "judge_url", "cassettes", "replay")
    parser.add_argument("--domain", help="chooses among packs that fit several")
    parser.add_argument("--policy", metavar="FILE", help="for contracts that apply under a policy")
    parser.add_argument(
        "--mode", choices=get_args(Mode), default="block", help="the most that a contract may do"
    )
    parser.add_argument(
        "--unknown",
        choices=get_args(OnUnknown),
        default="block_writes",
        help="for undecided contracts",
    )
    parser.add_argument(
        "--logs", metavar="DIR|URL", help="keep the conversation's journal in a folder or Redis"
    )
    parser.add_argument(
        "--conversation", metavar="ID", help="names the journal, and goes on from it if it exists"
    )
    parser.add_argument("command", nargs=REMAINDER, metavar="-- COMMAND...", help="the server")


def run(arguments: Namespace) -> int:
    command = arguments.command[arguments.command[:1] == ["--"] :]
    if not command:
        raise InputError("proxy", "give the server's command after `--`.")
    project, logs = options.project(arguments), arguments.logs
    guards = Guards(
        Contracts(project.selection),
        logs=logs if logs is None or is_redis_url(logs) else named_path(logs, "--logs"),
        domain=arguments.domain,
        policy=arguments.policy and read_text(named_path(arguments.policy, "--policy")),
        mode=arguments.mode,
        unknown=arguments.unknown,
        judge=project.judge,
        gaps=GAPS,
    )
    conversation = arguments.conversation
    if conversation is None:
        conversation = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:8]}"
    guard = guards.open(conversation)
    # The protocol has the standard output, and clients keep the standard error as a server's log.
    logging.basicConfig(format="procedural: %(message)s")
    for contract, why in guard.offline_only.items():
        print(printable(f"procedural: {contract} is not checked: {why}."), file=sys.stderr)
    program = shutil.which(command[0]) or command[0]  # On Windows, `npx` is `npx.cmd`.
    return serve([program, *command[1:]], guard)
