"""The waiver that a failure offers covers that one fire or unknown."""

import re

import pytest
from bank import OVERDRAWN, OVERDRAWN_TWICE, UNREADABLE
from scripting import simulation, write_run

CRITICAL = "procedural_severities = bank.* = critical\n"


def offered(project, *options):
    return re.findall(r"(?m)^  waive: (.*)", str(project.judge(*options).stdout))


def waived(project):
    runs = project.report()["runs"]
    return [(r["name"], f["task"]) for r in runs for f in r["fires"] if f["state"] == "waived"]


@pytest.mark.parametrize(("run", "task"), [("a", "7"), ("[ab]", 'it\'s "a\\b" #1')])
def test_the_offered_waiver_covers_one_fire(project, run, task):
    for name in (run, "b"):
        write_run(project.path / f"runs/{name}.json", [simulation(task, OVERDRAWN_TWICE)])
    waivers = offered(project)
    assert len({*waivers}) == 4
    project.ini(f"{CRITICAL}procedural_waivers =\n {waivers[0]}")
    assert waived(project) == [(run, task)]


def test_the_offered_waiver_covers_one_unknown(project):
    project.runs(UNREADABLE, UNREADABLE)
    project.ini(f"procedural_waivers =\n {offered(project)[0]}")
    project.judge().assert_outcomes(passed=2, skipped=1, failed=1)


def test_an_id_alone_waives_no_critical_fire(project):
    for name in "ab":
        project.runs(OVERDRAWN, name=name)
    id = project.report()["runs"][0]["fires"][0]["id"]
    waiver = f"procedural_waivers = bank.* fire={id} reason=Known"
    project.ini(waiver)
    assert len(waived(project)) == 2
    project.ini(CRITICAL + waiver)
    assert waived(project) == []
    project.judge().stdout.fnmatch_lines(["*covers no fire. To cover a critical one*run=."])
    project.ini(f"{CRITICAL}{waiver} run=*")
    assert len(waived(project)) == 2
