import re
import shutil

import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN
from hypothesis import given
from hypothesis import strategies as st
from made_reports import judged, run, trace
from markdown_it import MarkdownIt
from projects import REGRESSION, UPDATE, accept

from pytest_procedural import check
from pytest_procedural._audit.results.report import Change, Finding, GateResult, Report
from pytest_procedural._reports.markdown import render_markdown


def gate(*texts):
    findings = [Finding(level="failure", kind="worse", text=text) for text in texts]
    return GateResult(gate="regression", passed=not texts, findings=findings)


def test_errors_and_causes_come_first():
    report = judged(
        run("a", trace(1, reward=None)),
        run("b", trace(1, 0), trace(1, 1, status="sent", chatty=True)),
    )
    report.runs[1].gate = gate("shop.only-pending rose from 0 to 1 (adjusted p < 0.01).")
    report.errors = ["c.json: not valid JSON."]
    report.warnings = ["the waiver of `shop.quiet-calls` has expired."]
    blocks = render_markdown(report).split("\n\n")
    assert blocks == [
        "## Procedural: 1 error, the gate failed for 1 of 2 runs, 2 fires in 1 of 3 traces",
        "### Errors",
        "- `c.json`: not valid JSON.",
        "### 2 fires, from 2 causes",
        *(block for block in blocks if block.startswith("| Cause | Severity | Example | Fires")),
        "### Gate failures",
        "- `b`: `shop.only-pending` rose from 0 to 1 (adjusted p < 0.01).",
        "### Runs",
        "| Run | Traces | k | pass^k | proc-clean^k | joint^k | Tax | Blind spot | Fires "
        "| Cut off | Unknown |\n"
        "| :-- | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: |\n"
        "| `b` **failed** | 2 | 1 / 2 | 1.00 / 1.00 | 0.50 / 0.00 | 0.50 / 0.00 | 0.50 / 1.00 "
        "| 1 of 2 | 2 | 0 | 0 |\n"
        "| `a` | 1 | 1 | n/a | 1.00 | n/a | n/a | n/a | 0 | 0 | 0 |",
        "### Worst fires",
        *(block for block in blocks if block.startswith("- **major** `shop.only-pending` in `b`")),
        "### Contracts that fire",
        "| Contract | Severity | Fires | Went through | Violated, of triggered | Unknown |\n"
        "| :-- | :-- | --: | --: | --: | --: |\n"
        "| `shop.only-pending` | major | 1 | 1 | 1 of 3 | 0 |\n"
        "| `shop.quiet-calls` | major | 1 | 0 | 1 of 3 | 0 |",
        "### Warnings",
        "- the waiver of `shop.quiet-calls` has expired.\n",
    ]


def test_the_heading_claims_a_pass_only_for_a_gate_that_passed():
    report = judged(run("a", trace(1)))
    assert render_markdown(report).startswith("## Procedural: no fires in 1 trace\n")
    report.runs[0].gate = gate()
    assert "the regression gate passed" in render_markdown(report)
    report.errors = ["b.json: empty."]
    assert "passed" not in render_markdown(report)
    assert render_markdown(Report()) == "## Procedural: no fires in 0 traces\n"


def test_a_huge_report_fits_in_a_comment():
    report = judged(*(run(f"{i}{'@' * 300}", trace(1)) for i in range(100)))
    for one in report.runs:
        one.gate, one.warnings = gate("@ " * 2000), ["@ " * 2000]
    report.errors = ["@ " * 2000] * 100
    text = render_markdown(report)
    assert len(text) < 65_536
    assert "And 90 more" in text


PIECES = [
    *"`|\\\n *_<>#-.:;$&![]()~",
    *("``", "1.", "1)", "a", "@team", "#12", "GH-12", "<b>", "&amp;", ":tada:", "[x](y)"),
    *("https://example.com", "www.example.com", "me@example.com"),
]
REPORT = judged(run("a", trace(1)))


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_users_text_stays_text(text):
    report = REPORT.model_copy(deep=True)
    report.runs[0].name, report.runs[0].gate, report.errors = text, gate(text), [text]
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(render_markdown(report))
    )
    kinds = [token.type for token in tokens]
    assert [kinds.count(f"{kind}_open") for kind in ("heading", "list_item", "td")] == [4, 2, 11]
    assert not {"html_block", "fence", "code_block", "hr", "blockquote_open"} & {*kinds}
    assert tokens[-5].content == "0"  # The last cell: no column has shifted.
    assert tokens[kinds.index("td_open") + 1].content.endswith("**failed**")
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    live = " ".join(child.content for child in inline if child.type == "text")
    assert not re.search(r"[@#$`*]|GH-|example|:tada", live)


