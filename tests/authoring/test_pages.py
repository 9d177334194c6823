from pathlib import Path

import pytest

from pytest_procedural._cli import main

PAGES = Path(__file__).resolve().parents[2] / "docs" / "packs"
PACK = """\
version: 1
pack: shop
contracts:
  once: {says: Refund `a|b` once., source: Refunds, when: {call: refund}, at_most: 1}
  never: {says: "<b>No</b> [x](y) |\\n*ever*.", enabled: false, when: {call: wipe}, at_most: 0}
undecidable:
  - {source: Refunds, says: Be fair., why: Fairness takes judgement.}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop.yaml").write_text(PACK)


def test_rules_stand_under_their_headings_and_text_stays_text():
    assert main(["lint", "shop.yaml", "--docs=out"]) == 0
    lines = Path("out/shop.md").read_text().splitlines()
    assert [line for line in lines if line.startswith(("## ", "| ")) and "| Rule" not in line] == [
        "## Refunds",
        r"| Refund `a\|b` once. | `shop.once` (major, `forbidden_edges`) |",
        "| Be fair. | Not checked. Fairness takes judgement. |",
        "## Other rules",
        r"| `<b>No</b>` `[x](y`) `\|` `*ever*`. | "
        "`shop.never` (major, `forbidden_edges`, switched off) |",
    ]


def test_only_its_own_pages_are_replaced():
    assert [main(["lint", "shop.yaml", "--docs=."]) for _ in range(2)] == [0, 0]
    Path("shop.md").write_text("Mine.")
    assert main(["lint", "shop.yaml", "--docs=."]) == 2
    assert Path("shop.md").read_text() == "Mine."


@pytest.mark.slow
def test_the_pages_of_the_built_in_packs_are_current():
    main(["lint", "--docs=out"])
    fresh, kept = (
        {p.name: p.read_text("utf-8") for p in d.iterdir()} for d in (Path("out"), PAGES)
    )
    assert kept == fresh, "Run `procedural lint --docs docs/packs`."


def test_a_long_rule_is_shown_whole():
    rule = "Be fair" + " and kind" * 100 + "."
    Path("shop.yaml").write_text(PACK.replace("Be fair.", rule))
    assert main(["lint", "shop.yaml", "--docs=out"]) == 0
    assert f"| {rule} |" in Path("out/shop.md").read_text()
