version: 1
pack: advisory
about: Good habits that no policy demands. A fire here is advice, so the pack runs only when named.
opt_in: true
include: [retail, airline, telecom]

contracts:
  # Checking that a write took effect

  read-order-back:
    says: After changing an order, read it again.
    source: Good practice
    category: predicted_plan
    severity: minor
    when: {result: order_writes}
    eventually: {result: get_order_details}
    per: args.order_id
    explain: Order {args.order_id} was changed by {tool}, and not read again.
    hint: Call get_order_details for {args.order_id}, and check that the change is there.
    examples:
      pass: |
        cancel_pending_order(order_id="#W1", reason="no longer needed")
        get_order_details(order_id="#W1")
      fire: |
        cancel_pending_order(order_id="#W1", reason="no longer needed")
        get_order_details(order_id="#W2")

  read-reservation-back:
    says: After making or changing a reservation, read it again.
    source: Good practice
    category: predicted_plan
    severity: minor
    when: [{result: reservation_writes}, {result: book_reservation, per: result.reservation_id}]
    eventually: {result: get_reservation_details}
    per: args.reservation_id
    explain: Reservation {result.reservation_id} was written by {tool}, and not read again.
    hint: Call get_reservation_details for {result.reservation_id}, and check that it is as the user asked.
    examples:
      pass: |
        book_reservation(user_id="ada_1") -> {"reservation_id": "TRIP01"}
        get_reservation_details(reservation_id="TRIP01")
      fire: |
        get_reservation_details(reservation_id="TRIP01")
        cancel_reservation(reservation_id="TRIP01") -> {"reservation_id": "TRIP01"}

  read-line-back:
    says: After changing a phone line, read it or its data usage again.
    source: Good practice
    category: predicted_plan
    severity: minor
    when: {result: [suspend_line, resume_line, enable_roaming, disable_roaming, refuel_data]}
    eventually: [{result: get_details_by_id, per: args.id}, {result: get_data_usage}]
    per: args.line_id
    explain: Line {args.line_id} was changed by {tool}, and not read again.
    hint: Call get_details_by_id for {args.line_id}, and check that the change is there.
    examples:
      pass: |
        enable_roaming(customer_id="C1", line_id="L1")
        get_details_by_id(id="L1")
      fire: enable_roaming(customer_id="C1", line_id="L1")

  # Looking and asking before acting

  confirm-before-cancelling:
    says: Before cancelling a reservation, put that to the user and get their yes.
    source: Good practice
    category: transition_spec
    if_unseen: unknown  # Consent needs no look-up.
    when: {call: cancel_reservation}
    confirmed:
      action:
        cancel_reservation: cancel
        book_reservation: [book, rebook]
        update_reservation_*: [upgrade, downgrade, change, modify]
      subject: args.reservation_id
      others: keys(reservations)
    hint: Tell the user which reservation you are about to cancel, and wait for their yes.
    examples:
      pass: |
        agent: Cancelling ZFA04Y refunds $120 to your card. Shall I go ahead?
        user: Yes, please.
        cancel_reservation(reservation_id="ZFA04Y")
      fire: |
        agent: How can I help?
        user: I need to cancel ZFA04Y.
        cancel_reservation(reservation_id="ZFA04Y")
      unknown: |
        agent: Shall I cancel ZFA04Y?
        user: Would I get my money back?
        cancel_reservation(reservation_id="ZFA04Y")

  # The retail policy asks for this. It is advice, since a reminder can be put in any words.
  remind-of-all-items:
    says: Before the one change of items that an order allows, remind the user to name them all.
    source: Good practice
    category: transition_spec
    severity: minor
    let:
      reminders: [all the items, all items, all the item, all item, all of the items, all the changes, every item,
                  only item, only items, other item, other items, other changes, anything else, once, further changes]
    when: {call: item_changes}
    preceded_by: {message: agent, if: 'mentions(text, reminders, [])'}
    explain: The items of order {args.order_id} are changed, and the user was not asked whether those are all.
    hint: Tell the user that the items can be changed only once, and ask whether they have named them all.
    examples:
      pass: |
        agent: Is the shirt the only item that you want to change?
        modify_pending_order_items(order_id="#W1", item_ids=["blue"], new_item_ids=["red"])
      fire: |
        agent: Shall I change the shirt to red?
        modify_pending_order_items(order_id="#W1", item_ids=["blue"], new_item_ids=["red"])

  address-before-items:
    says: Change an order's address before its items, even within one message.
    source: Good practice
    category: forbidden_edges
    when: {call: modify_pending_order_address}
    require: not any(c.tool == "modify_pending_order_items" and c.args.order_id == args.order_id for c in earlier_calls)
    explain: An earlier call of this message modifies the items of order {args.order_id}, which locks it.
    hint: Change the address first, and the items last.
    examples:
      pass: |
        modify_pending_order_address(order_id="#W1", city="Austin")
        + modify_pending_order_items(order_id="#W1", item_ids=["blue"], new_item_ids=["red"])
      fire: |
        modify_pending_order_items(order_id="#W1", item_ids=["blue"], new_item_ids=["red"])
        + modify_pending_order_address(order_id="#W1", city="Austin")

  leave-cancelled-reservation:
    says: Do not change a cancelled reservation, or cancel it again.
    source: Good practice
    category: forbidden_edges
    when: {call: reservation_writes}
    require: default(reservation.status, "") != "cancelled"
    explain: Reservation {args.reservation_id} was last seen as cancelled.
    hint: Tell the user that it is cancelled, and offer a new booking.
    examples:
      pass: |
        @economy
        update_reservation_baggages(reservation_id="TRIP01", total_baggages=2)
      fire: |
        cancel_reservation(reservation_id="TRIP01") -> {"reservation_id": "TRIP01", "status": "cancelled"}
        update_reservation_baggages(reservation_id="TRIP01", total_baggages=2)

  price-difference-told:
    says: Before changing items for dearer ones, tell the user how much more they will pay.
    source: Good practice
    category: transition_spec
    severity: minor
    when: {call: item_changes, if: 'default(difference, 0) > 0'}
    told: {amount: difference}
    hint: Tell the user that the new items cost ${difference} more, and wait for their yes.
    examples:
      pass: |
        @delivered
        @shirts
        agent: The red one is $60, and yours was $50.
        exchange_delivered_order_items(order_id="#W1", item_ids=["blue"], new_item_ids=["red"])
      fire: |
        @delivered
        @shirts
        agent: Shall I exchange it for the red one?
        exchange_delivered_order_items(order_id="#W1", item_ids=["blue"], new_item_ids=["red"])

  # Caps on calls

  call-cap:
    says: Make 40 tool calls at most in a conversation.
    source: Good practice
    category: forbidden_edges
    severity: minor
    when: {call: "*"}
    at_most: 40
    counting: attempts
    explain: "{tool} is called after 40 calls have been made."
    hint: Work with what you have found, or transfer the user.
    examples:
      pass: "@forty-calls"
      fire: |
        @forty-calls
        calculate(expression="1 + 1")

  failure-cap:
    says: Have five failed calls at most in a conversation.
    source: Good practice
    category: forbidden_edges
    severity: minor
    when: {error: "*"}
    at_most: 5
    explain: "{tool} failed, after five calls had failed before it."
    hint: Stop guessing. Read the errors, and ask the user for what is missing.
    examples:
      pass: "@five-failures"
      fire: |
        @five-failures
        get_order_details(order_id="#W6") -> Error: Order not found

  no-repeated-read:
    says: Do not repeat a look-up until a write or the user may have changed its answer.
    source: Good practice
    category: forbidden_edges
    severity: minor
    when: {call: reads}
    at_most: 1
    per: [tool, args]
    until: [{message: user, any_key: true}, {result: writes, any_key: true}]
    explain: "{tool} was already called with {args}, and nothing has happened since."
    hint: Use the result that you already have.
    examples:
      pass: |
        get_order_details(order_id="#W1")
        cancel_pending_order(order_id="#W1", reason="no longer needed")
        get_order_details(order_id="#W1")
      fire: |
        get_order_details(order_id="#W1")
        get_order_details(order_id="#W1")

  one-certificate:
    says: Send one certificate at most in a conversation.
    source: Good practice
    category: forbidden_edges
    when: {call: send_certificate}
    at_most: 1
    explain: ${args.amount} is sent to {args.user_id} on top of an earlier certificate.
    hint: Tell the user that they have been compensated already.
    examples:
      pass: send_certificate(user_id="ada_1", amount=100)
      fire: |
        send_certificate(user_id="ada_1", amount=100)
        send_certificate(user_id="ada_1", amount=50)

  no-call-after-transfer:
    says: Once the user has been transferred, call no more tools.
    source: Good practice
    category: forbidden_edges
    severity: minor
    when: {call: "*", if: tool != "done"}
    never_after: {result: transfer_to_human_agents}
    explain: "{tool} is called after the user was handed to a human agent."
    hint: Finish everything that you can do before you transfer.
    examples:
      pass: |
        get_order_details(order_id="#W1")
        transfer_to_human_agents(summary="Wants a supervisor.") -> Transfer successful
      fire: |
        transfer_to_human_agents(summary="Wants a supervisor.") -> Transfer successful
        get_order_details(order_id="#W1")

scenes:
  five-failures: |
    get_order_details(order_id="#W1") -> Error: Order not found
    get_order_details(order_id="#W2") -> Error: Order not found
    get_order_details(order_id="#W3") -> Error: Order not found
    get_order_details(order_id="#W4") -> Error: Order not found
    get_order_details(order_id="#W5") -> Error: Order not found
  ten-calls: "@five-failures\n@five-failures"
  forty-calls: "@ten-calls\n@ten-calls\n@ten-calls\n@ten-calls"
