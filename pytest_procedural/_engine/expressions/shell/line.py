"""Follows a shell line from left to right, and lists the commands that it may run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_procedural._engine.expressions.shell.effects import (
    FileAccess,
    file_accesses,
    resolve_path,
    working_folder,
)
from pytest_procedural._engine.expressions.shell.expansion import Expander
from pytest_procedural._engine.expressions.shell.grammar import Stage, parse, pipelines, text_of
from pytest_procedural._engine.expressions.shell.launchers import launches
from pytest_procedural._engine.expressions.shell.words import ShellWord, family, parse_options
from pytest_procedural._engine.expressions.values import Opaque

if TYPE_CHECKING:
    from tree_sitter import Node

#: A command as expressions see it. docs/shell.md lists its fields.
Command = dict[str, Any]
#: The positions of the commands that are sure to have succeeded.
_Succeeded = frozenset[int]

MAX_COMMANDS = 1000
_MAX_ITERATIONS = (
    20  # A `for` loop over more words than this is followed once, for an unknown word.
)
_NONE: _Succeeded = frozenset()
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_DEVICES = re.compile(r"/dev/(null|zero|u?random|tty|std(in|out|err)|fd/\d+)")
_BLOCKS = ("program", "compound_statement", "do_group", "else_clause", "ERROR")
_BRANCHES = ("while_statement", "c_style_for_statement", "case_statement", "function_definition")
_STATEMENTS = ("command", "list", "pipeline", "subshell", "do_group", "variable_assignment")


class _TooLong(Exception):
    pass


class _Shell(Struct):
    """What one shell knows at some point of the line."""

    cwd: ShellWord
    variables: dict[str, ShellWord]
    exported: dict[str, ShellWord] = {}
    after: _Succeeded = _NONE  #: This point is reached only if these commands succeeded.
    stdin: ShellWord | None = None
    errexit: bool = False
    pipefail: bool = False
    in_container: bool = False  #: Its paths are not those of the agent's machine.

    def child(self) -> _Shell:
        return replace(self, variables={**self.variables})


@lru_cache(maxsize=4096)
def commands_in(line: str | tuple[str, ...], cwd: str) -> list[Command]:
    """The commands of a line, or of one command's words, in the order in which they start."""
    walk, shell = _LineWalker(), _Shell(cwd, variables={"HOME": "~"})
    try:
        is_line = isinstance(line, str)
        succeeded = walk.line(str(line), shell) if is_line else walk.run([*line], shell, {}, [])
    except (_TooLong, RecursionError):
        succeeded = _NONE
        walk.add([Opaque("the rest of a very long line")], shell, {}, [])
    written: set[str] = set()
    for command in walk.commands:
        command["checked"] = command["position"] in succeeded
        for file in command["files"]:
            if type(file["path"]) is not str:
                continue
            is_copy = file["action"] == "change" and family(command["program"]) == "cp"
            if file["action"] == "write" or is_copy:
                written.add(file["path"])
            elif file["action"] == "edit" and file["path"] in written:
                file["action"] = "write"  # All of its text comes from this line.
    return walk.commands


