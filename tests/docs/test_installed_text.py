"""A wheel has no manual, so nothing that the package prints or writes may send a user there."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]
NAMES = "|".join(re.escape(page.name) for page in PAGES)
POINTER = re.compile(
    rf"\bdocs/|(?<![\w.-])({NAMES})|\b([Ss]ee|in) the (manual|docs|documentation|guide|README)\b"
)


def texts(path):
    """What a user may be shown of a file: the strings of Python, and all of any other."""
    text = path.read_text("utf-8")
    if path.suffix != ".py":
        return text.splitlines()
    constants = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    return [node.value for node in constants if isinstance(node.value, str)]


@pytest.mark.parametrize("folder", ["pytest_procedural", "contracts"])
def test_nothing_in_the_wheel_points_to_a_page(folder):
    files = [p for p in (ROOT / folder).rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    assert files
    assert [
        (path.name, text) for path in files for text in texts(path) if POINTER.search(text)
    ] == []


@pytest.mark.parametrize("text", ["See docs/gone.md.", "formats.md has them.", "See the manual."])
def test_a_pointer_is_found(text, tmp_path):
    (path := tmp_path / "module.py").write_text(f'raise ValueError(f"{{path}}: {text}")')
    assert any(map(POINTER.search, texts(path)))
