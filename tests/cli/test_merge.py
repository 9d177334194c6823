import json
from pathlib import Path

import pytest
from made_reports import made, write_shards

from pytest_procedural import check
from pytest_procedural._audit.results.report import GateResult
from pytest_procedural._cli import main


@pytest.mark.parametrize(
    ("status", "passed", "errors", "code"),
    [
        ("pending", None, [], 0),
        ("sent", None, [], 1),
        ("sent", True, [], 0),
        ("pending", False, [], 1),
        ("sent", True, ["x.json: not valid JSON."], 2),
    ],
)
def test_exit_status(tmp_path, capsys, status, passed, errors, code):
    report = made(status=status)
    report.errors = errors
    if passed is not None:
        report.runs[0].gate = GateResult(gate="snapshot", passed=passed)
    out = [f"--markdown={tmp_path}/r.md", f"--html={tmp_path}/r.html"]
    assert main(["merge", *write_shards(tmp_path, report, 2), *out]) == code
    assert "joint" in capsys.readouterr().out
    assert "15 traces" in (tmp_path / "r.md").read_text("utf-8")
    assert "holds 0 transcripts" in (tmp_path / "r.html").read_text("utf-8")


def test_traces_give_the_merged_page_its_transcripts(shared, tmp_path):
    traces = shared / "traces/tau2/airline-grok-3-4trials.json"
    files = write_shards(tmp_path, check(traces), 2)
    main(["merge", *files, f"--html={tmp_path}/r.html", f"--traces={traces}"])
    assert (tmp_path / "r.html").read_text("utf-8").count('id="transcript-') == 16


def test_bad_files_are_named_and_nothing_is_written(tmp_path, capsys):
    first, second = write_shards(tmp_path, made(), 2)
    out = f"--json={tmp_path}/out.json"
    assert main(["merge", first, first, second, out]) == 2
    assert main(["merge", first, second, out, f"--traces={tmp_path}/absent"]) == 2
    Path(second).write_text(json.dumps({"version": 99, "runs": []}))
    assert main(["merge", first, second, out]) == 2
    twice, absent, newer = capsys.readouterr().err.splitlines()
    assert "1.json: is given twice" in twice
    assert "absent: no such file" in absent
    assert "2.json: report format 99 is newer" in newer
    assert not (tmp_path / "out.json").exists()
