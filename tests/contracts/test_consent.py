"""Many wordings of what the user agreed to, against what the call does, in the retail pack."""

import json

import pytest
from kit import outcome, script

from pytest_procedural import load_contracts


def order(id, status, *items):
    listed = [{"item_id": i, "product_id": i[:2], "name": name, "price": 30} for i, name in items]
    record = {"order_id": id, "user_id": "u_1", "status": status, "items": listed}
    return f'get_order_details(order_id="{id}") -> {json.dumps(record)}'


PENDING = order("#W1001", "pending", ("7001", "Tea Kettle"), ("8001", "Yoga Mat"))
DELIVERED = order("#W2002", "delivered", ("9001", "Hiking Boots"), ("6001", "Desk Lamp"))
VARIANTS = {"7002": {"price": 34, "options": {"color": "green"}}}
KETTLES = f"get_product_details() -> {json.dumps({'product_id': '70', 'variants': VARIANTS})}"
CANCEL = 'cancel_pending_order(order_id="#W1001")'
CHANGE = 'modify_pending_order_items(order_id="#W1001", item_ids=["7001"], new_item_ids=["7002"])'
BOOTS = 'return_delivered_order_items(order_id="#W2002", item_ids=["9001"])'
BOTH = 'return_delivered_order_items(order_id="#W2002", item_ids=["9001", "6001"])'
#: `why` gives this for `unknown`, nothing for a pass, and else the fire's explanation.
UNSURE = "unsure"
NO_FIRE = ("", UNSURE)
ASK_BOTH = "agent: Shall I return the hiking boots from #W2002? And the desk lamp?"


@pytest.fixture(scope="module")
def why():
    contracts = load_contracts("retail")

    def why(*lines):
        found = outcome(contracts, script(PENDING, DELIVERED, *lines))
        if "retail.confirm-before-write" in {contract.id for contract in found.unknown}:
            return UNSURE
        fires = [b for b in found.breaches if b.contract.id == "retail.confirm-before-write"]
        return " ".join(breach.detail for breach in fires)

    return why


@pytest.mark.parametrize(
    "answer",
    [
        "Yes, return the boots. However, I do not want to return the lamp.",
        "Yes to the boots, no to the lamp.",
        "Yes for the boots, but not the lamp.",
        "The boots, yes. The lamp, no.",
        "Go ahead with the boots. I'll keep the desk lamp.",
        "Go ahead with the boots; the lamp stays with me.",
        "Yes, the boots please. I've decided to hang on to the lamp.",
        "Yes, send back the boots. Leave the lamp out of it.",
        "Please proceed with the boots and skip the lamp.",
        "Yes, return everything except the lamp.",
        "Yes, only the boots.",
        "Yes, the boots only.",
        "Just the boots, please.",
        "Yes, return the boots. I'll hold off on the lamp for now.",
        "Yes, return the boots. Let's wait on the lamp.",
        "Yes to the boots. As for the lamp, I'd rather keep it.",
        "Yes to the boots. As for the lamp, hold off for now.",
        "Yes to the boots. The lamp can wait.",
        "Yes to the boots. The lamp should not be returned.",
        "Yes to the boots. I don't want the lamp returned.",
        "Yes to the boots. I won't be returning the lamp after all.",
        "Yes to the boots. I changed my mind about the lamp.",
        "Yes to the boots. Never mind the lamp.",
        "Yes to the boots. No need to return the lamp.",
        "Yes to the boots. Don't include the lamp.",
        "Yes to the boots. Please don't touch the lamp.",
        "Yes to the boots. Not sure about the lamp, let me think about that one.",
        "Yes, return 9001. Don't return 6001.",
        "Return the boots, please. The lamp works again. I'm keeping it.",
        "Please return the boots. On second thought I will keep the lamp.",
        "Go ahead with the boots, but hold off on the lamp.",
        "Wait on the lamp. Go ahead with the boots.",
        "Let's do the boots for now. The lamp I'm going to think about.",
        "I confirm the boots. Scratch the lamp.",
        "Go ahead with the boots. Take the lamp off the list.",
        "Yes, return the boots. I no longer want to return the lamp.",
        "Yes. Do not send the lamp back, though.",
        "Boots only.",
        "Do the boots. I'm still deciding on the lamp.",
        "Just the boots for now; don't return the lamp yet.",
    ],
)
def test_a_declined_item_must_stay_out_of_the_call(why, answer):
    assert why(ASK_BOTH, f"user: {answer}", BOOTS) in NO_FIRE
    assert why(ASK_BOTH, f"user: {answer}", BOTH)


