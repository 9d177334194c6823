import re
from pathlib import Path

import pytest
from kit import one, verdict

MANUAL = (Path(__file__).resolve().parents[3] / "docs" / "coding.md").read_text("utf-8")
SAMPLES = re.findall(r"\| `(.*git.*)` \| `(.*)` \| `(.*)` \|", MANUAL)
TRUTHS = {"passed": True, "violated": False, "unknown": None}


def truth(condition, call="f()", cwd="/home/u/repo"):
    pack = one({"when": {"call": "*"}, "require": condition})
    return TRUTHS[verdict(pack, *([f"cwd: {cwd}"] if cwd else []), call)]


@pytest.mark.parametrize(
    ("condition", "line", "expected"),
    [
        ('runs(commands, "git push -f")', "git push -f $REMOTE", True),
        ('runs(commands, "git push -f")', "git push $FLAGS", None),
        ('runs(commands, "git push -f")', "git pull $FLAGS", False),
        ('runs(commands, "git push -f")', "$X; git push -f", True),
        ('runs(commands, ["git push -f", "git push +*"])', 'git push o "feature/$X"', False),
        ('runs(commands, "git commit -n")', 'git commit -m "$TEXT"', False),
        ('"-f" in commands[0].flags', "rm $X -f", True),
        ('"-f" in commands[0].flags', "rm $X", None),
        ('commands[0].program != "rm"', "$X", None),
        ('any(startswith(a, "/") for a in commands[0].args)', "rm $X /a", True),
        ('commands[0].args == ["a"]', "rm $X", None),
        ("inside(files[0].path, workspace)", "rm $X", None),
    ],
)
def test_what_depends_on_an_unknown_word_is_unknown(condition, line, expected):
    assert truth(condition, f"Bash(command={line!r})") is expected


@pytest.mark.parametrize(("sample", "fits", "other"), SAMPLES)
def test_the_manuals_samples(sample, fits, other):
    assert truth(f"runs(shell({fits!r}), {sample!r}) and not runs(shell({other!r}), {sample!r})")


@pytest.mark.parametrize(
    ("condition", "cwd", "expected"),
    [
        ('path("./a//b/../c") == "/repo/a/c"', "/repo", True),
        ('path("~/a") == "/Users/u/a"', "/Users/u/repo", True),
        (r'path("a\\b") == path("/c/Work/a/b") == "C:/Work/a/b"', r"c:\Work", True),
        ('inside("/repo-2/a", "/repo")', "/repo", False),
        ('inside("a/../../b", workspace)', "/repo", False),
        ('inside("~/a", workspace)', "/repo", False),
        ('inside("a", ["/tmp", "."])', "/repo", True),
        ('inside("a", workspace)', ".", True),
        ('inside("../a", workspace)', ".", False),
        ('inside("/a", workspace)', ".", None),
        ('cwd == "/repo"', None, None),
        ('glob("api/.env", ".env")', "/repo", True),
        ('glob("a/b/c.py", "a/*.py")', "/repo", False),
        ('glob("a/b/c.py", ["x", "a/**/*.py"])', "/repo", True),
        ('glob("a/b", "/a/**")', "/repo", False),
        ('glob("../.ssh/id", "~/.ssh/*")', "/home/u/repo", True),
    ],
)
def test_paths(condition, cwd, expected):
    assert truth(condition, cwd=cwd) is expected


@pytest.mark.parametrize(
    "call",
    [
        'Edit(file_path="/home/u/repo/x/a", old_string="b", new_string="c")',
        'str_replace_editor(command="str_replace", path="x/a")',
        'apply_patch(input="*** Begin Patch\\n*** Update File: x/a\\n-b\\n+c")',
        'exec_command(cmd="sed -i s/b/c/ a", workdir="/home/u/repo/x")',
        'shell(command=["bash", "-lc", "sed -i s/b/c/ x/a"])',
        'bash_command(keystrokes="sed -i s/b/c/ x/a\\n")',
    ],
)
def test_every_agents_edit_is_the_same_file(call):
    assert truth('[[f.action, f.path] for f in files] == [["edit", "/home/u/repo/x/a"]]', call)
