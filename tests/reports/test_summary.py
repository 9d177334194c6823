from made_reports import judged, run, trace

from pytest_procedural._audit.results.report import Finding, GateResult
from pytest_procedural._reports.summary import summary_lines


def many(runs):
    report = judged(*(run(f"r{i:03}", trace(1, status="sent")) for i in range(runs)))
    for one in report.runs[runs // 2 :]:
        finding = Finding(level="failure", kind="worse", text="It got worse.")
        one.gate, one.warnings = (
            GateResult(gate="strict", passed=False, findings=[finding]),
            ["Hm."],
        )
    report.errors = report.warnings = [f"Number {n}." for n in range(runs)]
    return report


def test_the_summary_does_not_grow_with_the_report():
    lines = summary_lines(report := many(265))
    assert len(lines) == len(summary_lines(many(60))) < 85
    assert next(line for line in lines if line.startswith(("r0", "r1"))).startswith("r132 ")
    assert "... and 245 more runs; -v shows all." in lines
    assert "  gate failure  r132: It got worse." in lines
    whole = "\n".join(summary_lines(report, verbose=True))
    assert (whole.count("It got worse."), whole.count("error: Number")) == (133, 265)


def test_the_worst_fire_is_a_severe_one_that_went_through():
    traces = trace(1, chatty=True), trace(2, status="sent", refused=True), trace(3, status="sent")
    report = judged(run("a", *traces))
    report.runs[0].fires[0].severity = "minor"
    lines = summary_lines(report)
    assert [line.split(" in ")[1] for line in lines if " in a::" in line] == [
        "a::3/0, cancel_order went through",
        "a::2/0, cancel_order was refused",
        "a::1/0, message 1",
    ]


def test_pytests_v_gives_each_run_in_detail(project):
    for name in "abcd":
        project.runs("user: Hi.\nagent: Hello.", name=name)
    project.judge().stdout.no_fnmatch_line("  verdicts *")
    project.judge("-v").stdout.fnmatch_lines(["  verdicts *"] * 4)
