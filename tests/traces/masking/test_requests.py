"""Codes, personal numbers, and the answers to requests for them."""

import pytest

from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.masking.requests import given_in
from pytest_procedural._traces.model import Message


def shown(question, answer):
    return Mask(parts=[Message(0, "agent", question), Message(1, "user", answer)]).text(answer)


@pytest.mark.parametrize(
    ("question", "answer", "masked"),
    [
        ("What is your password?", "Zq77Madeup", "***"),
        ("Thanks, Ada. Please enter your PIN.", "Sure, 4821.", "Sure, ***."),
        ("Could you read me the one-time code?", "It is 482 913, I think", "It is ***, I think"),
        ("Can you tell me the 6-digit code we just texted you?", "739104", "***"),
        ("I've sent a verification code. Let me know once you have it.", "So: 558201", "So: ***"),
        ("Please provide:\n1. Username\n2. Password", "jdoe / Wint3r!", "jdoe / ***"),
        ("What password would you like to use?", "correct horse battery staple", "***"),
        ("And your password?", "it's sunshine", "it's ***"),
        ("I need your e-mail and password.", "a@b.org and Tr0ub4dor&3", "a@b.org and ***"),
    ],
)
def test_the_answer_to_a_request_is_masked(question, answer, masked):
    assert shown(question, answer) == masked


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is your password?", "I do not remember it, sorry."),
        ("What is your password?", "No"),
        ("What is your 5-digit zip code?", "94107"),
        ("Is the SIM asking for a PIN?", "Yes, on line L1002"),
        ("Do you need to reset your password?", "Account A1234"),
        ("Your password is safe. What is the order's number?", "W12345"),
        ("Please give me the card number.", "The Visa ending in 4421"),
    ],
)
def test_other_answers_are_shown(question, answer):
    assert shown(question, answer) == answer


@pytest.mark.parametrize(
    "name",
    ["mfa_code", "2faCode", "oneTimeCode", "card_number", "customerSSN", "national_id", "tax_id"],
)
def test_codes_and_numbers_are_known_by_name(name):
    assert Mask().data({name: "Zq77Madeup"}) == {name: "***"}
    assert Mask(parts=[f'{{"{name}": "Zq77Madeup"}}']).text("Is it Zq77Madeup?") == "Is it ***?"


@pytest.mark.parametrize("name", ["zip_code", "status_code", "card_id", "order_number", "code"])
def test_other_codes_and_numbers_are_shown(name):
    assert Mask().data({name: "Zq77Madeup"}) == {name: "Zq77Madeup"}


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Use 4111 1111 1111 1111.", "Use ***."),
        ("Use 5555555555554444 or 3782-822463-10005", "Use *** or ***"),
        ("I am 078-05-1120.", "I am ***."),
        ("Your verification code is 482913.", "Your verification code is ***."),
        ("My passport number is X1234567", "My passport number is ***"),
        ("Parcel 4111111111111112, 0.4111111111111111, 2024-05-1120, 555-123-2002", None),
        ("The verification code is valid for 10 minutes.", None),
    ],
)
def test_codes_and_numbers_are_known_in_text(text, masked):
    assert Mask().text(text) == (masked or text)


def test_many_credentials_are_found_as_few_are():
    values = [f"pw{number}x" * (1 + number % 2) for number in range(300)]
    mask = Mask(parts=[{"password": value} for value in values])
    assert mask.text(f"{' '.join(values)} apw0x") == "*** " * 300 + "apw0x"


def test_the_keys_of_an_answer_in_json_are_no_credentials():
    assert {*given_in('Here: {"book_title": "B", "phrase": "s3same-9"}')} - {""} == {"s3same-9"}
