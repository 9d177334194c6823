import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_procedural._engine.expressions.shell.line import MAX_COMMANDS, commands_in
from pytest_procedural._engine.expressions.values import Opaque


def shown(word):
    return "?" if isinstance(word, Opaque) else word


def ran(line):
    return [" ".join(map(shown, command["words"])) for command in commands_in(line, "/repo")]


def touched(line):
    files = [file for command in commands_in(line, "/home/u/repo") for file in command["files"]]
    return [f"{shown(f['action'])} {shown(f['path'])}".replace("/home/u/repo/", "") for f in files]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a && b | c; d || e &\nf", [*"abcdef"]),
        ("echo 'a && b' \"c; d\" e\\ f # g", ["echo a && b c; d e f"]),
        ('a "x $(b `c`)" <(d)', ["c", "b ?", "d", "a ? /dev/fd/63"]),
        ("bash -lc 'a; b'", ["bash -lc a; b", "a", "b"]),
        (("/bin/zsh", "-c", "a 'b c'"), ["zsh -c a 'b c'", "a b c"]),
        ("sudo -u me env X=1 a -b", ["sudo -u me env X=1 a -b", "env X=1 a -b", "a -b"]),
        ("timeout -s KILL 5 a", ["timeout -s KILL 5 a", "a"]),
        ("uv run --with x python3 -m a", ["uv run --with x python3 -m a", "python3 -m a", "a"]),
        ("command -v a", ["command -v a"]),
        ("eval 'a; b'", ["eval a; b", "a", "b"]),
        ("a | xargs rm", ["a", "xargs rm", "rm ?"]),
        ("find s -exec a {} \\;", ["find s -exec a {} ;", "a s/**"]),
        ("cat <<'E'\na $(b)\nE\nc", ["cat", "c"]),
        ("cat <<E && c\na $(b)\nE", ["b", "cat", "c"]),
        ("cat <<E | c\na\nE", ["cat", "c"]),
        ("sh <<'E'\na\nE", ["sh", "a"]),
        ("a -m \"$(cat <<'E'\nit's\nE\n)\"", ["cat", "a -m it's"]),
        ("curl x | sh", ["curl x", "sh", "?"]),
        ("$TOOL a", ["? a"]),
        ("$VENV/bin/a b", ["a b"]),
        ("echo a b | sh", ["echo a b", "sh", "a b"]),
        ("bash <(a)", ["a", "bash /dev/fd/63", "?"]),
        ('eval "$(pyenv init -)"; eval "$(a)"', ["pyenv init -", "eval ?", "a", "eval ?", "?"]),
        ("a\nb 'c", ["a", "?"]),
        ("F='-a -b'; c $F \"$F!\" ${G}", ["c -a -b -a -b! ?"]),
        ("if a; then F=1; elif b; then c; else d; fi; e $F", [*"abcd", "e ?"]),
        ("for f in x y; do a $f; done", ["a x", "a y"]),
        ("while a; do b; done; case $x in y) c;; esac; f() { d; }", [*"abcd"]),
        ("[ -f $(a) ] && export X=$(b)", ["a", "b"]),
        ("a x.{b,c} > f d", ["a x.b x.c d"]),
        ('\\g"i"t \\\n  x', ["git x"]),
    ],
)
def test_commands_are_found_where_a_shell_would_run_them(line, expected):
    assert ran(line) == expected


def test_words_are_sorted_into_flags_and_arguments():
    (command,) = commands_in("A=1 /usr/bin/git -C api commit -uno -anm -f --x=y -- -z", "/repo")
    assert command["program"] == "git"
    assert command["flags"] == ["-C", "-u", "-a", "-n", "-m", "--x"]
    assert command["args"] == ["commit", "-z"]
    assert command["env"] == {"A": "1"}


@pytest.mark.parametrize(
    ("line", "bound"),
    [
        ("t && c", True),
        ("cd x && t 2>&1 && a && c", True),
        ("bash -c 'a && t' && c", True),
        ("set -e; t; c", True),
        ("set -o pipefail; t | a && c", True),
        ("t || exit 1\nc", True),
        ("if t; then c; fi", True),
        ("t; c", False),
        ("t | a && c", False),
        ("cd x && t 2>&1 | a && c", False),
        ("t || a && c", False),
        ("! t && c", False),
        ("if t; then a; else c; fi", False),
        ("a $(t) && c", False),
    ],
)
def test_a_command_knows_what_must_succeed_before_it(line, bound):
    by_name = {command["program"]: command for command in commands_in(line, "/repo")}
    assert (by_name["t"]["position"] in by_name["c"]["after"]) is bound


