"""The parts of a Bash line, as the parser gives them."""

from __future__ import annotations

from msgspec import Struct


class Characters(Struct):
    text: str
    is_quoted: bool


class Expansion(Struct):
    """`$name`, `${name...}` or arithmetic, whose name is empty."""

    source: str
    is_quoted: bool
    name: str
    rest: Word | None = None  #: What follows the name, such as `:-default`.


class Substitution(Struct):
    """`$(...)`, backticks, or `<(...)`, which gives a file in place of the output."""

    source: str
    is_quoted: bool
    block: Block
    gives_file: bool = False


WordPart = Characters | Expansion | Substitution


class Word(Struct):
    source: str
    parts: list[WordPart]


class Assignment(Struct):
    name: str
    values: list[Word]  #: One, unless it is an array.
    is_plain: bool  #: It is neither an array nor `+=`.


class Redirect(Struct):
    sign: str
    target: Word  #: For a here-document, its text.


class SimpleCommand(Struct):
    words: list[Word | Assignment]


class CommandGroup(Struct):
    block: Block
    is_subshell: bool


class Conditional(Struct):
    """`if`, `case`, `while` and `[[`: words to expand, and blocks that may or may not run."""

    words: list[Word]
    arms: list[tuple[Block, Block]]  #: Each has a condition, which may be empty, and a body.


class ForLoop(Struct):
    name: str
    values: list[Word]
    block: Block


class FunctionDefinition(Struct):
    name: str
    body: Stage


class BadSyntax(Struct):
    """Stands for the rest of a line, from the statement on that Bash would refuse."""


Body = SimpleCommand | CommandGroup | Conditional | ForLoop | FunctionDefinition | BadSyntax


class Stage(Struct):
    """One part of a pipeline."""

    body: Body
    redirects: list[Redirect]


class Pipeline(Struct):
    operator: str  #: What joins it to the pipeline before it: `&&`, `||` or nothing.
    is_negated: bool
    stages: list[Stage]


class Statement(Struct):
    pipelines: list[Pipeline]
    in_background: bool = False


Block = list[Statement]