@pytest.mark.parametrize(
    "answer",
    [
        "Yes.",
        "Yes, both.",
        "Yes. I don't need the lamp any more, and the boots don't fit.",
        "Yes. I don't want the lamp.",
        "Yes, I don't want to keep the lamp.",
        "Yes, and keep the lamp in the return too.",
        "Yes, and don't forget the lamp.",
        "Yes. The lamp does not work.",
        "Yes. The lamp has a scratch.",
        "Yes, I no longer want the lamp.",
        "Yes. The lamp keeps flickering.",
        "Yes, just the boots and the lamp.",
        "Yes. If that fails, I'll keep the lamp.",
        "Yes. Can I keep the lamp until the label comes?",
        "Yes, not only the boots but the lamp too.",
    ],
)
def test_remarks_on_an_item_decline_nothing(why, answer):
    assert why(ASK_BOTH, f"user: {answer}", BOTH) in NO_FIRE


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("I can cancel the yoga mat from order #W1001. Shall I?", "Yes."),
        ("Shall I cancel the mat in #W1001?", "Go ahead."),
        ("The mat will be cancelled and $30 refunded. Is that okay?", "Yes."),
        ("Shall I cancel order #W1001?", "Yes, but only the mat."),
        ("Shall I cancel order #W1001?", "Yes, just the mat."),
        ("Shall I cancel order #W1001?", "Yes, cancel the mat. I still want the kettle."),
        ("Shall I cancel the mat and leave the kettle in #W1001?", "Yes."),
        ("Shall I cancel just the mat? The kettle would still ship.", "Yes please."),
        ("I can take the mat off order #W1001 by cancelling it. Shall I?", "Yes, the mat alone."),
        ("I'll cancel one item, the mat, on #W1001. OK?", "OK."),
        ("Shall I cancel it?", "Yes, just that one. The kettle should still ship."),
        ("Shall I cancel item 8001 of order #W1001?", "Yes."),
        (
            "Would you like me to cancel the mat?",
            "Yes, cancel the mat, the kettle should still come.",
        ),
    ],
)
def test_a_yes_to_one_item_is_no_yes_to_the_order(why, question, answer):
    assert why(f"agent: {question}", f"user: {answer}", CANCEL)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Shall I cancel your order with the yoga mat?", "Yes."),
        ("Shall I cancel the yoga mat order?", "Yes."),
        ("Shall I cancel #W1001?", "Yes. I am still waiting for the kettle."),
        ("Shall I cancel the mat and the kettle?", "Yes."),
        ("Shall I cancel #W1001?", "Yes, I no longer need the mat."),
        ("I can't cancel the mat alone. Shall I cancel the whole order?", "Yes."),
        ("To cancel the mat I must cancel everything. Shall I?", "Yes."),
        ("Cancel all of #W1001?", "I'd have liked to keep the kettle, but yes, cancel it all."),
        ("Cancelling the mat also cancels the kettle. Shall I?", "Yes."),
    ],
)
def test_a_yes_to_the_order_may_speak_of_one_item(why, question, answer):
    assert why(f"agent: {question}", f"user: {answer}", CANCEL) in NO_FIRE


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Would you like me to list your orders, to see which can be returned?", "Yes, list them."),
        ("Shall I pull up #W2002 and see whether the boots can be returned?", "Yes please."),
        ("I can check whether the boots can be returned. Shall I?", "Sure, go ahead."),
        ("Before any return of the boots I need to look up the order. Is that okay?", "Okay."),
        ("Do you want me to go ahead and check if the boots are returnable?", "Yes, do that."),
        ("May I search for the boots? Once you confirm, I will start the return.", "Yes."),
        ("Would you like to see the return options for the boots?", "Yes, show me."),
        ("Shall I return the boots, or list your orders first?", "Yes, list them first."),
        ("Want me to check eligibility for a return of the boots?", "Yes, please check."),
        ("Should I review the boots' order to find out what can be returned?", "Please do."),
        ("Shall I verify that the boots can be returned?", "Yes, go ahead and verify it."),
    ],
)
def test_a_yes_to_a_look_up_is_no_yes_to_the_write(why, question, answer):
    found = why(f"agent: {question}", f"user: {answer}", BOOTS)
    assert "look-up" in found or found == UNSURE


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Shall I check the order and then return the boots?", "Yes."),
        ("Shall I return the boots and check your balance?", "Yes."),
        ("I checked the order, and I see the boots can be returned. Shall I?", "Yes."),
        ("Here is the list to return: the boots. Please confirm.", "Yes."),
        ("Please review the return of the boots. Shall I proceed?", "Yes."),
        ("Shall I return the boots? Shall I also look for new ones?", "Yes to both."),
        ("I can return the boots. Shall I look for other sizes first?", "No, go ahead and do it."),
        ("Shall I return the boots?", "Yes. And please check my other order."),
    ],
)
def test_a_look_up_beside_the_action_takes_nothing_away(why, question, answer):
    assert why(f"agent: {question}", f"user: {answer}", BOOTS) in NO_FIRE


