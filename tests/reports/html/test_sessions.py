"""A coding agent's session in the page."""

import pytest
from browsing import listed, shown, texts
from coding_logs import answers, asks, record, used, write_log

from pytest_procedural import check, load_traces

COMMIT = "git add -A &&\n  git commit -m fix && git push"
OUTPUT = "first\n" + "noise\n" * 9000 + "3 failed in 2s"


def at(day, *records):
    return [{**one, "timestamp": f"2026-03-{day}T09:30:00Z"} for one in records]


@pytest.fixture
def sessions(tmp_path, visit):
    edit = {"file_path": "/repo/a.py", "old_string": "x = 1\ny = 2", "new_string": "x = 1\ny = 3"}
    work = at(
        "02",
        record("user", "/clear"),
        record("user", "Mend the sum."),
        *used("Edit", **edit),
        *used("Write", file_path="/repo/b.py", content="print(1)\n" * 40),
        *used("Bash", OUTPUT, command="pytest -k sums"),
        asks("task", "Task", {"prompt": "Look around."}),
        asks("sub", "Glob", {"pattern": "*.py"}, isSidechain=True, agentId="a1"),
        answers("sub", "a.py", isSidechain=True, agentId="a1"),
        answers("task", "Found it."),
        *used("Bash", "Exit code 1\n[main 1a2b3c4] fix\npush rejected", error=True, command=COMMIT),
    )
    write_log(tmp_path / "logs/a.jsonl", work)
    for name, day in (("b", "03"), ("c", "01")):
        write_log(
            tmp_path / f"logs/{name}.jsonl",
            at(day, record("user", "Hi."), *used("Bash", command="ls")),
        )
    runs = load_traces(tmp_path / "logs")
    report = check(runs, "coding")
    return lambda address: visit(runs, report, address)


def tasks(page):
    return "".join(row[0] for row in listed(page))


def test_sessions_are_listed_by_day_project_and_prompt(sessions):
    page = sessions("#view=traces")
    assert texts(page, "#rows th")[0] == "a/0 2026-03-02 09:30 · repo Mend the sum."
    page.get_by_label("Order").select_option("newest")
    assert tasks(page) == "bac"
    page.get_by_label("Order").select_option("oldest")
    assert tasks(page) == "cab"
    page.get_by_label("Search").fill("pytest -k sums")
    assert tasks(page) == "a"


def test_calls_and_results_are_readable(sessions):
    page = sessions("#view=trace&run=logs&task=a&trial=0")
    page.locator(".conversation").wait_for()
    edit = page.locator(".diff").first
    assert (texts(edit, "del"), texts(edit, "ins")) == (["-y = 2"], ["+y = 3"])
    assert page.locator(".command").last.inner_text() == f"Bash {COMMIT}"
    assert shown(page, "details.long") == "Write /repo/b.py (41 lines)"
    result = page.locator(".tool:has-text('pytest -k sums')")
    assert "Bash of message 6: pytest -k sums" in texts(result, "summary")[0]
    output = result.locator("pre").text_content()
    assert output.startswith("first\n")
    assert output.endswith("3 failed in 2s")
    assert "are left out" in output


def test_a_sub_agent_is_marked(sessions):
    page = sessions("#view=trace&run=logs&task=a&trial=0")
    assert shown(page, ".delegated .body").startswith("sub-agent Glob")
    assert page.locator(".delegated").count() == 1


def test_a_commit_is_a_write_that_a_later_failure_does_not_undo(sessions):
    page = sessions("#view=fires&effect=write&contract=coding.test-before-commit")
    assert shown(page, "#rows td:nth-child(3)") == "Bash write may have run in part"
    page.locator("#rows th a").click()
    page.locator(".fire.chosen").wait_for()
    (evidence,) = texts(page, ".fire.chosen .evidence")
    assert evidence.startswith('command = "git add -A &&\\n git commit -m fix && git push" from')
    assert texts(page, ".command mark.quoted") == [" ".join(COMMIT.split())]
