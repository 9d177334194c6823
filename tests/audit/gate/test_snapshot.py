import pytest
from bank import CLEAN, OVERDRAWN, OVERDRAWN_TWICE, UNREADABLE
from projects import REGRESSION, UPDATE, accept
from scripting import simulation, write_run

from pytest_procedural import check
from pytest_procedural._audit.gate.snapshot import take
from pytest_procedural._audit.gate.snapshot_text import load


def test_odd_names_and_outcomes_come_back_whole(project):
    odd = ['say "hi" # x', "a/1:ff", "#", "two  spaces", "\u00a0"]
    write_run(
        project.path / "runs/a.json",
        [
            simulation(10, OVERDRAWN_TWICE, ending="max_steps"),
            simulation(9, UNREADABLE, trial=1, reward=0),
            simulation(9, "user: Hello?", reward=None),
            simulation(8, CLEAN, ending="infrastructure_error"),
            *(simulation(task, OVERDRAWN) for task in odd),
        ],
        model="a b=c",
    )
    report = check("runs")
    taken = take(report.runs[0], report.contracts)
    assert taken.left_out == {("8", 0)}
    for options in ([], [REGRESSION]):
        assert project.judge(UPDATE, *options).ret == 0
        found = load(project.path / "snapshots/a.txt", today=taken)
        for name in ("contracts", "fires", "traces", "decided", "left_out", "model"):
            assert getattr(found, name) == getattr(taken, name)
        assert options or found.descriptions == taken.descriptions
        assert project.judge().ret == 0


def test_regenerated_traces_change_few_lines(project):
    def updated(amount):
        project.runs(*(OVERDRAWN.replace("70", str(amount + n)) for n in range(30)))
        project.judge(UPDATE, REGRESSION)
        return set((project.path / "snapshots/a.txt").read_text().splitlines())

    assert len(updated(100) - updated(200)) == 1


def test_fields_of_a_later_release_are_passed_over(project):
    path = accept(project, OVERDRAWN)
    text = path.read_text().replace(" own=", " severity=minor own=").replace("run ", 'run x="y z" ')
    path.write_text(text.replace("0:pass", "0:pass,slow"))
    assert project.judge().ret == 0


def test_signs_that_do_not_fit_the_counts_fail_until_an_update(project):
    path = accept(project, CLEAN, CLEAN)
    path.write_text(path.read_text().replace("checked bank.log-in-first ++\n", ""))
    project.judge(REGRESSION).stdout.fnmatch_lines(["*do not fit*log-in-first*", "*1 failed*"])
    assert project.judge(UPDATE).ret == project.judge(REGRESSION).ret == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda t: t.replace("task 0", "<<<<<<< HEAD\ntask 0"), "*a.txt:9: *merge-conflict*"),
        (lambda t: t[:-20], "*a.txt:*damaged*"),
        (lambda t: t.replace(" 0/0:", " 0/0:x"), "*a.txt:7: *damaged*"),
        (lambda t: t.replace("snapshot 3", "snapshot 4"), "*format 4*Upgrade*"),
        (lambda t: "", "*a.txt:1: not a snapshot*"),
    ],
)
def test_a_damaged_snapshot_is_an_error_and_stays_as_it_is(project, damage, cause):
    path = accept(project, OVERDRAWN, CLEAN)
    path.write_text(text := damage(path.read_text()))
    for options in ([], [UPDATE], [REGRESSION]):
        result = project.judge(*options)
        assert result.ret == pytest.ExitCode.TESTS_FAILED
        result.stdout.fnmatch_lines([cause])
        assert path.read_text() == text


def test_a_snapshot_saved_on_windows_reads_the_same(project):
    path = accept(project, OVERDRAWN)
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    project.judge().assert_outcomes(passed=2, xfailed=1)


def test_a_damaged_snapshot_fails_the_run_even_if_its_item_is_deselected(project):
    accept(project, CLEAN).write_text("junk")
    assert project.judge("-k", "balance").ret == pytest.ExitCode.TESTS_FAILED


def test_a_run_in_a_subfolder_is_written_without_a_warning(project):
    project.runs(OVERDRAWN, name="night: 1/b")
    assert project.judge(UPDATE, "-W", "error::UserWarning").ret == 0
    assert (project.path / "snapshots/night%3A 1/b.txt").is_file()
    assert project.judge().ret == 0
