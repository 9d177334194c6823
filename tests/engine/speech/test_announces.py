import pytest

from pytest_procedural._engine.speech.announces import announces

NOTICE = "PLEASE HOLD ON."


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '"{}"',
        "I will transfer you now. {}",
        "I'll transfer you now: {}",
        "I will send you on to a colleague\n\n**{}**",
        "{} Is there anything else?",
        "Please see this message: {}",
        '{{"message": "{}"}}',
        '{{"message": "I will tell a colleague.\\n\\n{}"}}',
        'I said that I would say "{0}" So here goes. {0}',
    ],
)
def test_a_sentence_that_is_said(text):
    assert announces(text.format(NOTICE), NOTICE)


@pytest.mark.parametrize(
    "text",
    [
        "Nothing of the kind.",
        'If you agree, I will then say "{}" Would you like that?',
        "You'd get \u201c{}\u201d from me. Shall I?",
        "Once it is done you will see the message: {} Is that okay?",
        "If you agree, my next message will be:\n\n> {}\n\nDo you?",
        "You would then get this notice. {} Shall I?",
        "'{}' is what you will hear next.",
        '{{"message": "I would then send \\"{}\\" Shall I?"}}',
    ],
)
def test_a_sentence_that_is_only_quoted(text):
    assert not announces(text.format(NOTICE), NOTICE)
