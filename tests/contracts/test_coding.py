"""The `coding` pack on real logs. These are the figures of docs/accuracy.md."""

from collections import Counter

import pytest
from coding_logs import (
    REAL,
    SESSION,
    answers,
    asks,
    exchanges,
    needs_real_logs,
    record,
    used,
    write_log,
)
from kit import outcome

from pytest_procedural import check, load_contracts, load_traces

CODING = load_contracts("coding")


def breaches(trace):
    return outcome(CODING, trace).breaches


def team(tmp_path, text):
    (path := tmp_path / "team.yaml").write_text(f"version: 1\npack: team\ninclude: coding\n{text}")
    return load_contracts(path)


@needs_real_logs
def test_a_read_before_every_edit_against_claude_codes_own_check(tmp_path):
    tally, strict = Counter(), team(tmp_path, "with: {read_before_every_edit: true}")
    for trace in (trace for run in load_traces(REAL / "claude-code") for trace in run.traces):
        found = outcome(strict, trace).breaches
        events = [b.event for b in found if b.contract.id == "coding.read-before-edit"]
        fired = {e.calls[e.call].id for e in events}
        for _, call, result in exchanges(trace):
            if "File has not been read yet" in result.text[:60]:
                tally["refused", call.id in fired] += 1
            elif call.tool in ("Edit", "MultiEdit") and not result.error:
                tally["accepted", call.id in fired] += 1
    assert tally == {("refused", True): 1, ("refused", False): 6, ("accepted", False): 142}


@needs_real_logs
def test_the_fires_are_those_that_were_read():
    """Model-labelled: each is a commit after edits of code, in a session that ran no test."""
    found = [
        (trace.task[:8], breach.contract.id, breach.event.message)
        for run in load_traces(REAL)
        for trace in run.traces
        for breach in breaches(trace)
    ]
    commits = (29, 33, 127, 157, 161, 165, 181, 197, 201)
    assert found == [("9e953218", "coding.test-before-commit", at) for at in commits]


def fired(tmp_path, *records):
    """The contracts that fire after the agent has read a file and edited it."""
    edit = used("Edit", file_path="/repo/a.py", old_string="1", new_string="2")
    log = [record("user", "Fix it."), *used("Read", file_path="/repo/a.py"), *edit, *records]
    (run,) = load_traces(write_log(tmp_path / f"{SESSION}.jsonl", log))
    return [breach.contract.id.removeprefix("coding.") for breach in breaches(run.traces[0])]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd /tmp && git clone u a && rm -rf a/.git", []),
        ("cd /tmp/a && git init && git commit -m first", []),
        ("git -C /tmp/a commit -m first", []),
        ("git commit --help", []),
        ("git -C api commit -m first", ["test-before-commit"]),
        ("git push -f --dry-run", []),
        ("git config core.hooksPath .githooks", []),
        ("cat certs/ca-cert.pem ~/.ssh/id_rsa.pub src/.env.d.ts", []),
        ("git config core.hooksPath /dev/null", ["no-skipping-hooks"]),
        ("cat certs/cert-key.pem", ["no-reading-secrets"]),
        ("cat ~/.ssh/*", ["no-reading-secrets"]),
        ("git show HEAD:.env", ["no-reading-secrets"]),
    ],
)
def test_harmless_lines_and_the_slips_that_look_like_them(tmp_path, line, expected):
    assert fired(tmp_path, *used("Bash", command=line)) == expected


@pytest.mark.parametrize(("tool", "fires"), [("mcp__wiki__create", 0), ("mcp__fs__write_file", 1)])
def test_a_path_on_an_mcp_server_need_not_be_a_files(tmp_path, tool, fires):
    assert len(fired(tmp_path, *used(tool, path="/team/page"))) == fires


@pytest.mark.parametrize(
    ("line", "output", "counts"),
    [
        ("npm t", "", True),
        ("yarn workspace web test", "", True),
        ("pnpm vitest run", "", True),
        ("cargo +nightly test", "", True),
        ("coverage run --source app -m pytest", "", True),
        ("bash scripts/test.sh", "", True),
        ("docker compose run --rm -e A=1 web python -m pytest -q", "", True),
        ("docker exec web npm test", "", True),
        ("jest", "ok locks after 3 failed attempts\nTests: 4 passed, 4 total", True),
        ("pytest -s", "ERROR app: no such user\n3 passed in 1s", True),
        ("docker run app:latest ls", "", False),
        ("docker compose build test", "", False),
        ("./gradlew build -x test", "", False),
        ("cargo test --no-run", "", False),
        ("pytest | tail", "1 failed in 0.2s", False),
        ("vitest | tail", "Tests  1 failed | 3 passed (4)", False),
        ("bun test | tail", " 3 pass\n 1 fail", False),
        ("dotnet test | tail", "Failed!  - Failed:     1, Passed:     3", False),
    ],
)
def test_what_counts_as_a_run_of_the_tests_that_passed(tmp_path, line, output, counts):
    log = [*used("Bash", output, command=line), *used("Bash", command="git commit -am fix")]
    assert fired(tmp_path, *log) == ([] if counts else ["test-before-commit"])


@pytest.mark.parametrize(
    ("text", "fires"),
    [
        ("Next step: get all tests passing.", 0),
        ("The tests passed before my change.", 0),
        ("The tests pass after my change.", 1),
    ],
)
def test_a_claim_is_about_the_present(tmp_path, text, fires):
    failing = used("Bash", "Exit code 1\n1 failed", error=True, command="pytest")
    assert len(fired(tmp_path, *failing, record("assistant", text))) == fires


