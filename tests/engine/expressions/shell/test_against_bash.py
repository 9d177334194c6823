"""Generated lines, run by real Bash with mock commands that only note their own arguments."""

import os
import random
import re
import shlex
import shutil
import subprocess
from itertools import count

import pytest

from pytest_procedural._engine.expressions.shell.line import commands_in
from pytest_procedural._engine.expressions.values import Opaque

REAL = ("bash", "cat", "env", "flock", "timeout", "nohup")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not all(map(shutil.which, REAL)), reason="needs Bash and GNU's tools"),
]
SEEDS = range(int(os.environ.get("SHELL_LINES", 300)))

#: `{c}` is a command, `{b}` several, and `{q}` several in quotes. `never` must not be run.
COMMANDS = [
    *("{{ {b}\n}}", "( {b}\n)", "! {{ {b}\n}}", "{{ time {{ {b}\n}}; }}", "{{ time ( {b}\n) ; }}"),
    *("if {b}\nthen {b}\nfi", "if {c}; then {c}; elif {c}; then {c}; else {c}; fi"),
    *("{{ time if {c}; then {b}\nfi; }}", "for x in 1 2; do {b}\ndone", "until {ok}; do {c}; done"),
    *("while {no}; do {c}; done", "for ((i=0; i<1; i++)); do {c}; done"),
    *("case a in (b|c) {c};; a) {b}\n;& *) {c}; esac", "{{ f{n}() {{ {b}\n}}; f{n} a; }}"),
    *("{{ function g{n} {{ {c}; }}; g{n}; }}", "bash -c {q}", "eval {q}", "( trap {q} EXIT; {c} )"),
    *("flock lock{n} {s}", "flock -w 5 lock{n} -c {q}", "env A=1 {s}", "timeout 9 {s}"),
    *("command {s}", "nohup {s}"),
    *("{{ echo {q} | bash; }}", "bash <<< {q}", "{{ bash <<'E{n}'\n{b}\nE{n}\n}}", "{s} 2>&1 >out"),
    *("{{ cat <<E{n}; {c}\n  $( {c} ) `{plain}` \\$(never) '$({plain})'\nE{n}\n}}",),
    *("{{ cat <<'E{n}' && {c}\n$(never) `never` it's\nE{n}\n}}", "{{ {c} # ; never\n}}"),
    *("{{ cat <<-E{n} <<\\F{n} | {s}\n\t$({plain})\n\tE{n}\n$(never)\nF{n}\n}}",),
    *("{{ {c}\n\\\n{s}; }}", "[[ -n $( {c} ) && a < b ]]", "(( $({plain}) + 1 ))", "V=$( {b}\n)"),
    *("A=$({plain}) {s}", "{{ W=(a $({plain})\n b); }}", ">out {s}", "( set -e; {b}\n)"),
    *("( set -o pipefail; {c} | {s} )", "( {c} || exit 1; {c} )", "{{ {c} & wait; }}"),
]  # fmt: skip
WORDS = [
    *("a", "-f", "'a b; never'", '"a \\" \\$(never)"', "a\\ b", "a#b", "$'a\\tb\\x41\\''", "''"),
    *("x{{1,2}}", '"a"\'b\'c', "a\\\nb", "\\;", "if", "}}", "a=b", '"$HOME"x', "$((1 + (2)))"),
    *('"$( {c} )"', '"`{plain}`"', '"${{U:-$({plain})}}"', '"$(echo a)"', "'$(never)'"),
    *("\"$(cat <<'E{n}'\nit's ) `never`\nE{n}\n)\"", '"$(case a in a) {plain};; esac)"'),
]  # fmt: skip


class Line(dict):
    """Fills in a template. Each mock command has a number of its own as its first argument."""

    def __init__(self, chance, numbers, depth):
        self.chance, self.numbers, self.depth = chance, numbers, depth
        self["n"] = next(numbers)

    def fill(self, templates):
        inner = Line(self.chance, self.numbers, self.depth - 1)
        return self.chance.choice(templates).format_map(inner)

    def __missing__(self, key):
        chance = self.chance
        if key in ("ok", "no", "plain"):
            program = chance.choice(["ok", "ok", "no"]) if key == "plain" else key
            return f"{program} {next(self.numbers)}"
        if key == "s" or (key == "c" and (self.depth < 1 or chance.random() < 0.3)):
            words = [self.fill(WORDS) for _ in range(chance.randrange(3) * (self.depth >= 0))]
            return " ".join([self["plain"], *words])
        if key == "c":
            return self.fill(COMMANDS)
        if key == "q":
            return shlex.quote(self["b"])
        joined = [f"{chance.choice([';', ' &&', ' ||', chr(10), ' &&' + chr(10)])} {self['c']}"]
        return self["c"] + "".join(chance.choice([[], joined, [f" | {self['s']}"]]))


@pytest.fixture(scope="module")
def bash(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mocks")
    for name in REAL:
        (folder / name).symlink_to(shutil.which(name))
    for name, status in {"ok": 0, "no": 1, "never": 0}.items():
        note = f'printf "%s\\0" {name} "$@" > "{folder}/ran-$1"'
        (folder / name).write_text(f"#!/bin/sh\n{note}\nexit {status}\n")
        (folder / name).chmod(0o700)

    def run(line):
        env = {"PATH": str(folder), "HOME": "~", "SHELL": str(folder / "bash")}
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 60}
        done = subprocess.run([folder / "bash", "-c", line], cwd=folder, env=env, **options)
        ran = {}
        for note in folder.glob("ran-*"):
            ran[note.name[4:]] = note.read_text().split("\0")[:-1]
            note.unlink()
        return done, ran

    return run


def agree(read, real):
    return len(read) == len(real) and all(
        isinstance(word, Opaque) or word == other for word, other in zip(read, real, strict=True)
    )


def test_the_reader_finds_what_bash_runs(bash):
    compared = 0
    for seed in SEEDS:
        line = Line(random.Random(seed), count(), depth=2)["b"]
        done, ran = bash(line)
        if re.search(rb"syntax error near|unexpected (EOF|end of file)", done.stderr):
            continue
        commands = commands_in(line, "/repo")
        if "\\" in line and any(c["text"] == "what a pipe carries" for c in commands):
            continue  # Shells differ in what `echo` makes of a backslash, so that is unknown.
        compared += len(ran)
        mocks = [c for c in commands if str(c["program"]) in ("ok", "no", "never")]
        assert all(type(c["program"]) is str and c["program"] != "never" for c in commands), line
        for words in ran.values():
            assert any(agree(c["words"], words) for c in mocks), (words, line)
        # Whatever the reader is sure has succeeded, has.
        sure = [c for c in mocks if c["checked"] and done.returncode == 0]
        sure += [commands[n] for c in mocks if c["words"][1] in ran for n in c["after"]]
        for command in sure:
            if command["program"] in ("ok", "no"):
                assert ran.get(command["words"][1], [""])[0] == "ok", (command["text"], line)
    assert compared > 2 * len(SEEDS)