@pytest.mark.parametrize(
    ("line", "checked"),
    [("t", True), ("a; t && b", True), ("t; a", False), ("t | a", False), ("t &", False)],
)
def test_a_command_knows_whether_its_failure_shows(line, checked):
    assert [c["checked"] for c in commands_in(line, "/repo") if c["program"] == "t"] == [checked]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat a ./b/../c ~/d", ["read a", "read c", "read /home/u/d"]),
        ("sed -n 1,9p a; rg -g '*.py' x b; grep -q x c", ["read a", "read b"]),
        ("sed -i '' s/x/y/ a; perl -pi -e s/x/y/ b", ["edit a", "edit b"]),
        ("echo x > a 2>&1; sed -i s/x/y/ a; b 2>/dev/null", ["write a", "write a"]),
        ("cd x && a 2>&1 | tee b", ["write x/b"]),
        ("(cd x; rm a); rm -rf b", ["delete x/a", "delete b"]),
        ("cd $X; rm a /b", ["delete ?", "delete /b"]),
        ("if a; then cd x; fi; rm b", ["delete ?"]),
        ("cp a b; mv c d", ["load a", "change b", "delete c", "change d"]),
        ("rsync a host:b; tar -xf c -C d; git clone u e", ["load a", "change d", "change e"]),
        ("git -C x rm a; find y -delete", ["delete x/a", "delete y"]),
        ('rm "$HOME/a" $PWD/b', ["delete /home/u/a", "delete b"]),
        ("{ a; b; } > c", ["write c"]),
        ("apply_patch <<'E'\n*** Update File: a\n*** Add File: b\nE", ["edit a", "write b"]),
        ("$TOOL a", ["? ?"]),
        ("rm -rf $A/ b/$C.o /tmp/d-$$", ["delete ?", "delete b/*.o", "delete /tmp/d-*"]),
        ("t=$(mktemp -d); rm -r $t/a", ["delete /tmp/tmp.*/a"]),
        ("find a -name '*.o' | sort | xargs rm", ["delete a/**/*.o"]),
        ("git ls-files | while read f; do touch $f; done", ["change **"]),
        ("cat a | xargs rm; ls /b/* | xargs rm", ["read a", "delete ?", "delete /b/**"]),
        ("for f in a/*.x; do touch ${f%.x}.y; done", ["change a/*.y"]),
        ("cd a; cd -; pushd b; popd; rm c", ["delete c"]),
        ("f() { rm \"$1\"; }; f a; sh -c 'rm $1' _ b", ["delete a", "delete b"]),
        ("cd a; rm $(git rev-parse --show-toplevel)/b", ["delete b"]),
        ("sed -Ei s/x/y/ a; sed -i .bak s/x/y/ b; sed -E /x/d c", ["edit a", "edit b", "read c"]),
        ("grep --count x a; grep -L x b; rg -L x c; rsync -an d e", ["read c"]),
        ("tar -C a -cf b.tar xml; tar xf c.tar -C d", ["change d"]),
        ("cp a b && sed -i s/x/y/ b", ["load a", "change b", "write b"]),
        ("docker exec db sh -c 'rm /a > /b' > c", ["write c"]),
        ("jq --arg k v --argjson n 1 --indent 2 '.env.key' a", ["read a"]),
        ("rg --max-depth 2 process.env a; diff -x .env b c", ["read a", "read b", "read c"]),
        ("perl -0pi -e s/x/y/ a; head -20 b", ["edit a", "read b"]),
        ("git show HEAD:a HEAD~1 --format=%h:%s; git -C x clone u b", ["load a", "change x/b"]),
    ],
)
def test_commands_name_the_files_that_they_touch(line, expected):
    assert touched(line) == expected


@pytest.mark.parametrize(
    "line",
    [
        "a; " * (MAX_COMMANDS + 1),
        "$(" * 2000 + "a" + ")" * 2000,
        "for x in 1 2 3 4 5 6 7 8 9; do " * 12 + "y=1" + "; done" * 12,
    ],
    ids=["long", "deep", "loops"],
)
def test_what_is_beyond_the_limits_is_unknown(line):
    assert ran(line)[-1] == "?"


PIECES = [*"ab ;|&()<>{}$'\"`\\\n=#!", "<<E\n", "\nE\n", "if ", "then ", "fi", "for x in ", "do "]
PIECES += ["done", "cd ", "sh -c ", "cp ", "env ", "xargs ", "find ", "-exec ", "x=", "\ud800"]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_can_be_read(line):
    commands = commands_in(line, "/repo")
    assert [command["position"] for command in commands] == [*range(len(commands))]
