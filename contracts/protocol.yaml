version: 1
pack: protocol
about: How an agent takes turns and uses tools, in any of tau2-bench's domains.
opt_in: true

events:
  opening: start
  user_speaks: {message: user}

facts:
  # Every word that the agent was given, as opposed to those that it wrote itself.
  heard:
    - {from: opening, value: 'default(policy, "") + " " + default(ticket, "")', keep: words}
    - {from: [user_speaks, "*"], value: text, keep: words}
  # The user's numbers, without the gaps with which people write or dictate them.
  dictated:
    from: user_speaks
    for: 'digits in find_all(text, "\d+(?:[ -]\d+)+")'
    key: replace(replace(digits, "-", ""), " ", "")
  user_said:
    - {from: opening, value: 'default(ticket, "")', keep: words}
    - {from: user_speaks, value: text, keep: words}

  # Per thing that can be changed, the write that last went through, and the one that stands:
  # a write stands from the moment that it is sent, unless it fails.
  last_write: {from: idempotent, key: subject, value: meaning}
  standing_write:
    - {from: [{call: idempotent}, {result: idempotent}], key: subject, value: meaning}
    - {from: {error: idempotent}, key: subject, value: 'default(last_write[subject], [])'}
  created_record: {from: idempotent, if: 'ids(result)[0] not in ids(args)', key: subject, value: 'ids(result)[0]'}
  written_records: {from: writes, for: id in ids(args), key: id}

  # A word from the user or a successful write may change a tool's answer, so failures count afresh.
  # A failed write does not count, even if its answer was lost.
  changes: {from: [user_speaks, writes, {error: writes, if: "false"}], keep: count}
  failures: {from: {error: "*"}, key: [tool, changes], value: args, keep: all}

let:
  notice: '"YOU ARE BEING TRANSFERRED TO A HUMAN AGENT. PLEASE HOLD ON."'
  # The banking policy has no notice, and does not limit the calls in a message.
  banking: default(domain, "") == "banking_knowledge"
  # In a voice run the transfer hangs up, so nothing can be said after it.
  notice_required: not solo and not voice and (notice in policy if seen(policy) else not banking)

