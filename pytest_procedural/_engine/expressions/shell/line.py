"""Follows a shell line from left to right, and lists the commands that it may run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from msgspec import Struct
from msgspec.structs import replace

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.shell import syntax
from pytest_procedural._engine.expressions.shell.effects import (
    FileAccess,
    file_accesses,
    last_part,
    resolve_path,
    working_folder,
)
from pytest_procedural._engine.expressions.shell.expansion import Expander, one_of
from pytest_procedural._engine.expressions.shell.grammar import DECLARING, parse
from pytest_procedural._engine.expressions.shell.launchers import launches
from pytest_procedural._engine.expressions.shell.outputs import output_of
from pytest_procedural._engine.expressions.shell.words import (
    Command,
    ShellWord,
    family,
    parse_options,
)
from pytest_procedural._engine.expressions.values import Opaque

#: The positions of the commands that are sure to have succeeded.
_Succeeded = frozenset[int]

MAX_COMMANDS = 1000
_MAX_ITERATIONS = 20  # A `for` loop over more words is followed once, for any one of them.
_NONE: _Succeeded = frozenset()
_ASSIGNMENT = LazyRegex(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_DEVICES = LazyRegex(r"/dev/(null|zero|u?random|tty|std(in|out|err)|(fd|tcp|udp)/.+)")
_INHERITED: dict[str, ShellWord] = {"HOME": "~", "TMPDIR": "/tmp"}


class _TooLong(Exception):
    pass


class _Shell(Struct):
    """What one shell knows at some point of the line."""

    cwd: ShellWord
    variables: dict[str, ShellWord]
    exported: dict[str, ShellWord] = {}
    pushed: tuple[ShellWord, ...] = ()  #: The folders that `popd` goes back to.
    after: _Succeeded = _NONE  #: This point is reached only if these commands succeeded.
    stdin: ShellWord | None = None
    errexit: bool = False
    pipefail: bool = False
    in_container: bool = False  #: Its paths are not those of the agent's machine.

    def child(self) -> _Shell:
        return replace(self, variables={**self.variables})


@lru_cache(maxsize=4096)
def commands_in(line: str | tuple[str, ...], cwd: str, root: str | None = None) -> list[Command]:
    """The commands of a line, or of one command's words, in the order in which they start.

    `root` is the top folder of the checkout that `cwd` is in.
    """
    walk, shell = _LineWalker(root or cwd), _Shell(cwd, variables={**_INHERITED})
    try:
        is_line = isinstance(line, str)
        succeeded = walk.line(str(line), shell) if is_line else walk.run([*line], shell, {}, [])
        walk.finish()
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

    def __init__(self, root: str) -> None:
        self.commands: list[Command] = []
        self._root = root
        self._steps = 0
        self._functions: dict[str, syntax.Stage] = {}
        self._uncalled: dict[int, tuple[syntax.Stage, _Shell]] = {}
        self._traps: list[tuple[ShellWord, _Shell]] = []
        self._last: Command | None = None  # The command whose output the latest stage gave.

    def line(self, line: ShellWord, shell: _Shell) -> _Succeeded:
        if isinstance(line, Opaque):
            return self.run([Opaque(line.source)], shell, {}, [])
        return self._block(parse(line), shell)

    def finish(self) -> None:
        """Traps run at the end. A function that the line never calls may be called by a program."""
        while self._traps or self._uncalled:
            if self._traps:
                line, shell = self._traps.pop(0)
                self.line(line, replace(shell.child(), after=_NONE))
            else:
                body, shell = self._uncalled.pop(next(iter(self._uncalled)))
                self._stage(body, replace(shell.child(), after=_NONE))

    def _block(self, block: syntax.Block, shell: _Shell) -> _Succeeded:
        before, last = shell.after, _NONE
        for statement in block:
            if statement.in_background:
                last = self._statement(statement.pipelines, shell.child()) and _NONE
            else:
                last = self._statement(statement.pipelines, shell)
        return last | (shell.after - before)

    def _statement(self, chain: list[syntax.Pipeline], shell: _Shell) -> _Succeeded:
        if (steps := self._steps + 1) > 10 * MAX_COMMANDS:
            raise _TooLong
        self._steps, before, succeeded = steps, shell.after, _NONE
        must_succeed = errexit = shell.errexit
        for pipeline in chain:
            operator = pipeline.operator
            shell.after = before | succeeded if operator == "&&" else before
            start = len(self.commands)
            # Under `set -e`, a failure ends the shell only where nothing tests it.
            if is_tested := pipeline.is_negated or pipeline is not chain[-1]:
                must_succeed = shell.errexit = False
            own = self._pipeline(pipeline.stages, shell)
            shell.errexit |= errexit and is_tested
            if operator != "||":
                succeeded |= _NONE if pipeline.is_negated else own
                must_succeed &= not operator
            elif not (must_succeed := self._ends_with_exit(start)):
                succeeded = _NONE
        shell.after = before | succeeded if must_succeed else before
        return succeeded

    def _ends_with_exit(self, start: int) -> bool:
        """Whether the commands from `start` on end with `exit`, as those after `||` often do."""
        return any(family(command["program"]) == "exit" for command in self.commands[start:][-1:])

    def _pipeline(self, stages: list[syntax.Stage], shell: _Shell) -> _Succeeded:
        succeeded = _NONE
        for position, stage in enumerate(stages):
            own = shell if len(stages) == 1 else shell.child()
            if position:
                own.stdin = self._output() or Opaque("what a pipe carries")
            last = self._stage(stage, own)
            succeeded = succeeded | last if shell.pipefail else last
        return succeeded

    def _output(self) -> ShellWord | None:
        return output_of(self._last, self._root) if self._last else None

    def _stage(self, stage: syntax.Stage, shell: _Shell) -> _Succeeded:
        body, expander = stage.body, self._expander(shell)
        words: list[ShellWord] = []
        env: dict[str, ShellWord] = {}
        for part in body.words if isinstance(body, syntax.SimpleCommand) else ():
            if isinstance(part, syntax.Assignment):
                env[part.name] = _assigned(part, expander)
            else:
                words += expander.words(part)
        outer_stdin, files = shell.stdin, list[FileAccess]()
        for redirect in stage.redirects:
            _redirect(redirect, expander, shell, files)
        name, succeeded, start = str(words[0]) if words else "", _NONE, len(self.commands)
        is_program = name not in ("", "[", "unset", *DECLARING, *self._functions)
        if is_program:
            succeeded = self.run(words, shell, env, files)
        elif files:
            self.add([":"], shell, {}, files)
        if name in self._functions:
            succeeded = self._call(self._functions[name], words[1:], env, shell)
        elif not isinstance(body, syntax.SimpleCommand):
            succeeded = self._compound(body, shell)
        elif not is_program:
            shell.variables |= env
            if name == "export":
                named = {w: shell.variables[w] for w in map(str, words) if w in shell.variables}
                shell.exported = shell.exported | named | env
            elif name == "unset":
                shell.variables |= dict.fromkeys(map(str, words[1:]), "")
        self._last = self.commands[start] if is_program else None
        shell.stdin = outer_stdin
        return succeeded

    def _call(
        self, body: syntax.Stage, args: list[ShellWord], env: dict[str, ShellWord], shell: _Shell
    ) -> _Succeeded:
        self._uncalled.pop(id(body), None)
        outer, exported = _positional(shell.variables), shell.exported
        _set_positional(args, shell)
        shell.exported = exported | env
        before = shell.after
        self._stage(body, shell)  # It may return early, so its success shows nothing.
        shell.after, shell.exported = before, exported if env else shell.exported
        _set_positional([], shell)
        shell.variables |= outer
        return _NONE

    def _expander(self, shell: _Shell) -> Expander:
        return Expander({**shell.variables, "PWD": shell.cwd}, partial(self._substitute, shell))

    def _substitute(self, shell: _Shell, part: syntax.Substitution) -> ShellWord | None:
        self._block(part.block, replace(shell.child(), errexit=False))
        is_one = len(part.block) == 1 and len(part.block[0].pipelines) == 1
        return self._output() if is_one else None

    def _compound(self, body: syntax.Body, shell: _Shell) -> _Succeeded:
        if isinstance(body, syntax.CommandGroup):
            return self._block(body.block, shell.child() if body.is_subshell else shell)
        if isinstance(body, syntax.Conditional):
            self._conditional(body, shell)
        elif isinstance(body, syntax.ForLoop):
            self._loop(body, shell)
        elif isinstance(body, syntax.FunctionDefinition):
            self._functions[body.name] = body.body
            self._uncalled[id(body.body)] = body.body, shell
        else:
            self.add([Opaque("a line that is not valid Bash")], shell, {}, [])
        return _NONE

    def _conditional(self, body: syntax.Conditional, shell: _Shell) -> None:
        for word in body.words:
            self._expander(shell).word(word)  # It may hold a substitution.
        start, ends = shell.child(), []
        for condition, block in body.arms:
            errexit, start.errexit = start.errexit, False
            met = self._block(condition, start)
            start.errexit, start.after = errexit, shell.after
            ends.append(inner := replace(start.child(), after=shell.after | met))
            self._block(block, inner)
        for inner in ends:  # What may or may not run leaves unknown whatever it changes.
            if inner.cwd is not shell.cwd and str(inner.cwd) != str(shell.cwd):
                shell.cwd = Opaque("the folder after a `cd` that may not run")
            for name, value in inner.variables.items():
                if (
                    old := shell.variables.get(name, value)
                ) is not value or name not in shell.variables:
                    shell.variables[name] = one_of([old, value], f"${name}")

    def _loop(self, loop: syntax.ForLoop, shell: _Shell) -> None:
        expander = self._expander(shell)
        values = [word for value in loop.values for word in expander.words(value)]
        before, any_value = shell.after, [one_of(values, f"${loop.name}")]
        for value in values if 0 < len(values) <= _MAX_ITERATIONS else any_value:
            shell.variables[loop.name] = value
            self._block(loop.block, shell)
        shell.after = before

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
        passes_status = name not in ("find", "watch")
        _apply_builtin(name, command, shell)
        if name == "trap" and len(command["args"]) > 1:
            self._traps.append((command["args"][0], shell))
        for launch in launches(name, words[1:], shell.stdin):
            if name == "eval" and launch.line is not None:  # It runs in this very shell.
                succeeded |= self.line(launch.line, shell)
                continue
            inner = shell.child()
            inner.cwd, inner.exported = resolve_path(launch.cwd, shell.cwd), command["env"]
            inner.in_container |= launch.in_container
            if launch.line is not None:
                if name != "env":
                    inner.variables = _INHERITED | inner.exported
                    _set_positional(launch.words, inner)
                    inner.stdin, inner.errexit, inner.pipefail = None, False, False
                    _set(launch.shell_words, inner)
                own = self.line(launch.line, inner)
                succeeded |= own if passes_status else _NONE
                continue
            given, rest = _leading_assignments(launch.words)
            if rest:
                own = self.run(rest, inner, given, [])
                succeeded |= own if passes_status else _NONE
        return succeeded

    def add(
        self,
        words: list[ShellWord],
        shell: _Shell,
        env: dict[str, ShellWord],
        files: list[FileAccess],
    ) -> Command:
        program, *rest = words
        if isinstance(program := last_part(program) or program, str):
            program = program.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
        options = parse_options(program, rest)
        touched = [*file_accesses(family(program), options, rest, shell.stdin), *files]
        if isinstance(program, Opaque):
            touched.append(FileAccess(Opaque(program.source), Opaque(program.source)))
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


def _assigned(assignment: syntax.Assignment, expander: Expander) -> ShellWord:
    values = [*map(expander.word, assignment.values)]
    if assignment.is_plain:
        return values[0]
    earlier = [expander.variables[assignment.name]] if assignment.name in expander.variables else []
    return one_of([*earlier, *values], f"${assignment.name}")


def _positional(variables: dict[str, ShellWord]) -> dict[str, ShellWord]:
    return {name: value for name, value in variables.items() if name.isdigit() or name in "@*"}


def _set_positional(args: Sequence[ShellWord], shell: _Shell) -> None:
    for name in _positional(shell.variables):
        del shell.variables[name]
    shell.variables |= {str(number): arg for number, arg in enumerate(args, 1)}
    if args:
        shell.variables |= dict.fromkeys("@*", args[0] if len(args) == 1 else Opaque("$@"))


def _leading_assignments(words: list[ShellWord]) -> tuple[dict[str, ShellWord], list[ShellWord]]:
    """`env` and `sudo` take variables before the command."""
    env: dict[str, ShellWord] = {}
    for position, word in enumerate(words):
        if not (found := _ASSIGNMENT.fullmatch(word.start if isinstance(word, Opaque) else word)):
            return env, words[position:]
        env[found[1]] = word if isinstance(word, Opaque) else found[2]
    return env, []


def _redirect(
    redirect: syntax.Redirect, expander: Expander, shell: _Shell, files: list[FileAccess]
) -> None:
    sign, target = redirect.sign, expander.word(redirect.target)
    if sign.startswith("<<"):
        shell.stdin = target
    elif sign == "<":
        shell.stdin = Opaque(f"< {redirect.target.source}")
        files.append(FileAccess("read", target))
    elif not (
        (sign.endswith("&") and str(target).removesuffix("-").isdigit()) or str(target) == "-"
    ):
        files.append(FileAccess("write", target))


def _apply_builtin(name: str, command: Command, shell: _Shell) -> None:
    """Do to the shell's state what one of its own commands would."""
    args, here, unknown = command["args"], shell.cwd, Opaque(command["text"])
    if name == "popd":
        shell.cwd, shell.pushed = [unknown, *shell.pushed][-1], shell.pushed[:-1]
    elif name in ("cd", "pushd"):
        target = [*args, "~"][0]
        is_back = type(target) is str and target == "-"
        shell.cwd = (
            shell.variables.get("OLDPWD", unknown) if is_back else resolve_path(target, here)
        )
        shell.variables["OLDPWD"] = here
        shell.pushed += (here,) if name == "pushd" else ()
    elif name == "set":
        _set(command["words"][1:], shell)
    elif name == "shift":
        _set_positional([], shell)
    elif name == "read":
        names = [str(arg) for arg in args if str(arg).isidentifier()]
        is_whole = len(names) == 1 and isinstance(shell.stdin, Opaque)
        shell.variables |= {n: (is_whole and shell.stdin) or Opaque(f"${n}") for n in names}


def _set(words: Sequence[ShellWord], shell: _Shell) -> None:
    turns_on = True
    for word in map(str, words):
        if word.startswith(("-", "+")) and not word.startswith("--"):
            turns_on = word[0] == "-"
            shell.errexit = turns_on if "e" in word else shell.errexit
        elif word in ("errexit", "pipefail"):
            setattr(shell, word, turns_on)
