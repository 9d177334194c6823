import json
from pathlib import Path

import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN, PACK, UNREADABLE
from made_reports import judged, nights, run, shard, trace

from pytest_procedural._cli import main


@pytest.fixture
def saved(tmp_path):
    old = run("old", trace("only-old"), *(trace(task) for task in range(20)))
    new = run(
        "new", *(trace(task, status="sent" if task < 10 else "pending") for task in range(20))
    )
    report = judged(old, new, run("other", trace("x")))
    (tmp_path / "report.json").write_text(report.model_dump_json(indent=2), "utf-16")
    (tmp_path / "shard.json").write_text(shard(report, (1, 2)).model_dump_json())
    (tmp_path / "newer.json").write_text('{"version": 99, "runs": []}')
    return tmp_path


def test_two_runs_of_a_report(saved, capsys):
    path = str(saved / "report.json")
    assert main(["compare", path, path, "--run-a=old", "--run-b=new", f"--json={saved}/c"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "Left out, 1 task only in A: only-old." in lines
    assert "joint^1 1.000 0.500 -0.500 -0.720 to -0.189 *" in lines
    assert "cost per trace n/a n/a n/a n/a" in lines
    written = json.loads((saved / "c").read_text())
    assert (written["version"], written["tasks"], written["a"]["unpaired"]) == (1, 20, ["only-old"])
    assert [figure["name"] for figure in written["contracts"]] == ["shop.only-pending"]


@pytest.mark.parametrize(
    ("name", "options", "error"),
    [
        ("report.json", [], "holds 3 runs. Pick one with --run-a. Choose from: new, old, other."),
        ("report.json", ["--run-a=olde"], "Did you mean `old`?"),
        ("report.json", ["--run-a=old", "--html=t.html"], "a trend has no A and B"),
        ("shard.json", [], "procedural merge"),
        ("newer.json", [], "is newer"),
        ("absent.json", [], "absent.json"),
    ],
)
def test_bad_input(saved, capsys, name, options, error):
    assert main(["compare", str(saved / name), str(saved / name), *options]) == 2
    assert error in capsys.readouterr().err


def test_repeats_in_a_folder_become_trials(shared, tmp_path):
    folder = str(shared / "traces/tau2/retail-gpt-4o-repeats")
    assert main(["compare", folder, folder, "--run-b=run1", f"--json={tmp_path}/c"]) == 0
    written = json.loads((tmp_path / "c").read_text())
    assert (written["a"]["traces"], written["b"]["traces"], written["tasks"]) == (120, 40, 40)
    assert [written["figures"][0][side] for side in "ab"] == pytest.approx([86 / 120, 31 / 40])


def test_different_runs_in_a_folder_are_not_mixed(shared, tmp_path, capsys):
    for name in ("airline-grok-3-4trials.json", "telecom-solo-gpt-4.1-4trials.json"):
        (tmp_path / name).symlink_to(shared / "traces/tau2" / name)
    assert main(["compare", str(tmp_path), str(tmp_path)]) == 2
    assert main(["compare", str(tmp_path), str(tmp_path), "--run-a=airline-grok-3"]) == 2
    mixed, misspelt = capsys.readouterr().err.splitlines()
    assert "not repeats" in mixed
    assert "Did you mean `airline-grok-3-4trials`?" in misspelt


def listed(capsys):
    lines = capsys.readouterr().out.splitlines()
    return [" ".join(line.split()[:5]) for line in lines if line.startswith(("+ ", "- "))]


def test_an_edit_is_judged_on_old_traces(project, capsys):
    project.runs(CLEAN, NO_LOG_IN, OVERDRAWN)
    main(["check", "runs", "--json=before.json"])
    project.write("old.yaml", PACK)
    edited = PACK.replace("{result: log_in}", "{message: user}").replace(
        "args.amount", "args.amount*3"
    )
    project.write("contracts/bank.yaml", edited)
    capsys.readouterr()
    expected = [
        "+ major bank.within-balance in 0/0,",
        "+ major bank.within-balance in 1/0,",
        "- major bank.log-in-first in 1/0,",
    ]
    for arguments in (["before.json", "runs"], ["runs", "--contracts-a=old.yaml"]):
        assert main(["compare", *arguments, "--json=c.json"]) == 0
        assert listed(capsys) == expected
        written = json.loads((project.path / "c.json").read_text())
        assert (len(written["came"]), len(written["went"])) == (2, 1)
    project.runs(NO_LOG_IN, name="b", domain="other")
    assert main(["compare", "runs", "--contracts-a=old.yaml"]) == 0
    assert listed(capsys)[-1] == "- major bank.log-in-first in b::0/0,"
    assert main(["compare", "runs/a.json"]) == 2


@pytest.mark.parametrize("setting", ["warn", "off"])
def test_a_saved_report_and_traces_go_by_one_policy(project, capsys, setting):
    project.runs(CLEAN, NO_LOG_IN)
    main(["check", "runs", "--json=before.json"])
    project.ini(f"procedural_{setting} = bank.log-in-first")
    capsys.readouterr()
    assert main(["compare", "before.json", "runs", "--json=c.json"]) == 0
    clean = json.loads((project.path / "c.json").read_text())["figures"][1]
    assert (clean["a"], clean["b"], listed(capsys)) == (1, 1, [])


def test_a_report_without_ids_is_matched_by_place(capsys):
    first = Path(__file__).parents[1] / "stored/1"
    sides = [str(first / name) for name in ("report.json", "run.json")]
    assert main(["compare", *sides, f"--contracts={first}/bank.yaml"]) == 0
    came, went = capsys.readouterr().out.split("1 fire came")[1].split("\n\n")
    assert "never looked up" in came  # The first release left that unknown.
    assert went == "0 fires went\n"


def test_a_verdict_that_became_unknown_is_lost_and_no_improvement(project, capsys):
    project.runs(*[OVERDRAWN] * 12, CLEAN)
    project.runs(*[UNREADABLE] * 13, name="b")
    assert main(["compare", "runs/a.json", "runs/b.json", "--json=c.json"]) == 0
    pytest.LineMatcher(capsys.readouterr().out.splitlines()).fnmatch_lines(
        [
            "proc-clean^1 * 1.000 * 1.000 * 0.000 *on 1 task",
            "unknowns per trace * +1.00 *",
            "warning: 1 verdict lost: passed in A, and unknown in B.",
            "0 fires went",
            "12 fires lost, as the verdict became unknown*",
        ]
    )
    saved = json.loads((project.path / "c.json").read_text())
    assert (len(saved["lost"]), saved["went"], saved["contracts"]) == (12, [], [])


def printed(capsys):
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


@pytest.fixture
def nightly(tmp_path):
    """A report for each night. All call their run by the same name."""
    for one in nights(2, 1, 24, 25):
        path, one.name = tmp_path / f"{one.name}.json", "traffic"
        path.write_text(judged(one).model_dump_json())
    return [str(tmp_path / f"night-{n}.json") for n in range(8, 12)]


def test_two_nights_are_compared_unpaired(nightly, capsys):
    assert main(["compare", *nightly[1:3]]) == 0
    lines = printed(capsys)
    assert lines[2].startswith("Unpaired")
    assert "shop.only-pending 0.025 0.600 +0.575 +0.379 to +0.717 *" in lines
    assert not any("came" in line for line in lines)


def test_many_reports_give_a_trend(nightly, tmp_path, capsys):
    assert main(["compare", *nightly, f"--json={tmp_path}/t.json"]) == 0
    lines = printed(capsys)
    assert "worse from night-10.json on: shop.only-pending rose from 0.037 to 0.613" in lines
    assert "night-10.json 40 0.600 (0.439-0.743) *" in lines
    (cause,) = json.loads((tmp_path / "t.json").read_text())["causes"]
    assert [point["value"] for point in cause["points"]] == [0.05, 0.025, 0.6, 0.625]


def test_the_runs_of_one_report_give_a_trend_in_the_order_of_their_numbers(tmp_path):
    (tmp_path / "r.json").write_text(judged(*nights(0, 0, 0)).model_dump_json())
    assert main(["compare", f"{tmp_path}/r.json", f"--json={tmp_path}/t.json"]) == 0
    runs = json.loads((tmp_path / "t.json").read_text())["runs"]
    assert runs == ["night-8", "night-9", "night-10"]


@pytest.mark.parametrize("option", ["--json", "--html"])
def test_no_input_is_overwritten(nightly, capsys, option):
    assert main(["compare", *nightly, f"{option}={nightly[0]}"]) == 2
    assert "is to be compared" in capsys.readouterr().err
