"""What the tests of the HTML report share: small runs to show, and ways to read the page."""

import os
import shutil

import pytest
from made_reports import run, trace

from pytest_procedural._traces.model import BlockedDraft, Call

PHONE = {"width": 390, "height": 800}


def shop():
    draft = BlockedDraft(
        3, ("shop.only-pending",), "Not that one.", "", (Call("drop", {"id": 7}),), 0.5
    )
    return [
        run(
            "alpha",
            trace(1),
            trace(2, status="sent"),
            trace(3, status="sent", refused=True, chatty=True, reward=0.0),
            trace(4, blocked=(draft,), imported={"compliant": True}),
        ),
        run("beta", trace(1, chatty=True, reward=None, complete=False)),
    ]


def program(*names):
    """The path of a browser or a driver. Without it a test is skipped, and in CI it fails."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]} on PATH")


def shown(page, selector="#trace"):
    page.locator(selector).first.wait_for()
    return " ".join(page.locator(selector).first.inner_text().split())


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def listed(page):
    """The trace and the run of each row in the list of traces."""
    page.locator("#list .traces").wait_for()
    return [" ".join(row.split()[:2]) for row in texts(page, "#rows tr")]


def listed_fires(page):
    """The run, the trace and the fire's id of each row in the list of fires, on all its pages."""
    page.locator("#list .fires").wait_for()
    while page.locator("#more").is_visible():
        page.locator("#more").click()
    return [
        (link["run"], link["task"], int(link["trial"]), link["fire"])
        for link in page.locator("#rows th a").evaluate_all(
            "links => links.map(a => Object.fromEntries(new URLSearchParams(a.hash.slice(1))))"
        )
    ]


def key_of(run, fire):
    """A fire as `listed_fires` gives it."""
    return run.name, fire.task, fire.trial, fire.id


def tick(page, name, *values, exclude=False):
    """Chooses values in a filter's menu."""
    page.locator(f"#filter-{name} summary").click()
    for value in values:
        page.locator(f'input[name="{name}"][value="{value}"]').check()
    if exclude:
        page.locator(f"#filter-{name}").get_by_label("Exclude").check()
    page.keyboard.press("Escape")


def in_sight(locator):
    """Whether the start of an element is in the window, with nothing over it."""
    return locator.evaluate(
        """element => {
          const { left, top, height } = element.getClientRects()[0];
          const found = document.elementFromPoint(left + 4, top + Math.min(height / 2, 8));
          return element.contains(found);
        }"""
    )
