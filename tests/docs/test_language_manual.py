import re
import textwrap
from pathlib import Path

import pytest
from kit import HEAD, outcome, script

from pytest_procedural import load_contracts
from pytest_procedural._cli import main
from pytest_procedural._engine.expressions.fields import FIELDS
from pytest_procedural._engine.expressions.functions import FUNCTIONS
from pytest_procedural._engine.language import spec
from pytest_procedural._engine.speech.english import CLAIMS, CONSENT

DOCS = Path(__file__).resolve().parents[2] / "docs"
PAGES = ("language.md", "saying.md", "coding.md", "unknown.md")
MANUAL = "".join((DOCS / page).read_text("utf-8") for page in PAGES)
BLOCKS = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize(
    "block", BLOCKS, ids=lambda block: re.findall(r"[\w-]+", block)[3 * ("pack:" in block)]
)
def test_each_block_loads_and_does_what_its_examples_say(block, tmp_path, capsys):
    assert "examples:" in block
    whole = block if "pack:" in block else f"{HEAD}contracts:\n{textwrap.indent(block, '  ')}"
    (path := tmp_path / "block.yaml").write_text(whole, "utf-8")
    main(["lint", str(path)])
    assert capsys.readouterr().out.endswith(" in 1 pack: 0 errors, 0 warnings.\n")


def test_every_key_name_and_function_is_in_the_manual():
    keys = {key.encode_name for model in spec.Spec.__subclasses__() for key in spec.keys_of(model)}
    # The lists that are no longer read still load, and are in no manual.
    keys -= {key.encode_name for key in spec.keys_of(spec.ClaimWordsSpec)} - {*CLAIMS}
    keys -= {key.encode_name for key in spec.keys_of(spec.WordsSpec)} - {*CONSENT}
    code = " ".join([*BLOCKS, *re.findall(r"`([^`\n]+)`", MANUAL)])
    assert {*keys, *FIELDS, *FUNCTIONS} - {*re.findall(r"\w+", code)} == set()


def test_the_reader_of_words(tmp_path):
    (source,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    exec(source, hooks := {})
    block = next(block for block in BLOCKS if "confirmed: {}" in block)
    (pack := tmp_path / "pack.yaml").write_text(f"{HEAD}contracts:\n{textwrap.indent(block, '  ')}")
    lines = "agent: Shall I cancel order 1?", "user: +1", 'cancel_order(order_id="1")'
    reader = {"read_speech": hooks["pytest_procedural_speech"]()}
    assert outcome(load_contracts(pack), script(*lines)).unknown
    found = outcome(load_contracts(pack, functions=reader), script(*lines))
    assert not found.unknown
    assert not found.breaches
