import os
import re
import subprocess
import sys
from pathlib import Path

from browsing import in_sight, listed, listed_fires, shop, shown, texts
from made_reports import judged, run, trace

from pytest_procedural._audit.results.report import Finding, GateResult, Report
from pytest_procedural._reports.saving import load_report

MARKUP = '</script><img src=x><b id="injected">&amp; "\'#&run=<!--'


def test_figures_lead_to_their_traces(visit):
    page = visit(shop())
    row = page.locator("#overview .matrix tbody tr").first
    assert shown(row, "xpath=.") == "alpha 4 0.75 0.50 0.50 0.25 1 of 3 1 of 1 1.00 3 0 0"
    for column, tasks in enumerate(["2314", "214", "14", "14", "2", "2", "3", "3214"]):
        row.locator("td a").nth(column).click()
        assert listed(page) == [f"{task}/0 alpha" for task in tasks]
        page.go_back()
    row.locator("td a").last.click()
    assert [task for _, task, _, _ in listed_fires(page)] == ["2", "3", "3"]
    page.go_back()
    page.locator("#overview .heat").get_by_text("100%").click()
    assert listed(page) == ["1/0 beta"]


def test_a_runs_page_draws_each_k(visit):
    page = visit([run("a", trace(1, 0), trace(1, 1, status="sent"))])
    page.locator("a.card").click()
    assert shown(page, "#run-0 .pair tbody") == "1 1.00 0.50 0.50 0.50 2 1.00 0.00 0.00 1.00"
    line = page.locator("#run-0 .joint polyline").get_attribute("points")
    assert line.split() == ["69.0,64.0", "147.0,118.0"]


def test_runs_sort_by_any_figure_and_the_address_keeps_the_order(visit):
    page = visit(
        [
            run("run 10", trace(1), trace(2, status="sent")),
            run("run 2", trace(1, reward=None)),
            run("run 9", trace(1)),
        ]
    )
    names, table = "#overview .matrix tbody th", page.locator("#overview .matrix")
    table.get_by_role("button", name="joint").click()
    assert texts(page, names) == ["run 9", "run 10", "run 2"]
    table.get_by_role("button", name="joint").click()
    assert texts(page, names) == ["run 10", "run 9", "run 2"]  # n/a comes last either way.
    table.get_by_role("button", name="Run").click()
    page.reload()
    assert shown(page, '[aria-sort="ascending"]') == "Run"
    assert texts(page, names) == ["run 2", "run 9", "run 10"]


def test_warnings_are_on_the_first_screen_and_a_shared_one_takes_one_line(visit):
    report = judged(*shop())
    for one in report.runs:
        one.warnings = ["the policy text is another."]
    warned = Finding(level="warning", kind="policy", text="Only warned about.")
    report.runs[0].gate = GateResult(gate="strict", passed=True, findings=[warned])
    page = visit(shop(), report)
    assert texts(page, "#overview .notice.warn li") == [
        "2 runs: the policy text is another.",
        "alpha: Only warned about.",
    ]
    assert in_sight(page.locator("#overview .notice.warn li").last)


def test_each_most_blocked_tool_has_the_counts_of_its_list(open_file, real):
    page = open_file(real[1])
    links = page.locator("#overview .stops td.words a")
    counts = [re.search(r"(\d+) fires? on (\d+) calls?", text) for text in links.all_inner_texts()]
    assert any(found[1] != found[2] for found in counts[:8])
    for position, (fires, calls) in enumerate(found.groups() for found in counts[:8]):
        links.nth(position).click()
        assert len(listed_fires(page)) == int(fires)
        assert re.match(rf"{fires} of \d+ fires, on {calls} call", shown(page, "#found"))
        page.go_back()


def test_blocked_drafts_and_imported_scores_stand_apart(visit):
    page = visit(shop())
    scores = page.locator("#overview section", has_text="Imported scores")
    assert "not recomputed" in scores.inner_text()
    scores.get_by_text("1 of 1").click()
    assert listed(page) == ["4/0 alpha"]
    page.locator("#rows th a").click()
    draft = shown(page, ".draft")
    assert all(part in draft for part in ("never ran", 'drop {"id": 7}', "$0.5000", "Not that"))
    assert "cancel_order" in shown(page, ".draft + .agent")
    assert page.locator(".fire").count() == 0


def test_text_stays_text(visit):
    said = f"{MARKUP} \ud800\u202e"
    runs = [run(MARKUP, trace(MARKUP, said=said, status=MARKUP, imported={"label": MARKUP}))]
    report = judged(*runs)
    report.errors = report.warnings = [f"{MARKUP} `{MARKUP}`"]
    report.contracts["shop.only-pending"].says = MARKUP
    page = visit(runs, report)
    assert MARKUP in shown(page, ".notice.bad")
    page.locator("#overview .matrix td a").first.click()
    page.locator("#filter-run summary").click()
    assert shown(page, "#filter-run label span") == MARKUP
    page.keyboard.press("Escape")
    page.locator("#rows td a").click()
    assert shown(page, ".user .body") == f"{MARKUP} \\ud800\\u202e"
    assert shown(page, "#trace h1") == f"Task {MARKUP}, trial 0"
    assert shown(page, "#position") == "1 of 1"
    assert page.locator("img, #injected").count() == 0


def test_a_report_of_errors_alone(visit):
    page = visit([], Report(errors=["a.json: empty."]))
    assert "a.json: empty." in shown(page, "#overview")
    page.get_by_role("link", name="Fires").click()
    assert listed_fires(page) == []


def test_a_report_of_the_first_release_has_working_links(visit):
    report = load_report(Path(__file__).parents[2] / "stored/1/report.json")
    page = visit([], report, "#view=fires")
    assert len(listed_fires(page)) == sum(len(one.fires) for one in report.runs) > 0
    page.locator("#rows a").first.click()
    assert "Pay no more than the balance." in shown(page, ".fire.chosen")


def test_the_bytes_do_not_depend_on_the_hash_seed():
    code = """if True:
        from browsing import shop
        from made_reports import judged
        from pytest_procedural._reports.html import render_html
        print(ascii(render_html(judged(*shop()), shop())))
    """
    pages = {
        subprocess.check_output(
            [sys.executable, "-c", code],
            env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        for seed in "12"
    }
    [page] = pages
    assert not re.search(rb"https?:", page)