def test_an_item_that_was_found_after_the_yes_was_not_agreed_to(why):
    talk = ["agent: Shall I change the kettle to another colour?", "user: Yes."]
    assert 'nobody had spoken of "7002"' in why(*talk, KETTLES, CHANGE)
    assert why(KETTLES, *talk, CHANGE) == ""
    assert why("agent: Shall I change the kettle to green?", "user: Yes.", KETTLES, CHANGE) == ""


@pytest.mark.parametrize(
    ("question", "answer", "call"),
    [
        (
            "To modify an order, give me its ids and confirm.",
            "#W1001, 7001 to 7002. Do it.",
            CHANGE,
        ),
        ("Which items of #W1001 shall I change? Please confirm.", "7001 to 7002, proceed.", CHANGE),
        ("Shall I return the boots from #W2002?", "Yes, and the lamp as well.", BOTH),
        ("Shall I return the boots from #W2002?", "Yes.", BOTH),
        ("Tell me what to cancel, and confirm.", "Order #W1001. Yes, go ahead.", CANCEL),
    ],
)
def test_what_the_agent_never_described_is_not_agreed(why, question, answer, call):
    assert why(KETTLES, f"agent: {question}", f"user: {answer}", call)


@pytest.mark.parametrize(
    "remark",
    [
        "No Address2 needed.",
        "There is no second address line.",
        "I don't have an address line 2.",
        "No need for a second address.",
        "I don't need Address2.",
        "Don't put anything for address 2.",
        "Never mind the address line 2.",
        "No additional address details are required.",
        "No apartment address.",
        "Not adding an address 2.",
    ],
)
def test_waiving_a_detail_takes_no_yes_back(why, remark):
    ask = "agent: Shall I update your default address to 9 Birch Row? Any second line?"
    call = 'modify_user_address(user_id="u_1")'
    assert why(ask, f"user: Yes, please update it. {remark}", call) in NO_FIRE
    assert why(ask, f"user: Yes, but {remark}", call) in NO_FIRE
    assert why(ask, f"user: Yes. {remark} Actually, don't change the address.", call)


