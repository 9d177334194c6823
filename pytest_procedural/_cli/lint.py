"""`procedural lint`: what is wrong with packs that load."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_procedural._authoring.catalog import load_definitions
from pytest_procedural._authoring.coverage import accounts, policy_files, tally
from pytest_procedural._authoring.lint import lint
from pytest_procedural._authoring.pages import MARK, page
from pytest_procedural._authoring.policy import policy_report
from pytest_procedural._authoring.proof import summary
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import named_path, read_text, write_text
from pytest_procedural._base.text import plural, printable
from pytest_procedural._cli import options
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.packs.discovery import is_pack, pack_files, yaml_files
from pytest_procedural._engine.packs.loader import BUILTIN_FOLDER
from pytest_procedural._engine.packs.selection import select
from pytest_procedural._traces.readers.runs import load_traces


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "packs",
        nargs="*",
        metavar="PACK",
        help="a built-in pack, a file or a folder (default: ./contracts, else the built-in packs)",
    )
    options.add(parser, "contracts")
    parser.add_argument("--tools", type=Path, metavar="FILE", help=options.TOOLS_HELP)
    parser.add_argument(
        "--traces",
        action="append",
        default=[],
        metavar="PATH",
        help="real traces, to check the packs against and to break; repeatable",
    )
    parser.add_argument(
        "--policy", metavar="FILE", help="a policy text, to hold against what the packs rest on"
    )
    parser.add_argument("--docs", metavar="DIR", help="also write a Markdown page for each pack")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="say what makes each contract fire"
    )


def run(arguments: Namespace) -> int:
    project = options.project(arguments)
    # Lint's default is narrower than a check's: the project's own packs, if it has any.
    default = Path("contracts") if pack_files(Path("contracts")) else BUILTIN_FOLDER
    given = [*arguments.packs, *(arguments.contracts or ())] or ["default"]
    names = [default if name == "default" else name for name in given]
    selection = select(names, functions=project.functions, opt_in=True)
    packs = selection.roots
    definitions = load_definitions(arguments.tools) if arguments.tools else None
    # Lint reports on no run, so two may have one name.
    runs = [run for path in arguments.traces for run in load_traces(path, readers=project.readers)]
    diagnostics, proofs = lint(selection, definitions, runs)
    for name in given:
        for path in yaml_files(Path("contracts" if name == "default" else name)):
            if not is_pack(path):
                print(printable(f"{path}: passed over, as it is not a pack."))
    for diagnostic in diagnostics:
        print(diagnostic)
    for proof in proofs:
        if arguments.verbose or proof.by == "example":
            print(printable(str(proof)))
    if proofs:
        print(summary(proofs))
    for pack in packs:
        for path, outline in policy_files(pack):
            print(printable(f"In {path.name}, {tally(accounts(outline, [pack]))}."))
    if arguments.policy is not None:
        policy = read_text(named_path(arguments.policy, "--policy"))
        for line in policy_report(arguments.policy, policy, packs):
            print(printable(line))
    if arguments.docs is not None:
        _write_pages(packs, named_path(arguments.docs, "--docs"))
    errors = sum(diagnostic.is_error for diagnostic in diagnostics)
    contracts = sum(len(pack.contracts) for pack in packs)
    print(
        f"{plural(contracts, 'contract')} in {plural(len(packs), 'pack')}: "
        f"{plural(errors, 'error')}, {plural(len(diagnostics) - errors, 'warning')}."
    )
    return 1 if errors or (arguments.strict and diagnostics) else 0


def _write_pages(packs: list[Pack], folder: Path) -> None:
    pages = {folder / f"{pack.name}.md": page(pack) for pack in packs}
    for path in pages:
        if path.is_file() and not read_text(path).startswith(MARK):
            cause = "this page was not written by lint. Move it, or choose a folder."
            raise InputError(path, cause)
    for path, text in pages.items():
        write_text(path, text)
        print(printable(f"Wrote {path}"))
