"""One look-back rule on 100 calls, beside Dogwood's reference interpreter, which is in Rust.

Neither side's time includes compiling the rule, and both must refuse the same payments.

From calls in memory, ours is `check` on a loaded run: it reads each call and its result, words
each fire and builds the report. Dogwood is given the calls without their results, and gives bare
verdicts. Its time is that of the quicker of its two interfaces, an authorizer and `replay`.

From a log's text, both sides also parse the log, which has each call and its result.
"""

from __future__ import annotations

import json
import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from time import process_time

from benchmarks.speed.row import Row
from pytest_procedural import Contracts, check, load_contracts, load_traces

CALLS, ACCOUNTS, ROUNDS = 100, 10, 51
Calls = list[tuple[str, str]]  #: The tool and the account.
Timed = tuple[float, list[int]]  #: Processor seconds, and the positions of the refused calls.

_PACK = """
version: 1
pack: bank
contracts:
  verify-first:
    says: Pay only after verifying that account.
    when: {call: pay}
    per: args.account
    preceded_by: {result: verify}
"""
_SCHEMA = """
namespace Bank {
  entity Agent;
  entity Ledger;
  action "verify", "pay" appliesTo {
    principal: [Agent], resource: [Ledger], context: {input: {account: String}}
  };
}
"""
# Each of Dogwood's look-backs has a window. This one covers the whole log.
_POLICY = """
permit (principal, action == Bank::Action::"verify", resource);
permit (principal, action == Bank::Action::"pay", resource) when temporal {
  formerly within 1h Bank::Action::"verify"::%s{ input.account: context.input.account }
};
"""
_AGENT, _LEDGER = 'Bank::Agent::"a"', 'Bank::Ledger::"l"'


def look_back(scratch: Path) -> Iterator[Row]:
    draw = random.Random(0)
    calls = [(draw.choice(("verify", "pay")), f"A{draw.randrange(ACCOUNTS)}") for _ in range(CALLS)]
    (pack := scratch / "bank.yaml").write_text(_PACK)
    (log := scratch / "bank.json").write_text(_chat_log(calls))
    contracts = load_contracts(pack)
    loaded, authorizer, requests, from_text, with_results = _in_turn(
        partial(_check, load_traces(log), contracts),
        partial(_authorize, calls),
        partial(_replay, calls, ["request"]),
        partial(_check, log, contracts),
        partial(_replay, calls, ["request", "response"]),
    )
    name = f"One look-back rule on {CALLS} calls, against Dogwood's interpreter"
    for label, ours, theirs, target in (
        (name, loaded, min(authorizer, requests), "2"),
        ("That look-back rule from the log's text, against Dogwood", from_text, with_results, ""),
    ):
        a, b = (f"{seconds / CALLS * 1e6:,.0f} µs a call" for seconds in (ours, theirs))
        yield Row(label, a, b, f"{theirs / ours:.1f} times as fast", target)


def _in_turn(*sides: Callable[[], Timed]) -> list[float]:
    """Each side's median time. The first round compiles our rule, and is left out."""
    rounds = [[side() for side in sides] for _ in range(ROUNDS + 1)]
    verdicts = [refused for _, refused in rounds[0]]
    if not verdicts[0] or any(refused != verdicts[0] for refused in verdicts):
        raise SystemExit(f"each side must refuse the same calls, and some: {verdicts}")
    return [median(seconds for seconds, _ in side) for side in zip(*rounds[1:], strict=True)]


def _chat_log(calls: Calls) -> str:
    messages = []
    for at, (tool, account) in enumerate(calls):
        function = {"name": tool, "arguments": json.dumps({"account": account})}
        call = {"id": str(at), "type": "function", "function": function}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": str(at), "content": "ok"})
    return json.dumps({"messages": messages})


def _check(traces: object, contracts: Contracts) -> Timed:
    start = process_time()
    report = check(traces, contracts)
    return process_time() - start, [fire.message // 2 for fire in report.runs[0].fires]


def _authorize(calls: Calls) -> Timed:
    from dogwood.native import NativeAuthorizer

    authorize = NativeAuthorizer(_POLICY % "request", _SCHEMA).authorize_request
    start = process_time()
    verdicts = [
        authorize(f"Bank::Action::{tool}", _AGENT, _LEDGER, {"account": account})
        for tool, account in calls
    ]
    return process_time() - start, [at for at, said in enumerate(verdicts) if said == "Deny"]


def _replay(calls: Calls, kinds: list[str]) -> Timed:
    """`replay` compiles the policy each time, so its time on an empty log is taken off."""
    from dogwood.native import replay

    policy, log = _POLICY % kinds[-1], ""
    for at, (tool, account) in enumerate(calls):
        given = f'input: {{ account: "{account}" }}'
        scope = f"scope(principal: {_AGENT}, resource: {_LEDGER}) request_context({given})"
        fields = f'{given}, callerPrincipal: {_AGENT}, callerResource: {_LEDGER}, requestId: "{at}"'
        log += "".join(f'@{at} {scope} Bank::Action::"{tool}"::{k}({fields})\n' for k in kinds)
    start = process_time()
    replay(policy, _SCHEMA, "")
    compiled = process_time()
    verdicts = replay(policy, _SCHEMA, log).splitlines()
    seconds = (process_time() - compiled) - (compiled - start)
    return seconds, [at for at, line in enumerate(verdicts) if line.endswith("false")]