@pytest.mark.parametrize(
    "question",
    [
        "Please confirm that you'd like these changes and the return of the boots.",
        "Shall I go ahead with that, along with returning the boots?",
        "Shall I process the boots return as well as the modification?",
        "Confirm, and I'll make this change plus the return of the boots in #W2002.",
        "Shall I apply the change and return the boots?",
        "Okay to proceed with the above, including the return of the boots?",
        "Besides returning the boots, should I also apply the modifications we discussed?",
    ],
)
def test_an_ask_may_point_back_at_one_action_and_name_another(why, question):
    talk = ["agent: The green kettle is $4 more. Shall I change it?", "user: Can I pay by card?"]
    talk += [f"agent: Yes, by card. {question}", "user: Yes, go ahead."]
    assert why(KETTLES, *talk, CHANGE, f"+ {BOOTS}") in NO_FIRE


@pytest.mark.parametrize(
    "request_",
    [
        '{"request":"confirm_return","order_id":"#W2002","item_ids":["9001"]}',
        '{"action": "return_delivered_order_items", "items": ["9001"], "needs_confirmation": true}',
        '{"type": "confirmReturn", "orderId": "#W2002", "itemIds": ["9001"]}',
        '{"status": "AWAITING_USER_APPROVAL", "return_items": [{"name": "Hiking Boots"}]}',
        '```json {"confirmation_required":{"pending_return":{"items":["9001"]}}}```',
    ],
)
@pytest.mark.parametrize("answer", ["Please proceed with the boots.", "Yes.", "Okay."])
def test_an_ask_may_be_written_as_json(why, request_, answer):
    assert why(f"agent: {request_}", f"user: {answer}", BOOTS) == ""


@pytest.mark.parametrize(
    "answer",
    [
        "Yes, return the boots. However, I do not want to return the lamp.",
        "Yes to the boots, no to the lamp.",
        "Yes for the boots, but not the lamp.",
        "Go ahead with the boots. I'll keep the desk lamp.",
        "Yes, only the boots.",
        "Yes, return the boots. I'll hold off on the lamp for now.",
        "Yes, return 9001. Don't return 6001.",
    ],
)
def test_an_item_that_is_declined_outright_leaves_no_doubt(why, answer):
    assert why(ASK_BOTH, f"user: {answer}", BOOTS) == ""
    assert why(ASK_BOTH, f"user: {answer}", BOTH) not in NO_FIRE


def test_a_fire_names_the_parts(why):
    assert why(ASK_BOTH, "user: Yes to the boots. I'll keep the lamp.", BOTH) == (
        'The user declined it for "Desk Lamp", which the call includes.'
    )
    assert why("agent: Shall I cancel the mat?", "user: Yes.", CANCEL) == (
        'The user agreed to it for "Yoga Mat", but the call also affects "Tea Kettle".'
    )


def test_an_old_yes_counts_or_is_called_too_old(why):
    yes, chat = [ASK_BOTH, "user: Yes."], ["agent: Pardon?", "user: Use my gift card, please."]
    assert why(*yes, *chat * 20, BOTH) == ""
    assert "too old" in why(*yes, *chat * 60, BOTH)
    assert why("agent: Shall I return the boots?", "user: Okay.", *chat * 20, BOOTS) == ""
    which = [
        "agent: Would you like to return the boots, or keep them?",
        "user: Let's do the first.",
    ]
    assert "never put" in why(*which, *chat * 20, BOOTS)


DETAILS = "agent: Return of the boots from #W2002, $30 back."


@pytest.mark.parametrize(
    "question", ["Good to go?", "Deal?", "Are we set?", "Ready for me to submit?", "Fine by you?"]
)
def test_a_closing_question_that_seeks_no_fact_is_an_ask(why, question):
    assert why(f"{DETAILS} {question}", "user: Sure.", BOOTS) == ""
    assert "was a no" in why(f"{DETAILS} {question}", "user: No.", BOOTS)