class _LineWalker:
    """Each method gives the commands that must have succeeded if its part of the line did."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self._steps = 0

    def line(self, line: ShellWord, shell: _Shell) -> _Succeeded:
        if isinstance(line, Opaque):
            return self.run([line], shell, {}, [])
        root = parse(line)
        succeeded = self._block(root.children, shell)
        if root.has_error:
            self.add([Opaque("a line that is not valid Bash")], shell, {}, [])
        return succeeded

    def _block(self, nodes: Sequence[Node], shell: _Shell) -> _Succeeded:
        before, last = shell.after, _NONE
        for node in nodes:
            if node.type == "&":
                last = _NONE
            elif node.is_named and node.type != "comment":
                last = self._statement(node, shell)
        return last | (shell.after - before)

    def _statement(self, node: Node, shell: _Shell) -> _Succeeded:
        if (steps := self._steps + 1) > 10 * MAX_COMMANDS:
            raise _TooLong
        self._steps, before, succeeded = steps, shell.after, _NONE
        chain = pipelines(node)
        must_succeed = shell.errexit and len(chain) == 1  # A failure of it ends the shell.
        for operator, negations, stages in chain:
            shell.after = before | succeeded if operator == "&&" else before
            start = len(self.commands)
            own = self._pipeline(stages, shell)
            if operator != "||":
                succeeded |= _NONE if negations else own
            elif not (must_succeed := self._ends_with_exit(start)):
                succeeded = _NONE
        shell.after = before | succeeded if must_succeed else before
        return succeeded

    def _ends_with_exit(self, start: int) -> bool:
        """Whether the commands from `start` on end with `exit`, as those after `||` often do."""
        return any(family(command["program"]) == "exit" for command in self.commands[start:][-1:])

    def _pipeline(self, stages: list[Stage], shell: _Shell) -> _Succeeded:
        succeeded = _NONE
        for position, stage in enumerate(stages):
            own = shell if len(stages) == 1 else shell.child()
            if position:
                own.stdin = Opaque("what a pipe carries")
            last = self._stage(stage, own)
            succeeded = succeeded | last if shell.pipefail else last
        return succeeded

    def _stage(self, stage: Stage, shell: _Shell) -> _Succeeded:
        body, redirects = stage
        is_simple = body is None or body.type == "command"
        words: list[ShellWord] = []
        env: dict[str, ShellWord] = {}
        files: list[FileAccess] = []
        outer_stdin, expander = shell.stdin, self._expander(shell)
        for part in (*(body.children if body and is_simple else ()), *redirects):
            if part.type == "variable_assignment":
                env |= _assigned(part, expander)
            elif part.type.endswith("_redirect"):
                words += _redirect(part, expander, shell, files)
            elif part.type == "subshell":  # As in `time (make test)`.
                self._compound(part, shell)
            elif part.type != "comment":
                words += expander.words(part.children[0] if part.type == "command_name" else part)
        if body is None or is_simple:
            succeeded = self.run(words or [":"], shell, env, files)
        else:
            if files:
                self.add([":"], shell, {}, files)
            succeeded = self._compound(body, shell)
        shell.stdin = outer_stdin
        return succeeded

    def _expander(self, shell: _Shell) -> Expander:
        return Expander({**shell.variables, "PWD": shell.cwd}, partial(self._substitute, shell))

    def _substitute(self, shell: _Shell, node: Node) -> str | None:
        """The output of `pwd`, and of `cat` with a here-document, is known beforehand."""
        start = len(self.commands)
        self._block(node.children, shell.child())
        if len(self.commands) != start + 1 or len((command := self.commands[-1])["words"]) != 1:
            return None
        output = {"pwd": shell.cwd, "cat": command["input"]}.get(family(command["program"]))
        return output if isinstance(output, str) else None

    def _compound(self, node: Node, shell: _Shell) -> _Succeeded:
        kind = node.type
        if kind in _BLOCKS:
            return self._block(node.children, shell)
        if kind == "subshell":
            return self._block(node.children, shell.child())
        if kind == "variable_assignment":
            shell.variables |= _assigned(node, self._expander(shell))
        elif kind in ("declaration_command", "variable_assignments"):
            self._declare(node, shell)
        elif kind in ("if_statement", "elif_clause"):
            self._conditional(node, shell)
        elif kind == "for_statement":
            self._loop(node, shell)
        elif kind in _BRANCHES or kind == "case_item":
            for child in node.named_children:
                if child.type in _STATEMENTS or child.type.endswith(("_statement", "_command")):
                    self._branch([child], shell)
                else:
                    self._compound(child, shell)
        else:
            self._expander(shell).word(node)  # A test or a word may hold a substitution.
        return _NONE

    def _declare(self, node: Node, shell: _Shell) -> None:
        for child in node.named_children:
            if child.type == "variable_assignment":
                shell.variables |= (assigned := _assigned(child, self._expander(shell)))
                if node.children[0].type == "export":
                    shell.exported = shell.exported | assigned
            else:
                self._expander(shell).word(child)

    def _conditional(self, node: Node, shell: _Shell) -> None:
        parts = node.children
        then = next((n for n, part in enumerate(parts) if part.type == "then"), len(parts))
        others = [part for part in parts if part.type in ("elif_clause", "else_clause")]
        errexit, shell.errexit = shell.errexit, False
        condition = self._block(parts[:then], shell)
        shell.errexit = errexit
        self._branch([part for part in parts[then:] if part not in others], shell, after=condition)
        for other in others:
            self._branch([other], shell)

    def _branch(self, nodes: Sequence[Node], shell: _Shell, after: _Succeeded = _NONE) -> None:
        """What may or may not run leaves unknown whatever it changes."""
        inner = replace(shell.child(), after=shell.after | after)
        self._block(nodes, inner)
        if inner.cwd is not shell.cwd:
            shell.cwd = Opaque("the folder after a `cd` that may not run")
        for name, value in inner.variables.items():
            if shell.variables.get(name) is not value:
                shell.variables[name] = Opaque(f"${name}")

    def _loop(self, node: Node, shell: _Shell) -> None:
        name = "".join(map(text_of, node.children_by_field_name("variable")))
        expander = self._expander(shell)
        values = [w for part in node.children_by_field_name("value") for w in expander.words(part)]
        for value in values if 0 < len(values) <= _MAX_ITERATIONS else [Opaque(f"${name}")]:
            shell.variables[name] = value
            self._block(node.children_by_field_name("body"), shell)

    def run(
        self,
        words: list[ShellWord],
        shell: _Shell,
        env: dict[str, ShellWord],
        files: list[FileAccess],
    ) -> _Succeeded:
        """One command, and then whatever it launches."""
        if len(self.commands) >= MAX_COMMANDS:
            raise _TooLong
        command = self.add(words, shell, env, files)
        name, succeeded = family(command["program"]), frozenset({command["position"]})
        _apply_builtin(name, command, shell)
        for launch in launches(name, words[1:], shell.stdin):
            inner = shell.child()
            inner.cwd, inner.exported = resolve_path(launch.cwd, shell.cwd), command["env"]
            inner.in_container |= launch.in_container
            if launch.line is not None:
                if name == "sh":
                    inner.variables = {"HOME": "~", **inner.exported}
                    inner.stdin, inner.errexit, inner.pipefail = None, False, False
                    _set(launch.shell_words, inner)
                succeeded |= self.line(launch.line, inner)
                continue
            given, rest = _leading_assignments(launch.words)
            if rest:
                succeeded |= self.run(rest, inner, given, [])
        return succeeded

    def add(
        self,
        words: list[ShellWord],
        shell: _Shell,
        env: dict[str, ShellWord],
        files: list[FileAccess],
    ) -> Command:
        program, *rest = words
        if isinstance(program, str):
            program = program.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
        options = parse_options(program, rest)
        touched = [*file_accesses(family(program), options, rest, shell.stdin), *files]
        if isinstance(program, Opaque):
            touched.append(FileAccess(program, program))
        if shell.in_container:
            touched = []
        command = {
            "program": program,
            "args": options.args,
            "flags": options.flags,
            "words": [program, *rest],
            "text": " ".join(map(str, words)),
            "env": shell.exported | env,
            "input": shell.stdin,
            "cwd": resolve_path(working_folder(family(program), options), shell.cwd),
            "files": [t.record(shell.cwd) for t in touched if not _DEVICES.fullmatch(str(t.path))],
            "position": len(self.commands),
            "after": sorted(shell.after),
        }
        self.commands.append(command)
        return command


def _assigned(node: Node, expander: Expander) -> dict[str, ShellWord]:
    name, sign, *value = node.children
    word = expander.word(value[0]) if value else ""
    return {text_of(name): word if sign.type == "=" else Opaque(text_of(node))}


def _leading_assignments(words: list[ShellWord]) -> tuple[dict[str, ShellWord], list[ShellWord]]:
    """`env` and `sudo` take variables before the command."""
    env: dict[str, ShellWord] = {}
    for position, word in enumerate(words):
        if not (found := _ASSIGNMENT.fullmatch(word.start if isinstance(word, Opaque) else word)):
            return env, words[position:]
        env[found[1]] = word if isinstance(word, Opaque) else found[2]
    return env, []


def _redirect(
    node: Node, expander: Expander, shell: _Shell, files: list[FileAccess]
) -> list[ShellWord]:
    """Take in a redirection. Gives the words after it, which the tree counts as a part of it."""
    if node.type == "heredoc_redirect":
        shell.stdin = expander.here_document(node)
        return [expander.word(word) for word in node.children_by_field_name("argument")]
    words = [expander.word(c) for c in node.named_children if c.type != "file_descriptor"]
    sign = next((child.type for child in node.children if not child.is_named), "")
    if not words or sign.endswith("-"):
        return words
    if sign == "<<<":
        shell.stdin = words[0]
    elif sign == "<":
        shell.stdin = Opaque(text_of(node))
        files.append(FileAccess("read", words[0]))
    elif not (sign.endswith("&") and str(words[0]).isdigit()):
        files.append(FileAccess("write", words[0]))
    return words[1:]


def _apply_builtin(name: str, command: Command, shell: _Shell) -> None:
    """Do to the shell's state what one of its own commands would."""
    target = [*command["args"], "~"][0]
    if name == "popd" or (name in ("cd", "pushd") and type(target) is str and target == "-"):
        shell.cwd = Opaque(command["text"])
    elif name in ("cd", "pushd"):
        shell.cwd = resolve_path(target, shell.cwd)
    elif name == "set":
        _set(command["words"][1:], shell)
    elif name == "read":
        shell.variables |= {str(arg): Opaque(f"${arg}") for arg in command["args"]}


def _set(words: Sequence[ShellWord], shell: _Shell) -> None:
    turns_on = True
    for word in map(str, words):
        if word.startswith(("-", "+")) and not word.startswith("--"):
            turns_on = word[0] == "-"
            shell.errexit = turns_on if "e" in word else shell.errexit
        elif word in ("errexit", "pipefail"):
            setattr(shell, word, turns_on)