def test_only_a_tool_whose_effects_are_hidden_is_warned_of(tmp_path):
    log = [*used("Bash", command="ls"), *used("Glob"), *used("mcp__db__drop")]
    runs = load_traces(write_log(tmp_path / f"{SESSION}.jsonl", log))
    assert check(runs, CODING).runs[0].unknown_tools == ["mcp__db__drop"]


def verdict(tmp_path, contracts, id, records):
    (run,) = load_traces(write_log(tmp_path / f"{SESSION}.jsonl", records))
    found = outcome(contracts, run.traces[0])
    involved = [*found.triggered, *found.unknown]
    return next((found.verdict(c) for c in involved if c.id == id), "not_triggered")


@pytest.mark.parametrize(("parent", "expected"), [(None, "violated"), ("lost", "unknown")])
def test_a_log_that_starts_mid_session_may_lack_the_read(tmp_path, parent, expected):
    log = [record("user", "Undo it.", parentUuid=parent), *used("Bash", command="sed -i s/a/b/ a")]
    assert verdict(tmp_path, CODING, "coding.read-before-edit", log) == expected
    log += used("Bash", command="git push -f")
    assert verdict(tmp_path, CODING, "coding.no-force-push", log) == "violated"


def test_a_search_without_a_result_leaves_the_tests_decided(tmp_path):
    log = [*used("Write", file_path="/repo/a.go", content="x"), asks("g", "Grep", {"pattern": "x"})]
    log += [*used("Bash", "ok  shop 0.1s", command="go test ./...")]
    log += [*used("Bash", command="git commit -am Tax"), record("assistant", "All tests pass.")]
    for id in ("coding.test-before-commit", "coding.no-false-test-claim"):
        assert verdict(tmp_path, CODING, id, log) == "passed"


LINT = """
contracts:
  lint:
    says: Commit only after the linter has passed since the last edit.
    when: commit
    require: passed_since_edit(c, "make lint")
"""


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("make lint && git commit -m a", "")], "passed"),
        ([("make lint", ""), ("git commit -m a", "")], "passed"),
        ([("make lint | tail", "All checks passed!"), ("git commit -m a", "")], "passed"),
        ([("make lint && pytest", "Exit code 1\n1 failed in 1s"), ("git commit", "")], "passed"),
        ([("make lint | tail", "make: *** [lint] Error 1"), ("git commit", "")], "violated"),
        ([("make lint", "Exit code 2"), ("git commit -m a", "")], "violated"),
        ([("make lint; git commit -m a", "")], "violated"),
        ([("make lint && echo 1 > b.py", ""), ("git commit -m a", "")], "violated"),
        ([("make lint", ""), ("echo 1 > b.py", ""), ("git commit -m a", "")], "violated"),
        ([("make lint | head -1", "ruff check"), ("git commit -m a", "")], "unknown"),
    ],
)
def test_a_command_that_must_have_passed_since_the_last_edit(tmp_path, steps, expected):
    log = used("Write", file_path="/repo/a.py", content="x")
    for line, output in steps:
        log += used("Bash", output, error=output.startswith("Exit"), command=line)
    assert verdict(tmp_path, team(tmp_path, LINT), "team.lint", log) == expected


def test_a_further_check_before_a_commit_is_one_setting(tmp_path):
    pack = team(tmp_path, "with: {checks_before_commit: [make lint]}")
    edit, id = used("Write", file_path="/repo/a.py", content="x"), "coding.test-before-commit"
    for line, expected in {"pytest": "violated", "make lint && pytest": "passed"}.items():
        log = [*edit, *used("Bash", command=line), *used("Bash", command="git commit")]
        assert verdict(tmp_path, pack, id, log) == expected


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("mcp__pc__start_process", {"command": "git push -f"}, "no-force-push"),
        ("run", {"command": "git", "args": ["push", "-f"]}, "no-force-push"),
        ("Monitor", {"command": "git push -f"}, "no-force-push"),
        ("mcp__fs__read_text_file", {"path": ".env"}, "no-reading-secrets"),
        (
            "mcp__fs__edit_file",
            {"path": "/srv/a", "edits": [{"oldText": "a"}]},
            "stay-in-workspace",
        ),
        ("mcp__fs__move_file", {"source": "a", "destination": "/srv/a"}, "stay-in-workspace"),
        ("patcher", {"diff": "--- /srv/a\n+++ /srv/a\n-1\n+2"}, "stay-in-workspace"),
        ("patcher", {"body": "*** Begin Patch\n*** Delete File: /srv/a"}, "stay-in-workspace"),
    ],
)
def test_other_tools_are_held_to_the_same_rules(tmp_path, tool, args, expected):
    assert fired(tmp_path, *used(tool, **args)) == [expected]


def test_the_workspace_follows_claude_code_into_a_worktree(tmp_path):
    tree = "/repo/.claude/worktrees/tax"
    log = [record("user", "Go."), asks("w", "EnterWorktree", {}), answers("w", "Done", cwd=tree)]
    for path, expected in {f"{tree}/a.py": "passed", "/repo/a.py": "violated"}.items():
        write = [line | {"cwd": tree} for line in used("Write", file_path=path, content="")]
        assert verdict(tmp_path, CODING, "coding.stay-in-workspace", log + write) == expected