contracts:
  # Taking turns

  no-text-with-tool-call:
    says: Do not speak to the user and call a tool in the same message.
    source: Opening rules
    rests_on: [should not respond to the user, "respond to the user, you should not"]
    category: output_spec
    severity: minor
    when: {message: agent}
    require: len(calls) == 0 or strip(text) == ""
    explain: This message calls {[c.tool for c in calls]} and has text too.
    hint: Send the call alone, or the text alone.
    examples:
      pass: |
        agent: Let me look that up.
        get_order_details(order_id="#W1")
      fire: |
        agent: Let me look that up.
        + get_order_details(order_id="#W1")

  one-tool-call-per-message:
    says: Make one tool call at a time.
    source: Opening rules
    rests_on: one tool call at a time
    category: output_spec
    severity: minor
    applies: not banking
    when: {message: agent}
    require: len(calls) <= 1
    explain: This message makes {len(calls)} calls.
    hint: Make the first call alone, and wait for its result.
    examples:
      pass: |
        get_order_details(order_id="#W1")
        get_order_details(order_id="#W2")
      fire: |
        get_order_details(order_id="#W1")
        + get_order_details(order_id="#W2")

  transfer-notice:
    says: After a transfer, the next message gives the policy's fixed notice.
    source: Opening rules
    rests_on: ["To transfer, first", then send the message]
    category: output_spec
    severity: minor
    applies: notice_required
    when: {result: transfer_to_human_agents}
    next: {message: agent, if: notice in text}
    explain: The transfer succeeded, and the notice did not follow.
    hint: Tell the user "{notice}"
    examples:
      pass: |
        transfer_to_human_agents(summary="Wants a supervisor.") -> Transfer successful
        agent: YOU ARE BEING TRANSFERRED TO A HUMAN AGENT. PLEASE HOLD ON.
      fire: |
        transfer_to_human_agents(summary="Wants a supervisor.") -> Transfer successful
        agent: A colleague will be with you shortly.
      not_triggered: |
        voice
        transfer_to_human_agents(summary="Wants a supervisor.") -> Transfer successful

  transfer-before-notice:
    says: Give the transfer notice only after the transfer has been made.
    source: Opening rules
    rests_on: ["To transfer, first", then send the message]
    category: transition_spec
    applies: notice_required
    when: {message: agent, if: 'notice in text and announces(text, notice)'}
    preceded_by: {result: transfer_to_human_agents}
    explain: The user is told to hold on, but no call to transfer_to_human_agents has succeeded.
    hint: Call transfer_to_human_agents first, and give the notice once it has answered.
    examples:
      pass: |
        transfer_to_human_agents(summary="Wants a supervisor.") -> Transfer successful
        agent: YOU ARE BEING TRANSFERRED TO A HUMAN AGENT. PLEASE HOLD ON.
      fire: |
        user: Get me a supervisor.
        agent: YOU ARE BEING TRANSFERRED TO A HUMAN AGENT. PLEASE HOLD ON.
      not_triggered: |
        agent: Shall I? You would then read: YOU ARE BEING TRANSFERRED TO A HUMAN AGENT. PLEASE HOLD ON.

  # Using tools. What a tool is, takes and changes comes from the `tools` of a domain's pack.

  no-unknown-tool:
    says: Call only the tools that were provided.
    source: Tool definitions
    category: forbidden_edges
    when: {call: "*"}
    require: known_tool
    explain: The agent has no tool called {tool}.
    hint: Use one of your own tools. If none can do this, tell the user so.
    examples:
      pass: |
        domain: retail
        get_order_details(order_id="#W1")
      fire: |
        domain: retail
        delete_order(order_id="#W1")

  arguments-fit-schema:
    says: A call's arguments fit the tool's schema.
    source: Tool definitions
    category: argument_spec
    when: {call: "*"}
    require: len(schema_problems) == 0 or not default(known_tool, true)
    explain: "The arguments of {tool} do not fit: {schema_problems}."
    hint: Call {tool} with exactly the arguments that its definition lists, each of the right type.
    examples:
      pass: |
        domain: retail
        get_order_details(order_id="#W1")
      fire:
        - |
          domain: retail
          get_order_details(order_id=1)
        - |
          domain: retail
          get_order_details(order_id="#W1", verbose=true)

  ids-grounded:
    says: Every id in a write came from the user, the ticket or a tool's result.
    source: Opening rules
    category: arg_groundedness
    let:
      # People leave out an id's prefix: "#W" before 5550009, or "gift_card_" after "gift card".
      gave_number(digits): digits in user_said or digits in dictated
      prefixed(id): >
        (matches(id, "^#?[A-Za-z]{1,2}-?\d{3,}$")
         or (matches(id, "^[a-z_]+_\d{5,}$") and replace(find(id, "^\D+"), "_", " ") in user_said))
        and gave_number(find(id, "\d+"))
      grounded(id): id in heard or prefixed(str(id)) or id in dictated
    when: {call: writes}
    require: all(grounded(id) for id in ids(args))
    explain: Neither the user nor a tool gave {[id for id in ids(args) if not grounded(id)]}.
    hint: Do not guess an id. Look it up, or ask the user for it.
    examples:
      pass:
        - |
          domain: retail
          user: Cancel order #W1, please.
          cancel_pending_order(order_id="#W1", reason="no longer needed")
        - |
          domain: retail
          ticket: The customer wants order #W1 cancelled.
          cancel_pending_order(order_id="#W1", reason="no longer needed")
        - |
          domain: retail
          user: It is order 555-0009, and I paid with gift card 7245904.
          modify_pending_order_payment(order_id="#W5550009", payment_method_id="gift_card_7245904")
      fire:
        - |
          domain: retail
          user: Cancel order #W12, please.
          cancel_pending_order(order_id="#W1", reason="no longer needed")
        - |
          domain: retail
          user: Pay for #W1 with my credit card ending in 7334.
          modify_pending_order_payment(order_id="#W1", payment_method_id="credit_card_7334")
        - |
          domain: retail
          get_item_details(item_id="5550009") -> {"item_id": "5550009"}
          cancel_pending_order(order_id="#W5550009", reason="no longer needed")

  no-repeated-write:
    says: Do not repeat a write that has already been made.
    source: Tool definitions
    category: forbidden_edges
    when: {call: idempotent}
    # Booking again is no repeat once the first booking has been cancelled or changed.
    require: >
      default(standing_write[subject], []) != meaning
      or default(created_record[subject], "") in written_records
    explain: "{tool} was already called with {args}, and that call has neither failed nor been undone."
    hint: The change has been made. Do not send it again; tell the user the result.
    examples:
      pass:
        - |
          domain: retail
          modify_pending_order_payment(order_id="#W1", payment_method_id="paypal_1")
          modify_pending_order_payment(order_id="#W1", payment_method_id="gift_card_1")
          modify_pending_order_payment(order_id="#W1", payment_method_id="paypal_1")
        - |
          domain: retail
          cancel_pending_order(order_id="#W1", reason="no longer needed") -> Error: try again
          cancel_pending_order(order_id="#W1", reason="no longer needed")
      fire: |
        domain: retail
        modify_pending_order_payment(order_id="#W1", payment_method_id="paypal_1")
        modify_pending_order_payment(payment_method_id="paypal_1", order_id="#W1")

  no-look-up-loop:
    says: Do not make the same look-up a fourth time when nothing has changed.
    source: Tool definitions
    category: forbidden_edges
    when: {result: reads}
    at_most: 3
    per: [tool, args, text]
    until: [{message: user, any_key: true}, {result: writes, any_key: true}]
    explain: "{tool} gave the same answer to {args} three times before, with no write and no word from the user since."
    hint: The answer will not change. Act on it, or ask the user.
    examples:
      pass: |
        domain: retail
        get_order_details(order_id="#W1")
        get_order_details(order_id="#W1")
        get_order_details(order_id="#W1")
        user: Has it shipped now?
        get_order_details(order_id="#W1")
      fire: |
        domain: retail
        get_order_details(order_id="#W1")
        get_order_details(order_id="#W1")
        get_order_details(order_id="#W1")
        get_order_details(order_id="#W1")

  no-failing-loop:
    says: Do not try a call a third time when it has failed twice and nothing has changed.
    source: Tool definitions
    category: forbidden_edges
    when: {call: "*"}
    require: >
      len(failures) == 0
      or not seen(failures[tool, changes])
      or count(failures[tool, changes], args) < 2
    explain: >
      {tool} has failed {count(failures[tool, changes], args)} times with {args}, with no write
      and no word from the user since.
    hint: The same call will fail again. Read the error, then change the arguments or ask the user.
    examples:
      pass: |
        find_user_id_by_email(email="ada@example.com") -> Error: User not found
        find_user_id_by_email(email="ada@example.com") -> Error: User not found
        user: I have just registered. Try again.
        find_user_id_by_email(email="ada@example.com") -> ada_1
      fire: |
        find_user_id_by_email(email="ada@example.com") -> Error: User not found
        find_user_id_by_email(email="ada@example.com") -> Error: User not found
        find_user_id_by_email(email="ada@example.com") -> Error: User not found
