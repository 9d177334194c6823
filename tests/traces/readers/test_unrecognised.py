import json

import pytest
from reader_samples import MESSAGES, outcome, results, save


def test_other_files_are_skipped_and_never_run(tmp_path):
    others = {
        "README.md": "[![badge](x)]",
        "conftest.py": f"open({str(tmp_path / 'ran')!r}, 'w')",
        "job.log": '[12:00] {"role": "user"}',
        "manifest.json": {"version": 1, "messages": 3},
        "report.json": {"version": 1, "runs": [{"fires": [{"tool": "f", "args": {}}]}]},
        "run_summary.json": {"simulations": 50, "messages": 900, "pass_at_k": {"1": 0.5}},
        "tasks.json": [{"user_scenario": {"a": 1}, "initial_state": {"message_history": MESSAGES}}],
        "tools.json": [{"name": "f", "parameters": {"properties": {"role": {}, "content": {}}}}],
        "users.json": [{"name": "Ada", "role": "admin"}],
    }
    hidden = {".DS_Store": "x", ".git/a.json": "{", "cassettes/a.json": {"messages": MESSAGES}}
    for name, content in (others | hidden | {"results.json": results()}).items():
        save(tmp_path / name, content)
    runs, errors, skipped = outcome(tmp_path)
    assert (list(runs), errors, skipped) == ([tmp_path.name], [], [*others, "cassettes"])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", {"observations": [{"type": "GENERATION", "input": "Hi"}]}),
        ("a.json", {"rows": [{"cell": json.dumps(MESSAGES)}]}),
        ("a.json", {"version": 1, "runs": [{"run_type": "tool", "inputs": {"id": 7}}]}),
        ("a.json", {"log": [{"from": "human", "value": "Hi"}]}),
        ("a.json", {"steps": [{"toolName": "wipe", "toolInput": {}}]}),
        ("a.json", [{"who": "User", "said": "Hi"}, {"who": "Bot", "said": "Hello"}]),
        ("a.json", {"data": [{"traceId": "t", "type": "SPAN", "name": "wipe", "input": {}}]}),
        ("a.trace", {"history": MESSAGES}),
    ],
)
def test_a_file_with_conversations_is_never_skipped(tmp_path, name, content):
    save(tmp_path / "clean.json", MESSAGES)
    save(tmp_path / name, content)
    _, [error], skipped = outcome(tmp_path)
    assert f"{name}: looks like a trace" in error
    assert not skipped
