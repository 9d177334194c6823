import re
import textwrap
from pathlib import Path

import pytest
from kit import HEAD

from pytest_procedural._cli import main
from pytest_procedural._engine.expressions.fields import FIELDS
from pytest_procedural._engine.expressions.functions import FUNCTIONS
from pytest_procedural._engine.language import spec
from pytest_procedural._engine.speech.english import CLAIMS

DOCS = Path(__file__).resolve().parents[2] / "docs"
MANUAL = "".join((DOCS / page).read_text("utf-8") for page in ("language.md", "saying.md"))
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
    models = {*spec.Spec.__subclasses__()} - {spec.ConfirmedSpec, spec.WordsSpec}
    keys = {key.encode_name for model in models for key in spec.keys_of(model)}
    # The lists that are no longer read still load, and are in no manual.
    keys -= {key.encode_name for key in spec.keys_of(spec.ClaimWordsSpec)} - {*CLAIMS}
    code = " ".join([*BLOCKS, *re.findall(r"`([^`\n]+)`", MANUAL)])
    assert {*keys, *FIELDS, *FUNCTIONS} - {*re.findall(r"\w+", code)} == set()
