"""What import-linter cannot hold: names, and the places where two walks must agree."""

import ast
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import get_args

import pytest_procedural
from pytest_procedural._authoring.inference import Inference
from pytest_procedural._engine.expressions.node import Operation

PACKAGE = Path(pytest_procedural.__file__).parent


def type_names(module):
    """The classes of a module, and its aliases, which are capitalised as classes are."""
    for statement in ast.parse(module.read_text("utf-8")).body:
        match statement:
            case ast.ClassDef(name=name):
                yield name.lstrip("_")
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                if name.lstrip("_")[:1].isupper() and not name.isupper():
                    yield name.lstrip("_")


def test_no_two_types_share_a_name():
    homes = defaultdict(set)
    for module in PACKAGE.rglob("*.py"):
        for name in type_names(module):
            homes[name].add(module.relative_to(PACKAGE).as_posix())
    assert "Monitor" in homes
    del homes["GuardMiddleware"]  # It has one meaning, in each framework that has middleware.
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}


def test_lint_walks_every_node_that_the_compiler_accepts():
    walked = {name.removeprefix("_on_") for name in vars(Inference) if name.startswith("_on_")}
    assert "function" in walked
    assert walked == {*get_args(Operation)}


def test_a_guard_loads_neither_pytest_nor_the_audit():
    code = "import sys, pytest_procedural as p; p.Guard('retail'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pytest_procedural._engine.monitor" in loaded
    assert not {"pytest", "pytest_procedural._audit"} & {*loaded}
