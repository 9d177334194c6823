import json

import pytest
from kit import chat, one, verdict

from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.masking.stand_ins import StandIns, in_contents, key_in

DATA = [
    {"password": 'mad"eup\\7', "pin": 4821, "user": "ada"},
    json.dumps({"pin": 4821, "note": 'It is mad"eup\\7.'}),
    "The PIN was 4821, and the card 4111 1111 1111 1111.",
]


def stand_ins(*parts, key="k"):
    return StandIns(Mask(parts=parts), lambda: key)


def test_equal_values_get_equal_stand_ins_and_json_stays_json():
    args, result, text = hidden = stand_ins(DATA).hide(DATA)
    assert not any(part in str(hidden) for part in ("eup", "4821", "4111"))
    assert json.loads(result) == {"pin": args["pin"], "note": f"It is {args['password']}."}
    assert args["pin"].removesuffix("-n") in text
    assert stand_ins(hidden).hide(hidden) == hidden != stand_ins(DATA, key="other").hide(DATA)


def test_a_credential_comes_back_once_it_is_met_even_without_its_name():
    hidden, other = stand_ins(DATA).hide(DATA), stand_ins()
    assert other.restore(hidden) == hidden
    assert not other.recognise("Nothing of the kind.")
    assert other.recognise([{"p": 'mad"eup\\7'}, "4821, 4111 1111 1111 1111"])
    assert other.restore(hidden) == DATA


def test_the_frame_of_a_record_is_left_alone():
    record = {"role": "user", "content": "user", "tool_calls": [{"arguments": {"pwd": "user"}}]}
    hidden = in_contents(record, stand_ins(record).hide)
    assert hidden["role"] == "user" != hidden["content"]


def test_a_folders_key_is_made_once_for_its_owner(tmp_path, monkeypatch):
    assert key_in(tmp_path) == key_in(tmp_path)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600]
    monkeypatch.setenv("PROCEDURAL_STAND_IN_KEY", "shared")
    assert key_in(tmp_path) == "shared"


ARGS = {"password": "Madeup77", "new_password": "Madeup77", "pin": 4821, "to": "ada"}
SCHEMA = {"properties": {"pin": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("require", "decided"),
    [
        ("args.password == args.new_password", True),
        ("args.password != args.new_password", True),
        ("args.password in text", True),
        ('args.password != ""', True),
        ('seen(args.password) and args.to == "ada"', True),
        ('"hello" in text and "promise" not in text and not matches(text, "sorry|alas")', True),
        ("len(args.password) >= 12", False),
        ('args.password != "Madeup77"', False),
        ('args.password not in ["Madeup77"]', False),
        ('"ada" not in args.password', False),
        ('startswith(args.password, "M")', False),
        ("args.pin > 1000", False),
        ("args.pin == 4821", False),
        ('not matches(text, "[A-Z][a-z]+\\\\d\\\\d")', False),
        ("len(schema_problems) == 0", False),
    ],
)
def test_a_replay_gives_the_same_verdict_or_unknown(require, decided):
    pack = one({"when": {"call": "t"}, "require": require}, tools={"t": {"parameters": SCHEMA}})
    call = {"id": "1", "name": "t", "arguments": ARGS}
    message = {"role": "assistant", "content": "hello Madeup77", "tool_calls": [call]}
    real = verdict(pack, chat(message))
    replayed = verdict(pack, chat(in_contents(message, stand_ins(message).hide)))
    assert real != "unknown"
    assert replayed == (real if decided else "unknown")


def test_a_credential_that_is_a_parameters_default_is_hidden():
    properties = {"api_key": {"type": "string", "default": "k-93jfa8s7d"}, "size": {"default": 500}}
    record, stand_ins = {"tools": [{"properties": properties}]}, StandIns(Mask(), key=lambda: "k")
    hidden = in_contents(record, stand_ins.hide)
    assert "k-93jfa8s7d" not in str(hidden)
    assert hidden["tools"][0]["properties"]["size"] == {"default": 500}
    assert in_contents(hidden, stand_ins.restore) == record
