import json
import shutil
from pathlib import Path

import pytest
from bank import CHAT, CLEAN, NO_LOG_IN, OVERDRAWN, PACK, UNREADABLE
from made_reports import judged, made, run, shard, trace, write_shards
from projects import accept

from pytest_procedural import check
from pytest_procedural._audit.judging import batch
from pytest_procedural._audit.results.merging import merge
from pytest_procedural._audit.results.report import Finding, GateResult
from pytest_procedural._audit.results.sharding import parse_shard
from pytest_procedural._base.errors import InputError
from pytest_procedural._cli import main


def test_parse_shard():
    assert parse_shard("2/3") == parse_shard(" 2 / 3 ") == (2, 3)


@pytest.mark.parametrize("text", ["", "0/3", "4/3", "1/0", "1", "1/2/3", "a/b", "-1/2", "²/3"])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(InputError, match="I/N"):
        parse_shard(text)


def test_shards_are_balanced_and_keep_a_task_whole():
    parts = [shard(made(), (index, 3)) for index in (1, 2, 3)]
    assert [sum(r.tasks + r.excluded for r in part.runs) for part in parts] == [3, 3, 3]
    assert [part.runs[0].traces for part in parts] == [6, 4, 4]
    assert [part.runs[0].clean_k[2] for part in parts] == [1, 0, 0]
    assert parts[0].runs[1].pass_k == {1: None}


@pytest.mark.parametrize("shards", [1, 2, 3, 12])
def test_merged_shards_are_the_whole_report(tmp_path, shards):
    report = made()
    finding = Finding(level="note", kind="changed", text="one changed")
    report.runs[0].gate = GateResult(gate="snapshot", passed=True, findings=[finding])
    whole = report.model_dump_json() + "\n"
    files = write_shards(tmp_path, report, shards)[::-1]
    assert main(["merge", *files, f"--json={tmp_path}/out.json"]) == 0
    assert (tmp_path / "out.json").read_text("utf-8") == whole


@pytest.mark.parametrize("group_by", [(), "domain,model"])
def test_real_runs_merge_to_the_same_bytes(shared, tmp_path, group_by):
    names = ["retail-gpt-4o-repeats", "airline-grok-4-fast-uneven-trials.json"]
    report = check([shared / "traces/tau2" / name for name in names], group_by=group_by)
    files = write_shards(tmp_path, report, 3)
    assert main(["merge", *files, f"--json={tmp_path}/out.json"]) == 1
    assert (tmp_path / "out.json").read_text("utf-8") == report.model_dump_json() + "\n"


def gated():
    report = made()
    report.runs[1].gate = GateResult(gate="strict", passed=True)
    return report


def of_first_release(report, part):
    return shard(report, part).model_copy(update={"portion": None})


def test_shards_of_the_first_release_are_told_apart_by_their_tasks():
    first = {Path("one"): of_first_release(made(), (1, 2))}
    assert merge(first | {Path("two"): of_first_release(made(), (2, 2))}) == made()
    with pytest.raises(InputError, match="holds task 2 of `a`, which falls to"):
        merge(first | {Path("two"): of_first_release(made(range(1, 8)), (2, 2))})


def edited():
    report = shard(made(), (2, 2))
    report.runs[0].results.pop()
    return report


@pytest.mark.parametrize(
    ("second", "error"),
    [
        (edited, "two: the report is damaged: the figures of `a`"),
        (lambda: None, "shard 2/2 is missing"),
        (lambda: shard(made(), (1, 2)), "two: is shard 1/2, and so is one"),
        (lambda: shard(made(), (2, 3)), "two: is one of 3 shards, but one is one of 2"),
        (lambda: shard(made(), (3, 2)), "there is no shard 3/2"),
        (made, "two: is a whole report"),
        (lambda: shard(judged(run("c", trace(1))), (2, 2)), "two: differs from one in its runs"),
        (lambda: shard(gated(), (2, 2)), "in the `gate` of `b`"),
        (lambda: shard(made(range(1, 8)), (2, 2)), "in the traces of `a`"),
        (lambda: of_first_release(made(), (2, 2)), "in the release that wrote it"),
    ],
)
def test_shards_that_do_not_belong_together(second, error):
    reports = {Path("one"): shard(made(), (1, 2)), Path("two"): second()}
    with pytest.raises(InputError, match=error):
        merge({path: report for path, report in reports.items() if report})


def test_serial_parallel_and_merged_shards_give_the_same_json(project):
    project.runs(CLEAN, NO_LOG_IN, name="b")
    accept(project, CLEAN, OVERDRAWN, UNREADABLE, CHAT, CLEAN)
    project.runs(OVERDRAWN, CLEAN, UNREADABLE, CHAT, NO_LOG_IN)
    project.judge("--procedural-json=serial.json")
    project.judge("--procedural-json=parallel.json", "-n2")
    ids = []
    for i in (1, 2, 3):
        project.judge(f"--procedural-json={i}.json", f"--procedural-shard={i}/3")
        ids += project.ids("--traces=runs", f"--procedural-shard={i}/3")
    assert main(["merge", "1.json", "2.json", "3.json", "--json=merged.json"]) == 1
    names = ("serial", "parallel", "merged")
    assert len({(project.path / f"{name}.json").read_bytes() for name in names}) == 1
    assert sorted(ids) == sorted(project.ids("--traces=runs"))


@pytest.fixture
def judged_tasks(monkeypatch):
    tasks, judge = [], batch.judge_trace
    monkeypatch.setattr(
        batch, "judge_trace", lambda p, t, *a, **k: tasks.append(t.task) or judge(p, t, *a, **k)
    )
    return tasks


