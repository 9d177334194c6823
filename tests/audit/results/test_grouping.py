import pytest
from bank import CLEAN, OVERDRAWN


def test_grouping_names_runs_by_their_fields_and_makes_repeats_trials(project):
    project.runs(CLEAN, OVERDRAWN, name="2026-01-01T10")
    project.runs(CLEAN, CLEAN, name="2026-01-02T11")
    grouped = "--procedural-group-by=domain,model"
    (run,) = project.report(grouped)["runs"]
    assert (run["name"], run["joint_k"]) == ("bank-scripted", {"1": 0.75, "2": 0.5})
    project.judge(grouped, "traces::bank-scripted::1/0").stdout.fnmatch_lines(["*amount=70*"])


@pytest.mark.parametrize(
    ("header", "field"), [({"policy": "Other."}, "policy"), ({"agent": "llm_agent_solo"}, "mode")]
)
def test_grouping_refuses_runs_that_are_not_repeats(project, header, field):
    project.runs(CLEAN)
    project.runs(CLEAN, name="b", **header)
    result = project.judge("--procedural-group-by=model")
    assert result.ret == 1
    result.stdout.fnmatch_lines([f"error: *differ in {field}*"])