def named(text):
    """The severity, contract, task and id of each fire that the text names."""
    return re.findall(r"^- \*\*(\w+)\*\* `(\S+)` in `(\S+)/0`.* id `([\w-]+)`", text, re.MULTILINE)


@pytest.mark.parametrize("gate", ["snapshot", "regression"])
def test_only_the_new_fires_of_a_repeat_are_named_worst_first(project, shared, gate):
    first, second = (shared / f"traces/tau2/retail-gpt-4o-repeats/run{n}.json" for n in "12")
    options = ["--procedural-items=trace", "--contracts=retail", f"--procedural-gate={gate}"]
    path = project.write("runs/a.json", "")
    shutil.copyfile(first, path)
    project.judge(*options, UPDATE)
    shutil.copyfile(second, path)
    project.judge(*options, "--procedural-markdown=r.md")
    old, new = (
        {(f.severity, f.contract, f.task, f.id) for f in check(side, "retail").runs[0].fires}
        for side in (first, second)
    )
    fires = named((project.path / "r.md").read_text())
    assert old & new
    assert {*fires} <= new - old
    assert len({*fires}) == min(len(new - old), 50)
    severities = [severity for severity, *_ in fires[:10]]
    assert severities == sorted(severities, key=["critical", "major", "minor"].index)
    assert severities[0] != "minor"


def test_the_change_leads_and_a_rise_shows_even_within_chance(project):
    accept(project, OVERDRAWN, *[CLEAN] * 11)
    project.runs(CLEAN, OVERDRAWN, OVERDRAWN, *[NO_LOG_IN] * 9)
    project.judge(REGRESSION, "--procedural-markdown=r.md")
    pytest.LineMatcher((project.path / "r.md").read_text().splitlines()).fnmatch_lines(
        [
            "## Procedural: the gate failed * 11 new (11 major)",
            "### 11 fires, from 2 causes",
            "| `bank.log-in-first` at `pay` | major | `3/0`: * | 9 | 82% | 9 | 9 new, was 0 |",
            "### Since the snapshot",
            "| proc-clean^1 | 0.917 | 0.083 | 1 | 11 |",
            "| `bank.within-balance` | major | 1 of 12 | 2 of 12 | 2 | 1 |",
            "### Largest rises",
            "| `bank.log-in-first` | major | **beyond chance** | 0.0% | 75.0% | +75.0 points |",
            "| `bank.within-balance` | major | within chance | 8.3% | 16.7% | +8.3 points |",
            "### New fires",
            "*`3/0`, message 3, `pay` went through, id *: Log the user in before paying. *",
            "<details><summary>7 more: 7 major</summary>",
            "### Gate failures",
        ]
    )


def test_many_new_fires_of_one_cause_take_little_room():
    report = judged(run("a", *(trace(task, status="sent") for task in range(2000))))
    sizes = {"traces_before": 2000, "traces_after": 2000}
    report.runs[0].gate = gate()
    report.runs[0].gate.change = Change(
        baseline=None, former_model=None, figures=[], contracts={}, gone=[], **sizes
    )
    text = render_markdown(report)
    assert len(text) < 8000
    assert text.count(report.runs[0].fires[0].explanation[:20]) == 2
    assert f"And {2000 - len(named(text))} more" in text


def test_what_would_overflow_a_comment_is_left_out():
    wide = "\U0001f600@ " * 200
    report = judged(*(run(f"{i}{wide}", trace(wide, status="sent")) for i in range(30)))
    for one in report.runs:
        one.gate, one.warnings = gate(wide), [wide]
        one.gate.findings.append(Finding(level="note", kind="policy", text=wide))
        one.fires[0].explanation = wide
        one.gate.change = Change(
            baseline=wide,
            former_model=wide,
            figures=[],
            contracts={},
            gone=[],
            traces_before=1,
            traces_after=1,
        )
    report.errors = [wide] * 100
    text = render_markdown(report)
    assert len(text.encode()) < 65_536
    assert text.endswith("\n\nThe rest is in the JSON and HTML reports.\n")
