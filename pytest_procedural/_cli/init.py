"""`procedural init`: a starter pack from traces or tool definitions."""

import re
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from pytest_procedural._authoring.catalog import Definitions, load_definitions
from pytest_procedural._authoring.schema import TITLE, pack_schema
from pytest_procedural._authoring.starter import SCHEMA_FILE, starter
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import output_file, read_text, write_text
from pytest_procedural._base.text import plural, printable
from pytest_procedural._cli import options
from pytest_procedural._engine.packs.discovery import SUFFIXES
from pytest_procedural._engine.packs.loader import builtin_names
from pytest_procedural._traces.model import Run
from pytest_procedural._traces.readers.runs import load_traces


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
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    options.add(parser)


def run(arguments: Namespace) -> int:
    if not arguments.traces and not arguments.tools:
        raise InputError("init", "give it traces, or tool definitions with --tools.")
    runs, definitions = _read(arguments)
    name = arguments.name or _name(runs, (arguments.traces or [arguments.tools])[0])
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", name):
        raise InputError("--name", "a pack's name is made of letters, digits, `-` and `_`.")
    given = f"contracts/{name}.yaml" if arguments.output is None else arguments.output
    path = output_file(given, "--output")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError("--output", f"`{path}` must end in .yaml, or it will not be found.")
    schema = path.with_name(SCHEMA_FILE)
    if not arguments.force:
        if path.exists():
            raise _exists(path)
        if schema.exists() and TITLE not in read_text(schema):
            raise _exists(schema)

    pack = starter(name, runs, definitions)
    write_text(schema, pack_schema())
    write_text(path, pack.text)
    counts = f"{plural(pack.tools, 'tool')} and {plural(pack.proposals, 'proposed contract')}"
    traces = arguments.traces if runs else ["TRACES"]
    command = ["pytest", *(f"--traces={given}" for given in traces), f"--contracts={path}"]
    print(printable(f"Wrote {path}, with {counts}."))
    print("Delete `enabled: false` from those that your policy demands, then run:")
    print(printable(f"  {shlex.join(command)}"))
    return 0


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
