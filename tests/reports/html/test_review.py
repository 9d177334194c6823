"""A reviewer finds the causes, can act on a fire or an unknown, and is not misled on the way."""

import re

import pytest
from bank import CHAT, CLEAN, NO_LOG_IN, NOT_READ, OVERDRAWN, UNREADABLE
from browsing import PHONE, in_sight, listed, listed_fires, shop, shown, texts, tick
from made_reports import judged, nights, run, trace
from projects import REGRESSION, accept
from scripting import simulation, write_run

from pytest_procedural._audit.results.trends import measure, trend
from pytest_procedural._reports.html import render_trend
from pytest_procedural._traces.model import Message, Trace


@pytest.fixture
def review(project, open_file):
    def review(*options, address="", size=None):
        review.log = str(project.judge("--procedural-html=r.html", *options).stdout)
        return open_file(project.path / "r.html", address, size)

    return review


@pytest.mark.parametrize("size", [None, PHONE], ids=["desktop", "phone"])
def test_the_first_screen_names_the_causes_and_each_leads_to_its_fires(project, review, size):
    accept(project, OVERDRAWN, CLEAN, CLEAN, CLEAN)
    project.runs(OVERDRAWN, NOT_READ, NOT_READ, CLEAN)
    page = review(size=size)
    assert "3 fires in 3 of 4 traces" in shown(page, "#overview h1")
    first, second = texts(page, "#overview .causes tbody tr")
    assert first.startswith("2 fires 67% skipped look-up with get_account at pay 1/0: The agent")
    assert second.endswith("none new, was 1")
    link = page.locator("#overview .causes td a").first
    assert in_sight(link)
    link.click()
    assert [task for _, task, _, _ in listed_fires(page)] == ["1", "2"]


def test_a_card_gives_the_same_waiver_as_the_failure(project, review):
    write_run(project.path / "runs/[a] b.json", [simulation('say "hi" \\', OVERDRAWN)])
    page = review(address="#view=fires")
    page.locator("#rows th a").click()
    assert {shown(page, ".fire .waiver")} == {*re.findall(r"(?m)^  waive: (.*)", review.log)}


def test_an_unknown_shows_its_rule_at_its_message(project, review):
    project.runs("user: Hi.\nagent: Hello.\n" * 15 + UNREADABLE)
    page = review()
    page.locator("#overview .reasons a").click()
    card = page.locator('.turn[data-index="35"] .undecided.chosen')
    assert "Pay no more than the balance. Why: message 35: " in shown(page, ".undecided")
    assert in_sight(card)
    assert {shown(page, ".undecided .waiver")} == {*re.findall(r"(?m)^  waive: (.*)", review.log)}
    page = review(address="#view=trace&run=a&task=0&trial=0")
    assert "Pay no more than the balance." in shown(page, "#trace aside")
    page.locator("#trace aside a").click()
    page.locator(".undecided.chosen").wait_for()
    assert in_sight(page.locator(".undecided.chosen"))


def test_a_replaced_breach_is_not_called_fixed(project, review):
    accept(project, OVERDRAWN)
    project.runs(OVERDRAWN.replace("70", "80"))
    page = review()
    assert shown(page, "#overview .since") == "▲ 1 new 1 replaced"
    page.locator("#overview .since").get_by_text("replaced").click()
    page.locator("#list .gone").wait_for()
    assert texts(page, "#rows td:first-child") == ["major replaced"]


def test_an_unpaired_run_has_no_new_fires(project, review):
    accept(project, OVERDRAWN, *[CLEAN] * 9)
    write_run(project.path / "runs/a.json", [simulation(f"x{n}", OVERDRAWN) for n in range(10)])
    page = review(REGRESSION)
    assert "Fisher's exact test for unpaired samples" in shown(page, "#overview .unpaired")
    assert shown(page, "#overview .worst h2") == "The worst of 10 fires"


def test_a_score_that_idle_traces_lower_says_so(visit):
    idle = Trace(task="idle", messages=(Message(0, "user", "Warmup"),))
    page = visit([run("a", trace(1), idle)])
    assert "did nothing is not clean" in shown(page, "#overview .idle")
    page.locator("#overview .idle a").click()
    assert listed(page) == ["idle/0 a"]


def test_a_warning_leads_to_the_tasks_that_it_names(project, review):
    accept(project, CLEAN, CHAT, CLEAN)
    project.runs(CHAT, CLEAN, NO_LOG_IN)
    page = review()
    warning = page.locator(
        "#overview .notice li:has-text('within-balance decides less in 1 task: 0')"
    )
    warning.get_by_role("link").click()
    assert listed(page) == ["0/0 a"]


@pytest.mark.parametrize(
    "chosen", ["contract=shop.quiet-calls", "severity=major", "tool=cancel_order"]
)
def test_each_count_of_the_verdict_menu_is_that_of_its_list(visit, chosen):
    page = visit(shop(), address=f"#view=traces&{chosen}")
    page.locator("#filter-verdict summary").click()
    boxes = page.locator('#filter-verdict label:has([name="verdict"])')
    counts = boxes.evaluate_all(
        "all => all.map(l => [l.firstChild.value, +l.lastChild.textContent])"
    )
    assert len(counts) > 3
    for verdict, count in counts:
        box = page.locator(f'input[name="verdict"][value="{verdict}"]')
        box.check()
        assert len(listed(page)) == count, verdict
        box.uncheck()


def test_long_names_can_be_read_whole(visit):
    name, task = "run-" + "x" * 150, "task-" + "y" * 150
    page = visit([run(name, trace(task))], address="#view=traces", size=PHONE)
    page.locator("#rows a").click()
    assert shown(page, ".names") == f"{name}::{task}/0"
    assert page.locator(".names").evaluate("p => p.scrollWidth <= p.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_search_trims_spaces_and_finds_runs(visit):
    page = visit(shop(), address="#view=traces")
    page.get_by_label("Search").fill("  beta ")
    assert listed(page) == ["1/0 beta"]
    tick(page, "outcome", "unscored")
    assert listed(page) == ["1/0 beta"]


def test_nothing_covers_the_keyboard_hint_on_a_phone(visit):
    page = visit([run(f"r{n}", trace(1)) for n in range(40)], size=PHONE)
    page.keyboard.press("Tab")
    page.locator("#overview .matrix tbody a").first.focus()
    assert in_sight(page.locator("#arrows"))


@pytest.mark.parametrize("size", [None, PHONE], ids=["desktop", "phone"])
def test_a_trend_marks_where_a_change_began(open_file, tmp_path, size):
    runs = [judged(one).runs[0] for one in nights(2, 1, 24, 25)]
    names = ["<b>8", "9", "10", "11"]
    (tmp_path / "t.html").write_text(render_trend(trend(names, [*map(measure, runs)])), "utf-8")
    page = open_file(tmp_path / "t.html", size=size)
    assert "From <b>8 to 11" in shown(page, ".lede")
    assert "worse From 10 on, shop.only-pending rose from 0.037 to 0.613." in texts(
        page, "#changes li"
    )
    page.locator("#changes").get_by_text("shop.only-pending").click()
    chart = page.locator(".trend:target")
    xs = [float(dot.get_attribute("cx")) for dot in chart.locator("circle").all()]
    assert xs[1] < float(chart.locator(".shift line").get_attribute("x1")) < xs[2]
    assert chart.locator(".interval").count() == 4
    assert "worse 0.600 0.439-0.743" in texts(page, "tr:has-text('shop.only-pending') td")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
