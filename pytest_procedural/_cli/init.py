"""`procedural init`: a starter pack from a policy, and traces or tool definitions."""

import os
import re
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from pytest_procedural._authoring.catalog import Definitions, load_definitions
from pytest_procedural._authoring.open_rules import DraftPolicy, policy_in
from pytest_procedural._authoring.schema import TITLE, pack_schema
from pytest_procedural._authoring.starter import SCHEMA_FILE, starter
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import named_path, output_file, read_text, write_text
from pytest_procedural._base.text import plural, printable
from pytest_procedural._cli import options
from pytest_procedural._engine.packs.discovery import SUFFIXES
from pytest_procedural._engine.packs.loader import builtin_names
from pytest_procedural._traces.model import Run
from pytest_procedural._traces.readers.runs import load_traces

SKILL = Path(__file__).parents[1] / "_authoring" / "procedural-contracts" / "SKILL.md"
_POLICY_SUFFIX = ".policy.md"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "traces",
        nargs="*",
        type=Path,
        metavar="TRACES",
        help="traces, or a file of tool definitions",
    )
    parser.add_argument("--tools", type=Path, metavar="FILE", help=options.TOOLS_HELP)
    parser.add_argument(
        "--name", help="the pack's name (default: the domain, else the path's name)"
    )
    parser.add_argument(
        "--output", metavar="FILE", help="where to write (default: contracts/NAME.yaml)"
    )
    parser.add_argument(
        "--policy", metavar="FILE", help="the agent's policy (default: the traces' prompts)"
    )
    parser.add_argument(
        "--skill",
        action="store_true",
        help="write the skill that teaches a coding assistant to write packs",
    )
    parser.add_argument(
        "--skills-folder",
        default=".agents/skills",
        metavar="DIR",
        help="where (default: %(default)s)",
    )
    parser.add_argument("--force", action="store_true", help="replace the files if they exist")
    options.add(parser)


def run(arguments: Namespace) -> int:
    has_source = arguments.traces or arguments.tools
    if not has_source and (arguments.policy is not None or not arguments.skill):
        raise InputError("init", "give it traces, or tool definitions with --tools.")
    skill = None
    if arguments.skill:
        skill = (
            named_path(arguments.skills_folder, "--skills-folder") / SKILL.parent.name / SKILL.name
        )
        if skill.exists() and not arguments.force and read_text(skill) != read_text(SKILL):
            raise InputError(skill, "it exists, with another text. Replace it with --force.")
    if has_source:
        _draft(arguments)
    if skill:
        write_text(skill, read_text(SKILL))
        print(printable(f"Wrote {skill}. Ask your coding assistant to write the pack."))
    return 0


def _draft(arguments: Namespace) -> None:
    runs, definitions = _read(arguments)
    name = arguments.name or _name(runs, (arguments.traces or [arguments.tools])[0])
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", name):
        raise InputError("--name", "a pack's name is made of letters, digits, `-` and `_`.")
    given = f"contracts/{name}.yaml" if arguments.output is None else arguments.output
    path = output_file(given, "--output")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError("--output", f"`{path}` must end in .yaml, or it will not be found.")
    schema = path.with_name(SCHEMA_FILE)
    policy, policy_path = _policy(arguments, runs, beside=path)
    is_new_policy = policy and policy_path == path.with_suffix(_POLICY_SUFFIX)
    if not arguments.force:
        if (
            policy
            and is_new_policy
            and policy_path.exists()
            and read_text(policy_path) != policy.text
        ):
            raise _exists(policy_path)
        if path.exists():
            raise _exists(path)
        if schema.exists() and TITLE not in read_text(schema):
            raise _exists(schema)

    from_pack = Path(os.path.relpath(policy_path.resolve(), path.parent.resolve())).as_posix()
    pack = starter(name, runs, definitions, policy, from_pack)
    if policy and is_new_policy:
        write_text(policy_path, policy.text)
        print(printable(f"Wrote the policy to {policy_path}."))
    write_text(schema, pack_schema())
    write_text(path, pack.text)
    counts = f"{plural(pack.tools, 'tool')} and {plural(pack.proposals, 'proposed contract')}"
    print(printable(f"Wrote {path}, with {counts}."))
    if pack.open_rules:
        print(f"It has {plural(pack.open_rules, 'open rule')} of the policy to make contracts of.")
    traces = [f"--traces={given}" for given in (arguments.traces if runs else ["TRACES"])]
    print("Delete `enabled: false` from the proposals that your policy demands, then run:")
    print(printable(f"  {shlex.join(['procedural', 'lint', str(path), *traces])}"))
    print(printable(f"  {shlex.join(['pytest', *traces, f'--contracts={path}'])}"))


def _policy(arguments: Namespace, runs: list[Run], beside: Path) -> tuple[DraftPolicy | None, Path]:
    """The policy, and the file in which the pack will find it."""
    prompts = policy_in([trace for run in runs for trace in run.traces])
    copy = beside.with_suffix(_POLICY_SUFFIX)
    if arguments.policy is None:
        return prompts, copy
    given = named_path(arguments.policy, "--policy")
    if not (text := read_text(given)).strip():
        raise InputError(given, "the policy is empty.")
    policy = DraftPolicy(text, varies=bool(prompts and prompts.varies))
    return policy, given if given.suffix in (".md", ".txt") else copy


def _exists(path: Path) -> InputError:
    return InputError(path, "it exists. Choose another --output, or replace it with --force.")


def _read(arguments: Namespace) -> tuple[list[Run], Definitions | None]:
    definitions = load_definitions(arguments.tools) if arguments.tools else None
    readers = options.project(arguments).readers
    try:
        return load_traces(*arguments.traces, readers=readers), definitions
    except InputError as no_traces:
        if definitions or len(arguments.traces) > 1:
            raise
        try:
            definitions = load_definitions(arguments.traces[0])
        except InputError:
            raise no_traces from None
        # Any JSON object can pass for a table of tools, so ask for at least one real schema.
        if not any(map(_is_schema, definitions.values())):
            raise
        return [], definitions


def _is_schema(value: dict[str, Any]) -> bool:
    return "properties" in value or value.get("type") == "object"


def _name(runs: list[Run], source: Path) -> str:
    domain, *others = {trace.domain for run in runs for trace in run.traces} or {None}
    words = domain if domain and not others else source.resolve().name.partition(".")[0]
    name = "-".join(re.findall(r"[a-z0-9]+", words.lower()))[:60] or "agent"
    # Under a built-in pack's name, the new contracts could replace that pack's.
    return f"my-{name}" if name in builtin_names() else name
