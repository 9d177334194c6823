"""Bash's grammar, from tree-sitter, which is loaded only when a line is read."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_OPERATORS = ("&&", "||", "|", "|&", "!")
_CHAINS = ("list", "pipeline", "negated_command", "redirected_statement")


@cache
def _bash() -> Language:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def parse(line: str) -> Node:
    from tree_sitter import Parser

    # A parser is cheap, and cannot be shared between threads.
    return Parser(_bash()).parse(line.encode("utf-8", "replace")).root_node


def text_of(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


class Stage(NamedTuple):
    """One part of a pipeline."""

    body: Node | None
    redirects: list[Node]


class Pipeline(NamedTuple):
    operator: str  #: What joins it to the pipeline before it: `&&`, `||` or nothing.
    negations: list[str]
    stages: list[Stage]


def pipelines(statement: Node) -> list[Pipeline]:
    """A statement as the shell groups it.

    The tree gives a redirection to all of `a && b > f`, and so may put a list inside a pipeline.
    It also hangs what follows `<<EOF` on that line under the here-document.
    """
    found = [Pipeline("", [], [])]
    for token in _tokens(statement):
        stages = found[-1].stages
        if token.type in ("&&", "||"):
            found.append(Pipeline(token.type, [], []))
        elif token.type == "!":
            found[-1].negations.append(token.type)
        elif token.type.endswith("_redirect"):
            if not stages:
                stages.append(Stage(None, []))
            stages[-1].redirects.append(token)
        elif token.type not in _OPERATORS:
            stages.append(Stage(token, []))
    return found


def _tokens(statement: Node) -> Iterator[Node]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type in _CHAINS:
            pending += reversed(node.children)
            continue
        if node.type != "comment" and (node.is_named or node.type in _OPERATORS):
            yield node
        if node.type == "heredoc_redirect":
            pending += [
                child
                for n, child in reversed([*enumerate(node.children)])
                if node.field_name_for_child(n) in ("redirect", "operator", "right")
                or child.type == "pipeline"
            ]
