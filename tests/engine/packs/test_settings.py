import pytest
from kit import verdict

from pytest_procedural import InputError, load_contracts

BASE = """
version: 1
pack: p
settings: {allowed: [a], other: b}
contracts:
  c: {says: A rule., when: {call: f}, require: args.x in allowed or args.x == other}
"""


@pytest.fixture
def tuned(tmp_path):
    (tmp_path / "p.yaml").write_text(BASE)

    def write(values, name="team", include="p.yaml"):
        text = f"version: 1\npack: {name}\ninclude: {include}\nwith: {values}\n"
        (path := tmp_path / f"{name}.yaml").write_text(text)
        return path

    return write


def allowed(*packs):
    contracts = load_contracts(*packs)
    return "".join(x for x in "abcd" if verdict(contracts, f"f(x='{x}')") == "passed")


def test_an_including_pack_replaces_or_extends_a_setting(tuned, tmp_path):
    assert allowed(tmp_path / "p.yaml") == "ab"
    assert allowed(tuned("{allowed: c, other: d}")) == "cd"
    assert allowed(tuned("{allowed: [..., c]}")) == "abc"
    assert allowed(tuned("{allowed: [..., d]}", "outer", "team.yaml")) == "abcd"


def test_the_tuned_pack_goes_before_the_plain_one(tuned, tmp_path):
    assert allowed(tuned("{allowed: c}"), tmp_path / "p.yaml") == "bc"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("{alowed: c}", "team.yaml:4: .* Did you mean `allowed`"),
        ("{other: [c]}", "`other` must be text, not a list"),
        ("{allowed: [1]}", "each of `allowed` must be text, not a number"),
    ],
)
def test_a_bad_setting_is_refused(tuned, values, cause):
    with pytest.raises(InputError, match=cause):
        load_contracts(tuned(values))


def test_two_packs_cannot_tune_the_same_one(tuned):
    with pytest.raises(InputError, match="tunes `p` too"):
        load_contracts(tuned("{other: c}"), tuned("{other: d}", "second"))
