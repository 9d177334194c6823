import json
from urllib.parse import urlencode

import pytest
from browsing import in_sight, shop, shown, texts
from kit import chat, one
from made_reports import run

from pytest_procedural import check

STATUS = {"status": {"from": "look", "key": "args.id", "value": "result.status"}}


def uses(name, *arguments):
    blocks = [
        {"type": "tool_use", "id": f"c{n}", "name": name, "input": given}
        for n, given in enumerate(arguments)
    ]
    return {"role": "assistant", "content": blocks}


def results(*answers):
    """Anthropic's shape: all the results of a message's calls come in one message."""
    blocks = [
        {"type": "tool_result", "tool_use_id": f"c{n}", "content": answer}
        for n, answer in enumerate(answers)
    ]
    return {"role": "user", "content": blocks}


@pytest.fixture
def first_fire(visit):
    def first_fire(contracts, *messages):
        runs = [run("a", chat(*messages))]
        page = visit(runs, check(runs, contracts), "#view=fires")
        page.locator("#rows a").first.click()
        page.locator(".fire.chosen").wait_for()
        return page

    return first_fire


def test_of_three_results_in_one_message_only_the_one_that_showed_it_is_evidence(first_fire):
    page = first_fire(
        one({"when": {"call": "cancel"}, "require": 'status[args.id] == "open"'}, facts=STATUS),
        uses("look", {"id": "A"}, {"id": "B"}, {"id": "C"}),
        results(*(json.dumps({"n": n, "notes": "x " * 900, "status": "sent"}) for n in range(3))),
        uses("cancel", {"id": "B"}),
    )
    assert page.locator(".cited").count() == 1
    assert texts(page, ".tool mark") == ["sent"]
    page.get_by_role("button", name="message 1").click()
    assert '{"n": 1,' in shown(page, ".cited:focus")
    assert in_sight(page.locator(".tool mark"))


def test_a_fire_at_one_of_three_results_stands_at_that_one(first_fire):
    page = first_fire(
        one({"when": {"result": "look", "if": 'args.id == "C"'}, "at_most": 0}),
        uses("look", {"id": "A"}, {"id": "B"}, {"id": "C"}),
        results("first", "second", "third"),
    )
    assert texts(page, ".fired pre") == ["third"]


LONG = "She said “no”, twice.\nThen " + "more and " * 30


@pytest.mark.parametrize(
    ("require", "answer", "marks"),
    [
        ("not result.locked", '{"open": true, "locked": true}', ['"locked": true']),
        ("result.seats > 1", '{"row": 1, "seats": 1, "x": {"seats": 12}}', ['"seats": 1']),
        ("result.price > 99", '{"price": 60.0, "tax": 60}', ['"price": 60.0']),
        ('result.cover == "yes"', '{"note": "no", "cover":"no"}', ['"cover":"no"']),
        ("not result.locked", "{'open': True, 'locked': True}", ["'locked': True"]),
        ("result.ids == []", '{"ids": [\n 1,\n 2\n]}', ['"ids": [ 1, 2 ]']),
        ('result.note == ""', json.dumps({"note": LONG}), [json.dumps(LONG[:115])[1:-1]]),
    ],
    ids=["true", "1", "60.0", "no", "python", "list", "cut"],
)
def test_short_and_cut_values_are_marked_where_they_stand(first_fire, require, answer, marks):
    contracts = one({"when": {"result": "look"}, "require": require})
    page = first_fire(contracts, uses("look", {}), results(answer))
    assert texts(page, "mark.quoted") == marks


def test_a_count_marks_what_it_was_worked_out_from_and_no_equal_number(first_fire):
    contracts = one({"when": {"message": "agent"}, "require": "len(calls) < 2"})
    page = first_fire(contracts, uses("look", {"id": 2}, {"id": 3}))
    assert texts(page, "mark") == texts(page, "mark.source") == ["look", "look"]
    assert shown(page, ".evidence") == "len(calls) = 2 worked out at message 0"


def test_evidence_for_the_open_fire_leads_back_to_it(visit):
    page = visit(shop(), address="#view=fires&call=refused", size={"width": 1000, "height": 300})
    page.locator("#rows a").click()
    assert shown(page, ".fire:focus").startswith("▲ Fire 2 shop.only-pending major refused")
    assert "cancel_order" in shown(page, ".fired:has(.chosen) .call")
    page.get_by_role("button", name="message 2").click()
    assert shown(page, ":focus").startswith("2 Result get_order")
    page.get_by_text("Evidence for fire 2").click()
    assert in_sight(page.locator(".fire.chosen:focus"))


def test_a_result_is_marked_as_failed_by_the_packs_own_condition(first_fire):
    page = first_fire(
        one({"when": {"call": "look"}, "at_most": 0}, failed_if='result.status == "lost"'),
        uses("look", {}, {}),
        results('{"status": "lost"}', '{"status": "error"}'),
    )
    assert texts(page, ".tool summary") == ["look error of message 0: {}", "look of message 0: {}"]


#: Opens a trace, and follows each piece of evidence to the mark that it lands on.
FOLLOW_ALL = """async address => {
  const old = document.querySelector("#trace h1");
  location.hash = address;
  while (document.querySelector("#trace h1") === old) await new Promise(go => setTimeout(go));
  let landed;
  Element.prototype.scrollIntoView = function () { landed = this; };
  const indexOf = element => +element.closest(".turn").dataset.index;
  return Object.fromEntries([...document.querySelectorAll(".fire")].map(card => [
    new URLSearchParams(card.querySelector("a").hash).get("fire"),
    [indexOf(card), [...card.querySelectorAll(".jump")].map(button => {
      button.click();
      return [indexOf(landed), landed.tagName, button.parentElement.textContent.includes("from")];
    })],
  ]));
}"""


def test_real_fires_of_every_contract_are_placed_and_their_evidence_is_marked(open_file, real):
    report, path = real
    page, unquoted = open_file(path), set()
    for one_run in report.runs:
        last_of_each = {fire.contract: (fire.task, fire.trial) for fire in one_run.fires}
        for task, trial in set(last_of_each.values()):
            address = {"view": "trace", "run": one_run.name, "task": task, "trial": trial}
            cards = page.evaluate(FOLLOW_ALL, urlencode(address))
            for fire in (f for f in one_run.fires if (f.task, f.trial) == (task, trial)):
                place, jumps = cards[fire.id]
                assert place == fire.message
                seen = [item for item in fire.evidence if item.message is not None]
                assert [jump[:2] for jump in jumps] == [[item.message, "MARK"] for item in seen]
                unquoted |= {i.name for i, jump in zip(seen, jumps, strict=True) if not jump[2]}
    # What was copied from the trace is found in it. Only what was worked out is not.
    assert "len(calls)" in unquoted
    copied = ("args.", "order.", "reservation.", "the user said", "the agent said", "strip(text)")
    assert [name for name in unquoted if name.startswith(copied) and " - " not in name] == []
