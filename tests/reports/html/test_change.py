"""What the page says of a run beside its snapshot."""

import shutil
from collections import Counter

import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN, UNREADABLE
from browsing import in_sight, key_of, listed, listed_fires, shown, texts, tick
from made_reports import shard
from projects import UPDATE, accept

from pytest_procedural import check, load_traces
from pytest_procedural._cli import main
from pytest_procedural._reports.html import render_html, transcripts
from pytest_procedural._reports.saving import load_report

ROW = "#overview .contracts tr:has-text('bank.within-balance')"


@pytest.fixture(params=["pytest", "check"])
def review(request, project, open_file):
    """Judges the project's runs, by either front, and opens the page."""

    def review():
        if request.param == "pytest":
            project.judge("--procedural-html=report.html")
        else:
            main(["check", "runs", "--html=report.html"])
        return open_file(project.path / "report.html")

    return review


def tasks(page):
    return [task for _, task, _, _ in listed_fires(page)]


def test_a_gate_failure_leads_to_the_new_fire_alone(project, review):
    accept(project, OVERDRAWN)
    project.runs(OVERDRAWN, OVERDRAWN)
    page = review()
    assert "No snapshot" not in shown(page, "#overview")
    assert shown(page, "#overview .worst h2") == "1 new fire"
    page.locator("#overview .notice.bad").get_by_text("See the new fires").click()
    assert tasks(page) == ["1"]
    assert texts(page, "#rows td:first-child") == ["major new"]
    page.get_by_text("Clear the filters").click()
    page.get_by_text("2 of 2 fires").wait_for()
    tick(page, "state", "accepted")
    assert tasks(page) == ["0"]
    assert texts(page, "#rows td:first-child") == ["major accepted"]


def test_two_new_fires_and_two_fixed_are_not_the_same(project, review):
    accept(project, OVERDRAWN, OVERDRAWN, CLEAN, CLEAN, NO_LOG_IN)
    project.runs(CLEAN, CLEAN, OVERDRAWN, OVERDRAWN, NO_LOG_IN)
    page = review()
    assert sorted(texts(page, "#overview .contracts .since")) == ["same", "▲ 2 new ▼ 2 fixed"]
    assert shown(page, "#overview .change tbody").startswith("a 2 1 0 2 0 0 5 → 5 1.00 → 1.00")
    page.locator(ROW).get_by_text("2 new").click()
    assert tasks(page) == ["2", "3"]
    page.go_back()
    page.locator(ROW).get_by_text("2 fixed").click()
    page.get_by_role("heading", name="Gone fires").wait_for()
    assert texts(page, "#rows td:last-child") == ["0/0 a", "1/0 a"]


def test_an_improvement_leads_to_the_trace_that_improved(project, review):
    accept(project, CLEAN, OVERDRAWN)
    project.runs(CLEAN, CLEAN)
    page = review()
    assert shown(page, "#overview .worst h2") == "No new fires"
    page.locator("#overview li", has_text="improved").get_by_role("link").click()
    page.locator(".list.gone a").click()
    assert shown(page, "#trace h1") == "Task 1, trial 0"
    assert "fixed bank.within-balance" in shown(page, "#trace .gone")
    assert "has no fire" not in shown(page)


def test_a_fire_is_lost_and_not_fixed_with_its_trace_or_its_evidence(project, open_file):
    accept(project, OVERDRAWN, OVERDRAWN)
    project.runs(UNREADABLE)
    project.judge("--procedural-html=report.html", "--procedural-json=report.json")
    page = open_file(project.path / "report.html")
    page.locator(ROW).get_by_text("2 lost").click()
    page.locator(".list.gone").wait_for()
    assert texts(page, "#rows td:last-child") == ["0/0 a", "1/0, not in this report a"]
    part = shard(load_report(project.path / "report.json"), (1, 2))
    assert "Since snapshot" not in render_html(part, [])


def test_a_waived_fire_says_why_and_its_trace_counts_as_clean(project, open_file):
    accept(project, CLEAN, CLEAN)
    project.runs(OVERDRAWN, OVERDRAWN)
    project.ini('procedural_waivers = bank.within-balance task=1 wrong=true reason="A credit line"')
    project.judge("--procedural-html=report.html")
    page = open_file(project.path / "report.html")
    assert shown(page, ROW).endswith("2 ▲ 1 new 1 1 2 2 0")
    page.locator("#overview .matrix td a").nth(2).click()
    assert listed(page) == ["1/0 a"]
    page.go_back()
    page.locator("#overview").get_by_text("See the waived fires").click()
    assert tasks(page) == ["1"]
    page.locator("#rows a").click()
    assert "waived as wrong: A credit line" in shown(page, ".fire .reason")


def test_a_new_fire_keeps_its_transcript_before_an_accepted_one(project, monkeypatch):
    accept(project, OVERDRAWN, CLEAN)
    runs = load_traces(project.runs(OVERDRAWN, OVERDRAWN).parent)
    project.judge("--procedural-json=report.json")
    report = load_report(project.path / "report.json")
    whole = transcripts.collect(report, runs).packed
    monkeypatch.setattr(transcripts, "BUDGET", sum(map(len, whole.values())) - 1)
    assert [*transcripts.collect(report, runs).packed] == [(0, 1)]


def test_the_figure_without_minor_fires_stands_beside_and_leads_to_its_traces(open_file, real):
    report, path = real
    run, page = report.runs[0], open_file(path)
    beside = page.locator("#overview .matrix .beside").first
    assert beside.inner_text() == f"({run.without_minor.clean_k[1]:.2f})"
    beside.click()
    assert len(listed(page)) == round(run.without_minor.clean_k[1] * run.traces)


def test_with_another_real_run_in_its_place_exactly_the_new_fires_are_named(
    project, review, shared
):
    shutil.rmtree(project.path / "contracts")
    (target := project.path / "runs/retail.json").parent.mkdir()
    first, second = (shared / f"traces/tau2/retail-gpt-4o-repeats/run{n}.json" for n in "12")
    shutil.copyfile(first, target)
    assert project.judge(UPDATE, "--procedural-items=trace").ret == 0
    shutil.copyfile(second, target)
    page = review()
    before, after = (
        Counter(("retail", *key_of(run, fire)[1:]) for fire in run.fires)
        for run in (check(path).runs[0] for path in (first, second))
    )
    new = sorted((after - before).elements())
    assert 0 < len(new) < after.total()
    assert shown(page, "#overview .worst h2") == f"{len(new)} new fires"
    assert shown(page, "#overview .worst tbody td") == "critical"
    page.set_viewport_size({"width": 1280, "height": 900})
    assert in_sight(page.locator("#overview .causes tbody a").first)
    on_the_overview = texts(page, "#overview .worst tbody th")
    page.locator("#overview").get_by_text(f"All {len(new)} new fires").click()
    assert sorted(listed_fires(page)) == new
    assert texts(page, "#rows th")[:10] == on_the_overview
