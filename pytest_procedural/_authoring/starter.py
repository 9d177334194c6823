"""The text of a first pack: the tools, their facts, contracts to accept and rules to write."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pytest_procedural._authoring.catalog import Definitions, KnownTool, ToolCatalog
from pytest_procedural._authoring.coverage import rules_of
from pytest_procedural._authoring.draft_facts import conventions, facts
from pytest_procedural._authoring.open_rules import DraftPolicy, open_entries
from pytest_procedural._authoring.proposals import Proposal, guess_effect, proposals
from pytest_procedural._authoring.shapes import infer_schema
from pytest_procedural._authoring.yaml_output import flow, line
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import write_text
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import clip, plural
from pytest_procedural._engine.expressions.event import Header
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.passages.outline import label_key, outline_of
from pytest_procedural._engine.language.passages.stems import stems_of
from pytest_procedural._engine.language.patterns import DECLARED_GROUPS
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.loader import Loader
from pytest_procedural._engine.packs.planning import make_plan
from pytest_procedural._traces.model import Run
from pytest_procedural._traces.tool_names import tool_key

SCHEMA_FILE = "procedural.schema.json"
_MAX_TOOLS = 300
_MAX_SCHEMA = 4000  # So many characters for each tool keep a pack well within its limits.
_MAX_SHOWN = 3
_FEWEST_RULES = 2  # A prompt with fewer only gives the agent its role.
_NAME = LazyRegex(r"[\w@.:/ -]{1,100}")


class Starter(NamedTuple):
    text: str
    tools: int
    proposals: int
    open_rules: int


class _Support(NamedTuple):
    kept: list[str]  #: The traces in which a proposed contract held.
    broken: list[str]  #: The traces in which it fired, each with the reason.


def starter(
    name: str,
    runs: Sequence[Run],
    definitions: Definitions | None,
    policy: DraftPolicy | None,
    policy_file: str,
) -> Starter:
    """`policy_file` is where the policy will be, as a path from the pack."""
    traces = [trace for run in runs for trace in run.traces]
    found = ToolCatalog(packs=[], definitions=definitions, traces=traces).tools
    # Where the tools are defined, a call to any other is the agent's invention.
    defined = {key: tool for key, tool in found.items() if tool.definitions or _is_users_tool(tool)}
    real = defined if any(tool.definitions for tool in found.values()) else found
    usable = {
        key: tool
        for key, tool in real.items()
        if _NAME.fullmatch(tool.name) and tool_key(tool.name) == key and key not in DECLARED_GROUPS
    }
    most_used = sorted(usable, key=lambda key: (-len(usable[key].uses), key))[:_MAX_TOOLS]
    if not (tools := {key: usable[key] for key in sorted(most_used)}):
        raise InputError("traces", "they call no tool. Give the definitions with --tools.")

    head = [
        f"# yaml-language-server: $schema={SCHEMA_FILE}",
        "# Each contract here is a guess. To accept one, delete its `enabled: false`.",
        "version: 1",
        f"pack: {flow(name)}",
    ]
    domain, *others = {trace.domain for trace in traces} or {None}
    if domain and not others and _NAME.fullmatch(domain) and domain.strip():
        head.append(f"fits: {{domains: {flow(domain.strip())}}}")
    left_out = [clip(found[key].name, 40) for key in sorted(found.keys() - tools.keys())]
    agents = {key: tool for key, tool in tools.items() if not _is_users_tool(tool)}
    if about_results := [*conventions([*agents.values()])]:
        narrowed = ToolCatalog([_load([*head, *about_results])], definitions, traces).tools
        tools = {key: narrowed[key] for key in tools}
    tail = [*about_results, "", "# Each `effect` is guessed from the tool's name.", "tools:"]
    tail += [row for tool in tools.values() for row in _tool(tool)]
    if left_out:
        tail.append(f"  # Left out, as undefined or oddly named: {clip(', '.join(left_out), 300)}")
    if drafted := [*facts(tools[key] for key in agents)]:
        tail += [
            "",
            "# What the look-ups show. Delete those that no contract reads.",
            "facts:",
            *drafted,
        ]

    guesses = _named([*_like_rules(proposals(agents, traces), policy), *_general(agents)])
    support = _measure(_load([*head, *_body(guesses, {}), *tail]), runs)
    kept = [
        guess
        for guess in guesses
        if not runs or len(support[guess.name].kept) >= max(3 * len(support[guess.name].broken), 2)
    ]
    lines = [*head, *tail, *_body(kept, support if runs else {})]
    entries = []
    if policy:
        varies = ["policy_varies: true  # The traces' prompts differ in their rules."]
        lines[len(head) : len(head)] = [f"policies: {flow(policy_file)}", *varies * policy.varies]
        entries = open_entries(policy, {label_key(t.name): t.name for t in agents.values()})
    if entries:
        lines += ["", "# Make each open rule a contract, or list it under `undecidable`."]
        lines += [] if kept else ["# contracts:"]
        lines += [row for entry in entries for row in ("", *(f"  # {text}" for text in entry))]
    return Starter("\n".join(lines) + "\n", len(tools), len(kept), open_rules=len(entries))


def _like_rules(guesses: Iterable[Proposal], policy: DraftPolicy | None) -> list[Proposal]:
    """Where there is a policy, a habit that none of its rules speaks of is only a habit."""
    outline = outline_of(policy.text if policy else "")
    rules = [
        {*stems_of(" ".join([*outline.labels_of(rule.sentences[0]), rule.text]))}
        for rule in rules_of(outline)
    ]
    return [g for g in guesses if len(rules) < _FEWEST_RULES or g.is_backed_by(rules)]


def _is_users_tool(tool: KnownTool) -> bool:
    return any(use.by == "user" for use in tool.uses) and not any(tool.definitions)


def _general(tools: Mapping[str, KnownTool]) -> Iterator[Proposal]:
    if any(tool.definitions for tool in tools.values()):
        when = {"when": {"call": "*"}}
        yield Proposal(
            "known tools only",
            {"says": "Call only the tools that were provided.", **when, "require": "known_tool"}
            | {"category": "forbidden_edges", "explain": "The agent has no tool called {tool}."},
        )
        yield Proposal(
            "arguments fit schema",
            {"says": "A call's arguments fit the tool's schema.", **when}
            | {"require": "len(schema_problems) == 0 or not known_tool"}
            | {"explain": "The arguments do not fit: {schema_problems}"},
        )


def _named(guesses: Sequence[Proposal]) -> list[Proposal]:
    named: dict[str, Proposal] = {}
    for guess in guesses:
        name = stem = "-".join(re.findall(r"[a-z0-9]+", guess.name.lower()))
        number = sum(other.startswith(stem) for other in named)
        while name in named:
            number += 1
            name = f"{stem}-{number}"
        named[name] = replace(guess, name=name)
    return [*named.values()]


def _tool(tool: KnownTool) -> Iterator[str]:
    yield f"  {flow(tool.name)}:"
    yield f"    effect: {guess_effect(tool.name)}"
    if _is_users_tool(tool):
        yield "    by: user"
    schema = next(filter(None, tool.definitions), None)
    if schema is None and (sent := tool.sent()):
        schema = infer_schema(sent, examples=False)
    if schema is not None and len(text := flow(_without_descriptions(schema))) <= _MAX_SCHEMA:
        try:
            _load(["version: 1", "pack: trial", "tools:", "  t:", f"    parameters: {text}"])
            yield f"    parameters: {text}"
        except InputError as error:
            yield f"    # Its parameters are left out: {clip(error.cause, 120)}"
    fields = sorted({name for variant in tool.result for name in variant.fields})
    if fields and guess_effect(tool.name) == "write":  # A look-up's are beside its fact.
        yield f"    # Its results have: {clip(', '.join(fields), 300)}"


def _without_descriptions(schema: Any) -> Any:
    if isinstance(schema, list):
        return [*map(_without_descriptions, schema)]
    if not isinstance(schema, dict):
        return schema
    return {
        key: value if key in ("const", "enum", "default") else _without_descriptions(value)
        for key, value in schema.items()
        if key not in ("description", "title") or not isinstance(value, str)
    }


def _body(guesses: Sequence[Proposal], support: Mapping[str, _Support]) -> Iterator[str]:
    if guesses:
        yield from ("", "contracts:")
    for position, guess in enumerate(guesses):
        if position:
            yield ""
        if guess.name in support:
            kept, broken = support[guess.name]
            total = plural(len(kept) + len(broken), "trace")
            yield f"  # Holds in {len(kept)} of the {total} that put it to the test."
            yield from (f"  # Counterexample: {where}" for where in broken[:_MAX_SHOWN])
            if len(broken) > _MAX_SHOWN:
                yield f"  # And {len(broken) - _MAX_SHOWN} more."
        else:
            yield "  # Guessed from the definitions alone: no trace supports it."
        yield f"  {flow(guess.name)}:"
        yield "    enabled: false"
        yield from (f"    {key}: {line(value)}" for key, value in guess.contract.items())


def _load(lines: Sequence[str]) -> Pack:
    with TemporaryDirectory() as folder:
        write_text(path := Path(folder, "starter.yaml"), "\n".join(lines))
        return Loader().file(path)


def _measure(pack: Pack, runs: Sequence[Run]) -> dict[str, _Support]:
    """The monitor itself measures, so a comment says what accepting the contract will show."""
    support = {contract: _Support(kept=[], broken=[]) for contract in pack.contracts}
    for run in runs:
        for trace in run.traces:
            header = Header(trace.policy, trace.solo, trace.domain, trace.voice)
            plan = make_plan([pack], pack.contracts, header, tools=trace.tools, gaps=trace.gaps)
            outcome = replay(plan, trace)
            where = clip(f"{run.name} {trace.task}/{trace.trial}", 120)
            firsts = {breach.contract: breach for breach in reversed(outcome.breaches)}
            for contract, (kept, broken) in support.items():
                if breach := firsts.get(contract):
                    why = clip(breach.detail, 120)
                    broken.append(f"{where}, message {breach.event.message}. {why}")
                elif outcome.verdict(contract) == "passed":
                    kept.append(where)
    return {contract.id.partition(".")[2]: found for contract, found in support.items()}
