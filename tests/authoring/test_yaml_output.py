from pathlib import Path

import pytest
from kit import load_yaml

from pytest_procedural._authoring.yaml_output import flow, line

ODD = [
    *["", " ", "*", "a*", "[x]", "writes", "start", "class", "true", "1e3", "no", "a: b", "a #b"],
    *['"', "'", "\\", "{x}", "a\nb", "\0", "\x85", "\u2028", "\ufeff", "\ud800", "😀", "获取", "ﬁ"],
    *["x" * 2000, "mcp__a__", "mcp__a__mcp__b__c", "a-b", "a.b", "A_B", "ß", "-", "_", "a,b"],
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "text", [text for text in ODD if len(text) < 100 and text != "\ud800"], ids=ascii
)
def test_any_text_is_read_back_as_it_was_written(text):
    value = {text: [text, f"a {text} b", 1e-7, -1, None, True]}
    Path("x.yaml").write_text(
        f"a: {flow(value)}\nb: {line(f'a {text} b')}\nc: {line(text)}", "utf-8"
    )
    assert load_yaml(Path("x.yaml"))[0] == {"a": value, "b": f"a {text} b", "c": text}