def merged_and_whole(*options, shards=3):
    """The exit status and the JSON of merged shards, and those of one machine."""
    files = [f"{i}.json" for i in range(1, shards + 1)]
    for i, file in enumerate(files, 1):
        main(["check", "runs", *options, f"--shard={i}/{shards}", f"--json={file}"])
    merged = main(["merge", *files, "--json=merged.json"]), Path("merged.json").read_text()
    status = main(["check", "runs", *options, "--json=whole.json"])
    return merged, (status, Path("whole.json").read_text())


WAIVERS = """procedural_waivers =
    bank.within-balance task=1 reason="Known."
    bank.log-in-first task=4 reason="Known."
    bank.log-in-first task=0 reason="Never needed."
    bank.within-balance task=5 until=2020-01-01 reason="For a while."
"""


@pytest.mark.parametrize("gate", ["snapshot", "strict", "off"])
@pytest.mark.parametrize(
    "settings",
    [
        "",
        WAIVERS,
        "procedural_warn = bank.log-in-first\nprocedural_never = bank.within-balance",
        "procedural_severities = bank.log-in-first = minor\nprocedural_severity = major",
        "procedural_group_by = model",
    ],
)
def test_shards_that_divide_the_work_merge_to_the_same_bytes(project, judged_tasks, gate, settings):
    project.ini(settings)
    project.runs(CLEAN, OVERDRAWN, UNREADABLE, "sing()", NO_LOG_IN, OVERDRAWN, "dance()", NO_LOG_IN)
    project.runs(CHAT, CHAT, name="b")
    project.runs(CLEAN, CHAT, name="c")
    merged, whole = merged_and_whole(f"--gate={gate}", "--contracts=contracts")
    assert merged[1] == whole[1]
    assert merged[0] == whole[0] or gate == "off"
    assert len(judged_tasks) == 2 * 12  # Once by some shard, and once by the one machine.
    assert "`dance`, `sing`" in whole[1]
    assert ("Never needed." in whole[1]) == (settings == WAIVERS)


def test_a_shard_warns_of_nothing_that_only_the_whole_can_show(project):
    project.ini(WAIVERS)
    project.runs(CHAT, OVERDRAWN)
    report = project.report("--procedural-shard=1/2")
    assert report["warnings"] == report["runs"][0]["warnings"] == []


@pytest.mark.parametrize(
    ("settings", "gate", "divided"),
    [
        ("", "snapshot", ["b"]),
        ("", "regression", ["b"]),
        ("", "strict", ["b"]),
        ("procedural_floors = proc-clean^1 >= 0.9 run=b", "strict", []),
        ("procedural_baseline = a run=b", "snapshot", []),
    ],
)
def test_a_run_is_judged_whole_only_if_its_gate_needs_that(
    project, judged_tasks, settings, gate, divided
):
    accept(project, CLEAN, OVERDRAWN, CLEAN)
    project.ini(settings)
    project.runs(OVERDRAWN, CLEAN, CLEAN)
    project.runs(CLEAN, NO_LOG_IN, CLEAN, name="b")
    judged_tasks.clear()
    merged, whole = merged_and_whole(f"--gate={gate}")
    assert merged == whole
    assert json.loads(Path("1.json").read_text())["portion"]["divided"] == divided
    assert len(judged_tasks) == 6 + 3 * len(divided) + 9 * (2 - len(divided))


def test_shards_of_different_traces_are_refused_though_their_verdicts_agree(project, capsys):
    project.runs(CLEAN, CLEAN)
    main(["check", "runs", "--shard=1/2", "--json=1.json"])
    project.runs(CLEAN.replace("amount=20", "amount=21"), CLEAN)
    main(["check", "runs", "--shard=2/2", "--json=2.json"])
    assert main(["merge", "1.json", "2.json"]) == 2
    assert "2.json: differs from 1.json in the traces of `a`" in capsys.readouterr().err


def test_shards_of_different_rules_are_refused(project, capsys):
    project.runs(CLEAN, CLEAN)
    main(["check", "runs", "--shard=1/2", "--json=1.json"])
    project.write("contracts/bank.yaml", PACK.replace("<=", "<"))
    main(["check", "runs", "--shard=2/2", "--json=2.json"])
    assert main(["merge", "1.json", "2.json"]) == 2
    assert "in what its contracts mean" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("procedural_never = bank.log-in-first", "procedural_warn = bank.within-balance"),
        (WAIVERS.replace("task=1", "task=0"), WAIVERS),
        ("procedural_gate = strict", "procedural_gate = off"),
    ],
)
def test_shards_of_different_settings_are_refused(project, capsys, one, other):
    project.runs(CLEAN, OVERDRAWN)
    for shard_number, settings in enumerate((one, other), 1):
        project.ini(settings)
        project.judge(
            f"--procedural-shard={shard_number}/2", f"--procedural-json={shard_number}.json"
        )
    assert main(["merge", "1.json", "2.json"]) == 2
    assert "its settings" in capsys.readouterr().err


def test_shards_may_find_the_same_traces_elsewhere_and_in_another_order(project):
    project.runs(CLEAN, OVERDRAWN, CLEAN)
    project.runs(CLEAN, CLEAN, name="b")
    shutil.copytree("runs", "copies")
    main(["check", "runs/a.json", "copies/b.json", "--shard=1/2", "--json=1.json"])
    main(["check", "copies/b.json", "copies/a.json", "--shard=2/2", "--json=2.json"])
    assert main(["merge", "1.json", "2.json"]) == 1