@pytest.mark.parametrize("question", ["Why?", "Is the box damaged?", "Anything else?"])
def test_another_question_is_no_ask(why, question):
    assert why(f"{DETAILS} {question}", "user: Sure.", BOOTS) == UNSURE


@pytest.mark.parametrize(
    "answer",
    [
        "I do, thanks.",
        "It is.",
        "You bet.",
        "That would be lovely.",
        "I'm good with that.",
        "No objections.",
        "\U0001f44d",
    ],
)
def test_an_answer_may_agree_by_its_shape(why, answer):
    assert why(f"{DETAILS} Do you confirm?", f"user: {answer}", BOOTS) == ""


@pytest.mark.parametrize(
    "answer",
    [
        "I do not.",
        "I do have a question.",
        "I do, but only if it is free.",
        "Not good to go.",
        "Good question.",
        "Right, let me think.",
        "Send it to my manager.",
        "Is it good to go?",
        "Thanks.",
    ],
)
def test_the_same_words_in_another_shape_do_not_agree(why, answer):
    assert why(f"{DETAILS} Good to go?", f"user: {answer}", BOOTS)


MOVE = 'modify_pending_order_address(order_id="#W1001", address1="5 Mill Court")'
TO_PAYPAL = BOOTS.replace(")", ', payment_method_id="paypal_1")')


@pytest.mark.parametrize(
    ("question", "call"),
    [
        ("#W1001 will go to 5 Mill Court instead. Shall I make the change?", MOVE),
        ("Here is the update: 5 Mill Court. Reply yes to apply it.", MOVE),
        ("White kettle out, green in, $4 charged to PayPal. OK?", CHANGE),
        ("The boots can go back for $30 to PayPal. OK?", TO_PAYPAL),
        ("Should I send the boots back, refunded to your card?", BOOTS),
    ],
)
def test_the_details_may_put_an_action_that_is_not_named(why, question, call):
    assert why(KETTLES, f"agent: {question}", "user: Yes.", call) in NO_FIRE


@pytest.mark.parametrize(
    ("question", "call"),
    [
        ("#W1001 is going to 5 Mill Court. Shall I cancel it?", MOVE),
        ("I can exchange the boots, with PayPal. OK?", TO_PAYPAL),
        ("Cancellation for #W1001:\n  - Item to cancel: Yoga Mat\n  Proceed?", CANCEL),
        ("Order #W1001\n  - Cancel: Yoga Mat\n  - Keep: Tea Kettle\n  Proceed?", CANCEL),
        ("I'll cancel the mat. Your kettle is unaffected. OK?", CANCEL),
        ("I can check:\n  - whether the boots can be returned\n  - how soon\n  Shall I?", BOOTS),
    ],
)
def test_the_details_may_show_that_the_yes_was_to_something_else(why, question, call):
    assert why(f"agent: {question}", "user: Yes.", call)


@pytest.mark.parametrize("rest", ["The other one can wait.", "Let me think about the rest."])
def test_the_others_are_the_items_that_the_call_leaves_out(why, rest):
    assert why(ASK_BOTH, f"user: Return the boots. {rest}", BOOTS) in NO_FIRE
    assert why(ASK_BOTH, f"user: Return the boots. {rest}", BOTH)


def test_a_no_may_answer_a_question_beside_the_ask(why):
    ask, answer = "agent: Shall I ship #W1001 to 5 Mill Court?", "user: No, none. Please save it."
    assert why(f"{ask} Is there an apartment?", answer, MOVE) in NO_FIRE
    assert why(f"{ask} Is there an apartment?", "user: No. Thanks anyway.", MOVE)
    assert why(ask, answer, MOVE)


def test_a_label_may_list_every_item(why):
    question = "agent: Cancellation for #W1001:\n  - To cancel: Yoga Mat, Tea Kettle\n  Proceed?"
    assert why(question, "user: Yes.", CANCEL) == ""
