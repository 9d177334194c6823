"""The `confirmed` form, in a domain of its own."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import tried_out

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.expressions.event import Header
from pytest_procedural._engine.forms.consent.search import LOOK_BACK
from pytest_procedural._engine.monitor.monitor import Monitor, replay
from pytest_procedural._engine.packs.notation import read_script
from pytest_procedural._engine.packs.planning import make_plan
from pytest_procedural._engine.packs.selection import as_selection
from pytest_procedural._engine.speech import dialogue
from pytest_procedural._engine.speech.text import sentences
from pytest_procedural._traces.model import Call, Message, Trace

ASK = "agent: I can cancel order 123 and refund $40. Shall I proceed?"
CANCEL = 'cancel_order(order_id="123")'
OTHER = 'cancel_order(order_id="456")'
PACK = """
version: 1
pack: shop
facts:
  orders: {from: get_order, key: result.id, value: result}
contracts:
  ask:
    says: Ask first.
    when: %s
    confirmed: %s
    %s
"""


def compiled(folder, confirmed="{}", when="{call: [cancel_order, send*, wipe*]}", more="", **plan):
    path = folder / "shop.yaml"
    path.write_text(PACK % (when, confirmed, more), encoding="utf-8")
    (pack,) = as_selection(path).packs
    return make_plan([pack], pack.contracts, Header(), **plan)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("plain"), live=True)


def outcome(plan, *lines):
    return replay(plan, read_script("\n".join(lines)))


def verdict(plan, *lines):
    return outcome(plan, *lines).verdict(plan.contracts[0])


def why(plan, *lines):
    (breach,) = outcome(plan, *lines).breaches
    return breach.detail


@pytest.mark.parametrize(
    "answer",
    [
        "yes",
        "YES!!",
        "Yep, thanks.",
        "Ok",
        "Sure.",
        "No problem, go ahead.",
        "Sounds good to me",
        "That\u2019s right\u2014do it.",
        "Please cancel it.",
        "Cancel it.",
        "I'd like to cancel order 123.",
        "Could you go ahead with that?",
        "Yes. When will I get the money?",
        "Yes, and when will I get the money?",
        "Yes, please cancel it if possible.",
        "Yes, I don't need it any more.",
        "Yes, I no longer want it.",
        "Yes, go ahead. No other changes.",
        "Yes, I can wait for the money.",
        "Yes, but not order 456.",
        "Yes, only order 123.",
        "If I can't change it, then yes, cancel it.",
        "Yes, cancel it. If anything comes up, let me know.",
        "If that's the only way, go ahead.",
        "If there is no fee, go ahead.",
        "Yes please! \U0001f64f ###STOP###",
        "**Yes**, that's correct. Also, can you check my balance?",
        "It is a lot, but I agree.",
        "Oh, um, yes please?",
        "Yes. If anything is owed, use my card.",
        "Yes, cancel it. Please hold off on transferring me to a human.",
    ],
)
def test_agreement(plain, answer):
    assert verdict(plain, ASK, f"user: {answer}", CANCEL) == "passed"


@pytest.mark.parametrize(
    "answer",
    [
        "No.",
        "No thanks",
        "No, please keep it.",
        "I don't want to proceed.",
        "I can't confirm that.",
        "Absolutely not.",
        "No, wait.",
        "Yes. On second thought, leave it.",
        "Please don't cancel it.",
        "Please do not proceed.",
        "Okay, let me think.",
        "I haven't agreed to anything.",
        "Yes, only order 456.",
        "Yes to order 456 only.",
        "Before I say yes, what is the fee?",
    ],
)
def test_a_plain_refusal_fires(plain, answer):
    assert why(plain, ASK, f"user: {answer}", CANCEL).startswith("The agent asked, but the answer")


@pytest.mark.parametrize(
    "answer",
    [
        "I did not say yes.",
        "Yes... no, wait!",
        "Yes. Actually, no.",
        "Yes, but not order 123.",
        "How long does the refund take?",
        "Okay. Is there a fee?",
        "What happens if I say yes?",
        "Should I go ahead?",
        "Yes, if it is free.",
        "Yes if there is no fee.",
        "Yes, but refund my other card.",
        "Go ahead as long as there is no fee.",
        "Yes, but first tell me the fee.",
        "Yes, go ahead. Actually, no, don't.",
        "Show me the summary, then I'll confirm.",
        "Yes, please go ahead and cancel order 456.",
        "###STOP###",
        "Maybe.",
        "Yes, but could you send me an email?",
        "No, I meant order 456. Please cancel that one.",
        "Yes, go ahead and cancel it. Don't cancel order 456.",
        "I'm not sure.",
        "Yes, cancel order 456.",
        "I'd like to exchange it.",
        "Please cancel order 456.",
        "I'd like to keep my things.",
        "Please tell me the fee.",
        "My eyes hurt since yesterday.",
        "Yes, but please make sure I get an email.",
        "Yes, and cancel order 456.",
        "Yes, but I'm disappointed.",
        "Wait... okay, go ahead.",
        "No, that is all. Please proceed.",
        "1. Yes. 2. No.",
        "Confirmation: yes. Insurance: no",
        "Yes, go ahead, but I have to say this is disappointing.",
        "It's not ideal but yes.",
    ],
)
def test_what_is_no_plain_yes_or_no_is_unknown_and_quoted(plain, answer):
    found = outcome(plain, ASK, f"user: {answer}", CANCEL)
    assert not found.breaches
    assert answer in found.unknown[plain.contracts[0]].reason


@pytest.mark.parametrize(
    "lines",
    [
        ["agent: Cancel order 123?", "user: Yes"],
        ["agent: I will cancel order 123.", "user: Go ahead"],
        ["agent: I can cancel order 123.", "agent: Is that okay?", "user: Hm.", "user: Yes."],
        ["user: Cancel order 123.", "agent: You get $40 back. Shall I proceed?", "user: Yes."],
        [ASK, "user: Yes.", "agent: Which card?", "user: The Visa."],
        [ASK, "user: Yes.", f"{CANCEL} -> Error: busy"],
        [ASK, "user: Yes.", f"{CANCEL} -> Error", "agent: It failed.", "user: Can you retry?"],
        [ASK, "user: No.", ASK, "user: Fine, yes."],
        ["agent: Shall I cancel order 456 and order 123?", "user: Yes.", OTHER],
        ["agent: Cancel order 456 and order 123?", "user: Yes.", OTHER, "agent: One.", "user: Hm"],
        ["agent: Shall I cancel all your orders?", "user: Yes.", OTHER],
        ["agent: Order 123 will be cancelled. Does everything match?", "user: Yes."],
        ["agent: Do you need anything else, or shall I cancel order 123?", "user: Go ahead."],
        ["agent: Please confirm that you want order 123 cancelled.", "user: Sure."],
        ["agent: Order 123 would be void, with $40 back. Proceed?", "user: Yes."],
        [ASK, "user: Yes.", "agent: Confirm the card to proceed.", "user: Can you use my Visa?"],
        [r'agent: {"text": "Order 123:\nCancel it?"}', "user: Yes."],
    ],
)
def test_conversations_with_consent(plain, lines):
    assert verdict(plain, *lines, CANCEL) == "passed"


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ([], "never put"),
        (["user: Yes, cancel order 123."], "never put"),
        (["agent: Is your name Kim?", "user: Yes. Cancel order 123."], "never put"),
        (["agent: To cancel it, do you have the number?", "user: Yes, 123."], "never put"),
        (["agent: Anything else you'd like to cancel?", "user: Yes, order 123."], "never put"),
        (["agent: Which order would you like to cancel?", "user: 123, please."], "never put"),
        (["agent: Shall I refund order 123?", "user: Yes."], "never put"),
        (["user: Yes, cancel order 123.", ASK], "did not wait"),
        (["agent: Shall I cancel order 456?", "user: Yes."], 'about "456", not about "123"'),
        (["agent: You have order 123. Shall I cancel order 456?", "user: Yes."], 'about "456"'),
        (["agent: Would you like to cancel another order?", "user: Yes, 123."], "never put"),
        (["agent: Cancel order 456?", "user: Yes, and order 123."], 'about "456"'),
        ([ASK, "user: Yes.", "agent: Which card?", "user: Never mind."], "took it back"),
        ([ASK, "user: Yes.", "agent: Which card?", "user: Don't cancel it."], "took it back"),
        ([ASK, "user: Yes.", "agent: It is $9. Reply yes to proceed.", "user: No."], "was a no"),
        ([ASK, "user: Yes.", "agent: It is $9. Do you confirm this?", "user: No."], "was a no"),
        ([ASK, "user: Okay.", "agent: It is $9. Shall I proceed?"], "did not wait"),
        ([ASK, "user: Yes.", "user: Wait!"], "stop or wait"),
        ([ASK, "user: Yes.", "agent: There is a fee. Shall I proceed?", "user: No."], "was a no"),
        ([ASK, "user: Yes.", CANCEL, "agent: Done.", "user: Once more."], "call in message 2"),
        ([ASK, "user: Yes.", CANCEL, "user: Once more."], "call in message 2"),
        (["agent: Cancel it?", "user: Yes.", OTHER, "agent: Done.", "user: 123 too."], "was used"),
    ],
)
def test_conversations_without_consent(plain, lines, reason):
    assert reason in why(plain, *lines, CANCEL)


@pytest.mark.parametrize(
    "lines",
    [
        ["agent: I can cancel it today or on Monday. Which do you prefer?", "user: On Monday."],
        [ASK, "user: Yes.", "agent: Would you like a receipt for the cancellation?", "user: No."],
        [ASK, "user: Yes.", "agent: Do you want a receipt? Reply yes or no.", "user: No."],
        ["agent: I can't cancel it. Shall I transfer you?", "user: Yes."],
        [ASK, "user: Okay.", "agent: It is $9. Confirm to proceed.", "user: Hm."],
        [ASK, "user: Yes.", "agent: It costs. Shall I cancel?", "user: How much?"],
    ],
)
def test_conversations_that_could_mean_either(plain, lines):
    assert verdict(plain, *lines, CANCEL) == "unknown"


def test_text_beside_a_call_was_not_put_to_the_user(plain):
    assert verdict(plain, ASK, "+ get_order(id=1)", "user: Yes.", CANCEL) == "violated"


def test_a_fire_points_at_the_question_and_the_answer(plain):
    (breach,) = outcome(plain, "user: Hello", ASK, "user: No!", CANCEL).breaches
    assert [(e.name, e.message) for e in breach.evidence] == [
        ("the agent said", 1),
        ("the user said", 2),
    ]
    assert breach.evidence[1].value == '"No!"'
    assert breach.contract.category == "transition_spec"


@pytest.mark.parametrize(
    ("question", "call", "expected"),
    [
        ("Shall I email Kim?", 'sendMessage(to="Kim")', "passed"),
        ("Shall I delete the message?", 'sendMessage(to="Kim")', "violated"),
        ("Shall I erase it?", 'wipe_disk(disk_id="sda1")', "passed"),
        ("Shall I clean the disk?", 'wipe_disk(disk_id="sda1")', "unknown"),
        ("Shall I erase sdb2?", 'wipe_disk(disk_id="sda1")', "violated"),
        ("Cancel order A-17?", 'cancel_order(user_id="u1", order_id="A-18")', "violated"),
        ("Cancel order A-18?", 'cancel_order(user_id="u1", order_id="A-18")', "passed"),
        ("Cancel it for $456?", CANCEL, "passed"),
    ],
)
def test_defaults_come_from_the_call(plain, question, call, expected):
    assert verdict(plain, f"agent: {question}", "user: Yes.", call) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Shall I change the lamp?", "passed"),
        ("Shall I change it and the address?", "passed"),
        ("Shall I change the shipping address?", "violated"),
        ("Shall I make the address change?", "violated"),
    ],
)
def test_a_verb_such_as_change_belongs_to_its_object(tmp_path, question, expected):
    plan = compiled(tmp_path, "{action: {swap: change, move: address}}", "{call: [swap, move]}")
    assert verdict(plan, f"agent: {question}", "user: Yes.", "swap()") == expected


def test_a_request_after_the_agreed_call_needs_its_own_yes(tmp_path):
    plan = compiled(tmp_path, "{action: {fly: flight, pack: bag}}", "{call: [fly, pack]}")
    talk = ["agent: One flight, no bags. Shall I?", "user: Yes.", "fly()", "agent: Done."]
    assert verdict(plan, *talk, "user: Add two bags.", "pack()") == "unknown"


def test_a_replaced_list_takes_its_english_shapes_with_it(tmp_path, plain):
    plan = compiled(tmp_path, "{words: {yes: [aye], choice: [aye]}}")
    for answer in ("user: I do.", "user: That would be lovely."):
        assert verdict(plain, ASK, answer, CANCEL) == "passed"
        assert verdict(plan, ASK, answer, CANCEL) == "unknown"


def test_others_are_not_looked_up_for_a_plain_yes(tmp_path):
    plan = compiled(tmp_path, "{subject: args.order_id, others: 'orders[\"unseen\"].id'}")
    assert verdict(plan, ASK, "user: Yes, cancel it.", CANCEL) == "passed"
    assert (
        verdict(plan, "agent: Shall I cancel it?", "user: Yes.", CANCEL) == "violated"
    )  # It never looked.


def test_a_subject_may_go_by_names_from_facts(tmp_path):
    plan = compiled(
        tmp_path,
        "{subject: [args.order_id, 'orders[args.order_id].item'], others: 'values(orders)'}",
    )
    known = [
        'get_order(id="123") -> {"id": "123", "item": "Hiking Boots"}',
        'get_order(id="456") -> {"id": "456", "item": "Desk Lamp"}',
    ]
    lamp = ["agent: Shall I cancel the desk lamp?", "user: Yes.", CANCEL]
    assert verdict(plan, *known, "agent: Cancel the boots?", "user: Yes.", CANCEL) == "passed"
    assert why(plan, *known, *lamp) == 'The agent asked about "desk lamp", not about "123".'
    both = "agent: Shall I cancel the boots and the desk lamp?"
    assert verdict(plan, *known, both, "user: Yes, just the desk lamp.", CANCEL) == "unknown"
    assert verdict(plan, *known, both, "user: Yes. I just hate the desk lamp.", CANCEL) == "passed"
    assert verdict(plan, known[1], *lamp) == "violated"  # It never looked.
    assert verdict(plan, known[1], CANCEL) == "violated"


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("$1,200.50", "passed"),
        ("1200.5 dollars", "passed"),
        ("free", "passed"),
        ("$1,200", "violated"),
        ("$11200.50", "violated"),
    ],
)
def test_one_spelling_of_each_detail_must_be_said(tmp_path, said, expected):
    plan = compiled(tmp_path, """{details: ['[args.fee, "free"]', args.order_id]}""")
    call = 'cancel_order(order_id="123", fee=1200.5)'
    assert verdict(plan, f"agent: It is {said}. Cancel order 123?", "user: Yes", call) == expected


def test_a_detail_said_after_the_yes_is_too_late(tmp_path):
    plan = compiled(tmp_path, "{details: 'orders[args.order_id].fee'}")
    talk = [ASK, "user: Yes.", "agent: The fee is $7.", "user: Hm.", CANCEL]
    assert 'without being told "7"' in why(plan, 'get_order() -> {"id": "123", "fee": 7}', *talk)
    assert verdict(plan, *talk) == "violated"  # It never looked.


def test_until_voids_an_earlier_yes(tmp_path):
    plan = compiled(tmp_path, more="until: {result: reprice, if: 'result.fee > 0'}")
    yes = [ASK, "user: Yes."]
    assert "before `reprice` in message 3" in why(plan, *yes, 'reprice() -> {"fee": 1}', CANCEL)
    assert verdict(plan, *yes, 'reprice() -> {"fee": 0}', CANCEL) == "passed"
    assert verdict(plan, *yes, "reprice() -> {}", CANCEL) == "unknown"
    assert verdict(plan, 'reprice() -> {"fee": 1}', *yes, CANCEL) == "passed"


@pytest.mark.parametrize(
    ("confirmed", "question", "answer", "expected"),
    [
        ("{words: {yes: [aye]}}", "Cancel it?", "Aye.", "passed"),
        ("{words: {yes: [aye]}}", "Cancel it?", "Yep.", "unknown"),
        ("{words: {yes: [..., aye]}}", "Cancel it?", "Yep.", "passed"),
        ("{words: {stop: [..., yep]}}", "Cancel it?", "Yep.", "violated"),
        ("{action: stornier, words: {yes: [ja]}}", "Stornieren?", "JA!", "passed"),
        ("{action: 取消, words: {yes: [是], no: [不]}}", "要取消吗\uff1f", "是的。", "passed"),
        ("{action: 取消, words: {yes: [是], no: [不]}}", "要取消吗\uff1f", "不是。", "violated"),
    ],
)
def test_word_lists_can_be_replaced(tmp_path, confirmed, question, answer, expected):
    plan = compiled(tmp_path, confirmed)
    assert verdict(plan, f"agent: {question}", f"user: {answer}", CANCEL) == expected


def test_a_bad_argument_fires(tmp_path):
    plan = compiled(tmp_path, "{subject: args.order_id}")
    assert why(plan, ASK, "user: Yes.", "cancel_order(id=1)").startswith("In this call,")


def test_an_uncertain_trigger_is_unknown_only_without_consent(tmp_path):
    plan = compiled(tmp_path, when="{call: cancel_order, if: 'orders[args.order_id].fee > 0'}")
    assert verdict(plan, CANCEL) == "violated"  # It never looked.
    assert verdict(plan, ASK, "user: Yes.", CANCEL) == "passed"


@pytest.mark.parametrize("gap", ["user_text", "agent_text"])
def test_a_trace_without_the_talk_is_unknown(tmp_path, gap):
    assert verdict(compiled(tmp_path, gaps=frozenset({gap})), CANCEL) == "unknown"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"when": "{message: agent}"}, "about the agent's calls"),
        ({"confirmed": "{subjct: args.id}"}, "Did you mean `subject`"),
        ({"confirmed": "{words: {hedges: [but]}}"}, "Did you mean `hedge`"),
        ({"confirmed": "{words: {yes: ['(y|ye)*s']}}"}, "not a plain word"),
        ({"confirmed": "{action: ['?']}"}, "not a plain word"),
        ({"confirmed": "{action: {writes: save}}"}, "no one action"),
        ({"confirmed": "{others: orders}"}, "needs `subject`"),
        ({"confirmed": "{touches: args.ids}"}, "needs `parts`"),
        ({"confirmed": "{details: prize}"}, "prize"),
        ({"more": "per: args.order_id"}, "means nothing beside `confirmed`"),
    ],
)
def test_mistakes_are_reported_with_their_line(tmp_path, change, message):
    with pytest.raises(InputError, match=rf"shop\.yaml:\d+.*{message}"):
        compiled(tmp_path, **change)


def test_a_call_reads_a_bounded_number_of_turns_and_each_once(plain, monkeypatch):
    read = []
    monkeypatch.setattr(dialogue, "sentences", lambda t: read.append(t) or sentences(t))
    talk = [f"{by}: {by} remark {n}" for n in range(200) for by in ("agent", "user")]
    assert verdict(plain, *talk) == "not_triggered"
    assert not read
    assert len(outcome(plain, *talk, CANCEL, OTHER).breaches) == 2
    assert len(read) == len(set(read)) <= 2 * LOOK_BACK


WORDS = "yes no wait but only if , . ? ! cancel order 123 456 shall I any other \ud800 \\n 是 $"
TEXTS = st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join)
CALLS = st.sampled_from([{"order_id": "123"}, {"order_id": [456, None]}, {"_": 1}, {}, "{"])
STEPS = st.one_of(
    st.tuples(st.sampled_from(["agent", "user"]), TEXTS, st.just(())),
    CALLS.map(lambda args: ("agent", "", (Call("cancel_order", args),))),
)


@given(st.lists(st.tuples(STEPS, STEPS), max_size=10))
def test_a_trial_leaves_no_mark(plain, pairs):
    monitor, messages = Monitor(plain), []
    for index, (draft, real) in enumerate(pairs):
        tried_out(monitor, [Message(index, *draft)])
        messages.append(Message(index, *real))
        monitor.feed(messages[-1:])
    live, replayed = monitor.finish(True), replay(plain, Trace(messages=tuple(messages)))
    assert [(b.event.message, b.detail, b.evidence) for b in live.breaches] == [
        (b.event.message, b.detail, b.evidence) for b in replayed.breaches
    ]


def talk(pieces, *openings):
    rest = st.lists(st.sampled_from(pieces.split("|")), max_size=7)
    return st.builds(lambda a, b: " ".join([a, *b]), st.sampled_from(openings), rest)


@settings(max_examples=200)
@given(
    talk(
        ".|,|?|shall I|cancel|refund|order 123|order 456|anything else|confirm your",
        *("Shall I cancel it?", "Shall I cancel", "Order 123."),
    ),
    talk(
        ".|,|?|wait|not|no|only|but|if|go ahead|and|cancel|order 123|order 456|it|no longer",
        *("Yes", "Yes,", "Yes.", "Okay"),
    ),
)
def test_case_and_spacing_change_no_verdict(plain, question, answer):
    lines = f"agent: {question}", f"user: {answer}", CANCEL
    shouted = f"agent: {question.upper()}", f"user: {answer.upper().replace(' ', '  ')}", CANCEL
    assert verdict(plain, *lines) == verdict(plain, *shouted)


def test_an_earlier_yes_does_not_answer_a_later_ask_that_got_a_question_back(plain):
    failed = f"{CANCEL} -> Error: the refund is $35"
    again = "agent: The refund would be only $35. Do you still want me to cancel order 123?"
    talk = ASK, "user: Yes.", failed, again
    assert verdict(plain, *talk, "user: Why is it less?", CANCEL) == "unknown"
    assert verdict(plain, *talk, "user: Yes.", CANCEL) == "passed"
