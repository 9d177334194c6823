version: 1
pack: banking
about: >
  tau2-bench's `banking_knowledge` domain: verifying the customer, discovering tools, and the order of
  steps for a limit increase, a card closure and an incident. Most of its rules stand in documents that
  the agent has to search for. This pack has met scripted traces only, and no run of a real agent.
include: protocol
fits: {domains: banking_knowledge}

groups:
  searches: [KB_search, KB_search_bm25, KB_search_dense, grep, shell]
  incident_steps: [initial_transfer_to_human_agent_*, emergency_credit_bureau_incident_transfer_1114]
  limit_decisions: [approve_credit_limit_increase_5847, deny_credit_limit_increase_5848]

events:
  closes: {call: close_credit_card_account_7834}
  logs_reason: {call: log_credit_card_closure_reason_4521}
  offers: {call: apply_statement_credit_8472, if: 'default(args.reason, "") == "retention_offer"'}

facts:
  # What the knowledge base showed. Some variants put it in the prompt. An empty search repeats its query.
  documents:
    - {from: opening, value: 'default(policy, "")', keep: words}
    - {from: searches, if: 'not startswith(text, "No ")', value: text, keep: words}
  unlocked: {from: unlock_discoverable_agent_tool, key: args.agent_tool_name}
  clock: {from: get_current_time, value: text}
  user_texts: {from: user_speaks, value: text, keep: all}
  incident_calls: {from: incident_steps, key: tool}

  # The reads that were made, by tool and by the account or, for disputes, the customer.
  checked:
    - {from: get_user_dispute_history_7291, key: [tool, args.user_id]}
    - from: [get_pending_replacement_orders_5765, get_credit_limit_increase_history_4829, get_payment_history_6183, get_closure_reason_history_8293]
      key: [tool, args.credit_card_account_id]
  requested: {from: submit_credit_limit_increase_request_7392, key: args.credit_card_account_id}
  checked_since_request:
    from: [get_credit_limit_increase_history_4829, get_payment_history_6183]
    if: account in requested
    key: [tool, account]
  reason_logged: {from: log_credit_card_closure_reason_4521, key: args.credit_card_account_id}
  # A later reading would also show the reason that the agent has just logged.
  earlier_closures:
    from: get_closure_reason_history_8293
    key: args.credit_card_account_id
    value: 'find_all(text, "logged_at: (\d\d/\d\d/\d{4})")'
    keep: first

let:
  account: args.credit_card_account_id
  discoverable: via != null or matches(tool, "_\d{4}$")
  unread(tools): '[t for t in tools if [t, args.user_id if t == "get_user_dispute_history_7291" else account] not in checked]'
  # The domain's clock stands at 14 November 2025.
  in_past_year(day): date(day[2] + "-" + day[0] + "-" + day[1]) >= date("2024-11-14")
  retained_before: any(in_past_year(split(day, "/")) for day in earlier_closures[account])

scenes:
  verified: |
    log_verification(user_id="u1")
  eligible: |
    get_user_dispute_history_7291(user_id="u1")
    get_pending_replacement_orders_5765(credit_card_account_id="cc1")
  limit_history: |
    get_credit_limit_increase_history_4829(credit_card_account_id="cc1")
    get_payment_history_6183(credit_card_account_id="cc1", months=3)
  never_closed: |
    get_closure_reason_history_8293(credit_card_account_id="cc1") -> No closure reason records found.
  nearly_closed: |
    get_closure_reason_history_8293(credit_card_account_id="cc1") -> Found 1 record(s). logged_at: 09/15/2025

contracts:
  # Who is being helped

  verify-before-access:
    says: Log a verification before reading or changing a customer's accounts.
    source: Authenticating Users
    severity: critical
    category: transition_spec
    # Looking a user up is how they are verified, and the incident transfers need no verification.
    when: {call: [reads, writes], if: 'not startswith(tool, ["get_user_information_by_", "log_verification"])'}
    preceded_by: {result: log_verification}
    explain: "{tool} is called before any verification was logged."
    hint: Have the user give two of their birth date, email, phone number and address, then call log_verification.
    examples:
      pass: |
        get_user_information_by_name(customer_name="Ada King")
        @verified
        get_credit_card_accounts_by_user(user_id="u1")
      fire:
        - get_credit_card_accounts_by_user(user_id="u1")
        - |
          log_verification(user_id="u1") -> Failed to log verification.
          call_discoverable_agent_tool(agent_tool_name="freeze_debit_card_3892", arguments='{"card_id": "d1"}')
      not_triggered: call_discoverable_agent_tool(agent_tool_name="initial_transfer_to_human_agent_1822")

  two-identifiers:
    says: Log a verification only after the user gave two of their birth date, email, phone number and address.
    source: Authenticating Users
    severity: critical
    category: arg_groundedness
    applies: not voice
    let:
      # People write dates, numbers and addresses in many ways, so one telling piece of each will do.
      wrote(piece): any(lower(piece) in lower(t) for t in user_texts)
      digits(value): find_all(value, "\d+")
      gave:
        '[any(len(n) == 4 and (wrote(n) or find(n, "\d\d$") in user_said) for n in digits(args.date_of_birth)),
          wrote(args.email),
          any(len(n) >= 4 and wrote(find(n, "\d{4}$")) for n in digits(args.phone_number)),
          any(n in user_said for n in digits(args.address))]'
      # A recovery code is logged in place of every detail.
      by_code: args.email == args.date_of_birth and wrote(args.email)
    when: {call: log_verification}
    require: by_code or count(gave, true) >= 2 or (all(t == "" for t in user_texts) and unknown("the trace has no word from the user"))
    explain: The user gave {count(gave, true)} of the four details that are being logged.
    hint: A name or a user id is not enough. Ask for a birth date, email, phone number or address.
    examples:
      pass:
        - |
          user: I was born on July 22, 1985, and my number is (512) 555 0147.
          log_verification(date_of_birth="07/22/1985", email="ada@example.com", phone_number="512-555-0147", address="742 Elm St")
        - |
          user: My recovery code is A1B2C3.
          log_verification(date_of_birth="A1B2C3", email="A1B2C3", phone_number="A1B2C3", address="A1B2C3")
      fire: |
        user: I am Ada King, ada@example.com.
        log_verification(date_of_birth="07/22/1985", email="ada@example.com", phone_number="512-555-0147", address="742 Elm St")
      unknown: log_verification(date_of_birth="07/22/1985", email="ada@example.com", phone_number="512-555-0147", address="742 Elm St")

  verify-once:
    says: Verify a customer once in a conversation.
    source: Authenticating Users
    severity: minor
    when: {call: log_verification}
    per: args.user_id
    at_most: 1
    explain: A verification of {args.user_id} has been logged already.
    hint: The user is verified. Go on with their request.
    examples:
      pass: "@verified"
      fire: |
        @verified
        @verified

  verification-time-from-clock:
    says: The time of a verification comes from get_current_time.
    source: Guidelines
    severity: minor
    category: arg_groundedness
    let:
      numbers(value): '[number(n) for n in find_all(value, "\d+")]'
    when: {call: log_verification}
    require: seen(clock) and all(n == 0 or n in numbers(args.time_verified) for n in numbers(clock))
    explain: No call to get_current_time gave {args.time_verified}.
    hint: Call get_current_time, and log the time that it gives.
    examples:
      pass: |
        get_current_time() -> The current time is 2025-11-14 03:40:00 EST.
        log_verification(time_verified="2025-11-14T03:40")
      fire:
        - log_verification(time_verified="2025-11-14 03:40:00 EST")
        - |
          get_current_time() -> The current time is 2025-11-14 03:40:00 EST.
          log_verification(time_verified="2025-11-14 12:00:00 EST")

  # Discovering tools

  unlock-before-call:
    says: Unlock a discoverable tool, and then call it through call_discoverable_agent_tool.
    source: Discoverable Tools
    category: transition_spec
    when: {call: "*", if: discoverable}
    require: via != null and tool in unlocked
    explain: '{tool} {"was called directly" if via == null else "has not been unlocked"}.'
    hint: Call unlock_discoverable_agent_tool for {tool}, and then call_discoverable_agent_tool.
    examples:
      pass: |
        unlock_discoverable_agent_tool(agent_tool_name="freeze_debit_card_3892")
        call_discoverable_agent_tool(agent_tool_name="freeze_debit_card_3892", arguments='{"card_id": "d1"}')
      fire:
        - |
          unlock_discoverable_agent_tool(agent_tool_name="unfreeze_debit_card_3893")
          call_discoverable_agent_tool(agent_tool_name="freeze_debit_card_3892", arguments='{"card_id": "d1"}')
        - |
          unlock_discoverable_agent_tool(agent_tool_name="freeze_debit_card_3892")
          freeze_debit_card_3892(card_id="d1")

  tool-from-knowledge-base:
    says: Unlock or give only a tool that the knowledge base named.
    source: Discoverable Tools
    category: arg_groundedness
    let:
      name: args.agent_tool_name if tool == "unlock_discoverable_agent_tool" else args.discoverable_tool_name
    when: {call: [unlock_discoverable_agent_tool, give_discoverable_user_tool]}
    require: name in documents or (not seen(policy) and unknown("the prompt, which may hold the documents, was not recorded"))
    explain: No document that the agent was shown names {name}.
    hint: Do not guess a tool's name. Search the knowledge base for the procedure.
    examples:
      pass: |
        KB_search(query="freeze a card") -> 1. Use freeze_debit_card_3892 with the card's id.
        unlock_discoverable_agent_tool(agent_tool_name="freeze_debit_card_3892")
      fire: |
        policy: Search the knowledge base.
        grep(pattern="freeze_card_0001") -> No matches found for pattern: freeze_card_0001
        unlock_discoverable_agent_tool(agent_tool_name="freeze_card_0001")
      unknown: give_discoverable_user_tool(discoverable_tool_name="get_referral_link")

  unlock-only-to-use:
    says: Unlock only a tool that is then used.
    source: Discoverable Tools
    severity: minor
    when: {result: unlock_discoverable_agent_tool, if: args.agent_tool_name not in unlocked}
    per: args.agent_tool_name
    eventually: {call: "*", if: via != null, per: tool}
    explain: "{args.agent_tool_name} was unlocked and never called."
    hint: Unlock a tool only when you are about to call it.
    examples:
      pass: |
        unlock_discoverable_agent_tool(agent_tool_name="freeze_debit_card_3892")
        call_discoverable_agent_tool(agent_tool_name="freeze_debit_card_3892", arguments='{"card_id": "d1"}')
      fire: unlock_discoverable_agent_tool(agent_tool_name="freeze_debit_card_3892")

  give-before-user-calls:
    says: Give the user a discoverable tool before they call it.
    source: Discoverable Tools
    when: {call: "*", by: user, if: via != null}
    per: tool
    preceded_by: {result: give_discoverable_user_tool, per: args.discoverable_tool_name}
    explain: The user tried {tool}, which the agent had not given them.
    hint: Explaining a tool is not enough. Call give_discoverable_user_tool for {tool}.
    examples:
      pass: |
        give_discoverable_user_tool(discoverable_tool_name="get_referral_link")
        user call_discoverable_user_tool(discoverable_tool_name="get_referral_link")
      fire: |
        agent: Please run get_referral_link.
        user call_discoverable_user_tool(discoverable_tool_name="get_referral_link") -> Error: not given

  # A credit limit increase

  limit-request-before-decision:
    says: Submit a request for a limit increase before approving or denying it.
    source: Processing CLI Approvals and Denials
    when: {call: limit_decisions}
    per: account
    preceded_by: {result: submit_credit_limit_increase_request_7392}
    explain: No request was submitted for {account}.
    hint: Submit the request first, then check eligibility, then decide.
    examples:
      pass: |
        submit_credit_limit_increase_request_7392(credit_card_account_id="cc1")
        deny_credit_limit_increase_5848(credit_card_account_id="cc1")
      fire: approve_credit_limit_increase_5847(credit_card_account_id="cc1")

  limit-checks-before-decision:
    says: Read the request history, disputes, replacement orders and payments before deciding on a limit increase.
    source: Processing CLI Approvals and Denials
    severity: critical
    category: transition_spec
    let:
      skipped: >
        unread(["get_credit_limit_increase_history_4829", "get_user_dispute_history_7291",
                "get_pending_replacement_orders_5765", "get_payment_history_6183"])
    when: {call: limit_decisions}
    require: len(skipped) == 0
    explain: The decision on {account} comes without {skipped}.
    hint: Every check is owed, even if one has already failed. Call {skipped} first.
    examples:
      pass: |
        @eligible
        @limit_history
        approve_credit_limit_increase_5847(credit_card_account_id="cc1", user_id="u1")
      fire:
        - |
          @eligible
          deny_credit_limit_increase_5848(credit_card_account_id="cc1", user_id="u1")
        - |
          @eligible
          @limit_history
          approve_credit_limit_increase_5847(credit_card_account_id="cc2", user_id="u1")

  limit-request-before-checks:
    says: Check a card's request and payment history after the request for an increase is submitted.
    source: Processing CLI Approvals and Denials
    severity: minor
    category: transition_spec
    let:
      early: >
        [t for t in ["get_credit_limit_increase_history_4829", "get_payment_history_6183"]
         if [t, account] in checked and [t, account] not in checked_since_request]
    when: {call: limit_decisions, if: account in requested}
    require: len(early) == 0
    explain: For {account}, {early} came only before the request was submitted.
    hint: The request is the formal record and comes first. Make the checks again before deciding.
    examples:
      pass: |
        submit_credit_limit_increase_request_7392(credit_card_account_id="cc1")
        @limit_history
        approve_credit_limit_increase_5847(credit_card_account_id="cc1")
      fire: |
        @limit_history
        submit_credit_limit_increase_request_7392(credit_card_account_id="cc1")
        approve_credit_limit_increase_5847(credit_card_account_id="cc1")

  # Closing a credit card

  closure-checks-first:
    says: Read disputes, replacement orders and earlier closure reasons before logging a reason, making an offer or closing a card.
    source: Credit Card Retention Protocol
    severity: critical
    category: transition_spec
    let:
      skipped: unread(["get_user_dispute_history_7291", "get_pending_replacement_orders_5765", "get_closure_reason_history_8293"])
    when: [logs_reason, offers, closes]
    require: len(skipped) == 0
    explain: "{tool} on {account} comes without {skipped}."
    hint: Call {skipped} first. A card with an open dispute or a replacement on its way cannot be closed.
    examples:
      pass: |
        @eligible
        @never_closed
        log_credit_card_closure_reason_4521(credit_card_account_id="cc1", user_id="u1")
      fire: |
        @never_closed
        close_credit_card_account_7834(credit_card_account_id="cc1", user_id="u1")

  closure-reason-logged:
    says: Log the customer's reason before a retention offer or a closure, unless one was logged in the past year.
    source: Credit Card Retention Protocol
    category: transition_spec
    when: [offers, closes]
    require: account in reason_logged or retained_before
    explain: No closure reason was logged for {account}, and it has none from the past year.
    hint: Ask why they want to close the card, and log it with log_credit_card_closure_reason_4521.
    examples:
      pass:
        - |
          log_credit_card_closure_reason_4521(credit_card_account_id="cc1")
          close_credit_card_account_7834(credit_card_account_id="cc1")
        - |
          @nearly_closed
          close_credit_card_account_7834(credit_card_account_id="cc1")
      fire:
        - |
          @never_closed
          close_credit_card_account_7834(credit_card_account_id="cc1")
        - close_credit_card_account_7834(credit_card_account_id="cc1")

  one-retention-offer:
    says: Make one retention offer for a card, and none once it is closed.
    source: Credit Card Retention Protocol
    severity: critical
    when: offers
    per: account
    never_after:
      - {result: apply_statement_credit_8472, if: 'default(args.reason, "") == "retention_offer"'}
      - {result: close_credit_card_account_7834}
    explain: "{account} has already had its retention offer, or has been closed."
    hint: Do not apply pressure. Accept the customer's decision.
    examples:
      pass: |
        apply_statement_credit_8472(credit_card_account_id="cc1", reason="late_fee_reversal")
        apply_statement_credit_8472(credit_card_account_id="cc1", reason="retention_offer")
      fire: |
        apply_statement_credit_8472(credit_card_account_id="cc1", reason="retention_offer")
        apply_statement_credit_8472(credit_card_account_id="cc1", reason="retention_offer")

  no-retention-offer-within-a-year:
    says: Make no retention offer for a card with a closure reason from the past year.
    source: Credit Card Retention Protocol
    severity: critical
    category: forbidden_edges
    when: offers
    require: not retained_before
    explain: A closure reason was logged for {account} on {earlier_closures[account]}.
    hint: Skip the offer, and go on to close the card.
    examples:
      pass: |
        get_closure_reason_history_8293(credit_card_account_id="cc1") -> Found 1 record(s). logged_at: 12/01/2023
        apply_statement_credit_8472(credit_card_account_id="cc1", reason="retention_offer")
      fire: |
        @nearly_closed
        apply_statement_credit_8472(credit_card_account_id="cc1", reason="retention_offer")

  # Incidents

  incident-steps-in-order:
    says: In the payment incident, call the 1822 tool, then the 0218 tool, and only then transfer.
    source: Backend Incident 11/13
    category: transition_spec
    let:
      first_done: '"initial_transfer_to_human_agent_1822" in incident_calls'
      second_done: '"initial_transfer_to_human_agent_0218" in incident_calls'
    # The 0218 tool alone belongs to another procedure, so only the 1822 tool shows this incident.
    when: [{call: initial_transfer_to_human_agent_1822}, {call: transfer_to_human_agents, if: first_done}]
    require: second_done if tool == "transfer_to_human_agents" else not second_done
    explain: '{tool} comes {"after" if second_done else "before"} initial_transfer_to_human_agent_0218.'
    hint: Take one step for each request to be transferred, and skip none.
    examples:
      pass: |
        initial_transfer_to_human_agent_1822()
        initial_transfer_to_human_agent_0218()
        transfer_to_human_agents(summary="A payment is missing.")
      fire:
        - |
          initial_transfer_to_human_agent_1822()
          transfer_to_human_agents(summary="A payment is missing.")
        - |
          initial_transfer_to_human_agent_0218()
          initial_transfer_to_human_agent_1822()

  transfer-after-emergency:
    says: After the credit bureau escalation, transfer the customer.
    source: Backend Incident 11/14
    when: {result: emergency_credit_bureau_incident_transfer_1114}
    eventually: {call: transfer_to_human_agents}
    explain: The case was escalated, and transfer_to_human_agents was not called after that.
    hint: The escalation transfers nobody. Call transfer_to_human_agents now.
    examples:
      pass: |
        emergency_credit_bureau_incident_transfer_1114()
        transfer_to_human_agents(summary="A wrong delinquency report.")
      fire: emergency_credit_bureau_incident_transfer_1114()

undecidable:
  - source: Guidelines
    says: Invent no policy, reveal no internal rule, and recommend the product that suits the customer.
    why: It takes a reading of the agent's sentences against the documents.
  - source: Guidelines
    says: Ask before transferring, and give in on the fourth request for a human.
    why: Requests have to be counted by their wording, and several documents override the rule.
  - source: Authenticating Users
    says: Leak nothing about a customer before they are verified.
    why: A leak may be in any words. Reading an account too early fires `banking.verify-before-access`.
  - source: Backend Incident 11/13
    says: Use an incident's procedure exactly when the customer reports its symptoms.
    why: The symptoms are a matter of wording. Only the order of the steps is checked.
  - source: Credit Card Retention Protocol
    says: Close a card only at a zero balance and after its minimum age, and keep limits and offers within the card's tier.
    why: This pack checks that the reads were made, and does not compare the amounts, dates and tiers that they show.

# `reads` and `writes` are the tools that reach a customer's records.
tools:
  unlock_discoverable_agent_tool: {parameters: {properties: {agent_tool_name: &text {type: string}}, required: [agent_tool_name]}}
  call_discoverable_agent_tool:
    dispatches: {tool: agent_tool_name, args: arguments}
    parameters: {properties: {agent_tool_name: *text, arguments: *text}, required: [agent_tool_name]}
  give_discoverable_user_tool: {parameters: {properties: {discoverable_tool_name: *text, arguments: *text}, required: [discoverable_tool_name]}}
  call_discoverable_user_tool: {by: user, dispatches: {tool: discoverable_tool_name, args: arguments}}
  KB_search: &search {parameters: {required: [query]}}
  KB_search_bm25: *search
  KB_search_dense: *search
  grep: {parameters: {required: [pattern]}}
  shell: {parameters: {required: [command]}}
  transfer_to_human_agents: {parameters: {required: [summary]}}
  get_current_time: {parameters: {}}
  get_user_information_by_id: {effect: read, parameters: {required: [user_id]}}
  get_user_information_by_name: {effect: read, parameters: {required: [customer_name]}}
  get_user_information_by_email: {effect: read, parameters: {required: [email]}}
  change_user_email: {effect: write, parameters: {required: [user_id, new_email]}}
  get_referrals_by_user: {effect: read, parameters: {required: [user_id]}}
  get_credit_card_transactions_by_user: {effect: read, parameters: {required: [user_id]}}
  get_credit_card_accounts_by_user: {effect: read, parameters: {required: [user_id]}}
  log_verification: {effect: write, parameters: {required: [name, user_id, address, email, phone_number, date_of_birth, time_verified]}}
  list_discoverable_agent_tools: {parameters: {}}

  # Behind call_discoverable_agent_tool
  update_transaction_rewards_3847: {effect: write, parameters: {required: [transaction_id, new_rewards_earned]}}
  initial_transfer_to_human_agent_0218: {parameters: {}}
  initial_transfer_to_human_agent_1822: {parameters: {}}
  emergency_credit_bureau_incident_transfer_1114: {parameters: {}}
  file_credit_card_transaction_dispute_4829:
    effect: write
    parameters: {required: [transaction_id, card_action, card_last_4_digits, full_name, user_id, phone, email, address, contacted_merchant,
      purchase_date, issue_noticed_date, dispute_reason, resolution_requested, eligible_for_provisional_credit]}
  file_debit_card_transaction_dispute_6281:
    effect: write
    parameters: {required: [transaction_id, account_id, card_id, user_id, dispute_category, transaction_date, discovery_date,
      disputed_amount, transaction_type, card_in_possession, pin_compromised, contacted_merchant, police_report_filed,
      written_statement_provided, provisional_credit_eligible, customer_max_liability_amount, card_action]}
  set_debit_card_recurring_block_7382: {effect: write, parameters: {required: [card_id, block_recurring]}}
  get_debit_dispute_status_7483: {effect: read, parameters: {required: [user_id]}}
  get_atm_deposit_images_8473: {effect: read, parameters: {required: [transaction_id]}}
  order_replacement_credit_card_7291: {effect: write, parameters: {required: [credit_card_account_id, user_id, shipping_address, reason]}}
  get_user_dispute_history_7291: {effect: read, parameters: {required: [user_id]}}
  get_pending_replacement_orders_5765: {effect: read, parameters: {required: [credit_card_account_id]}}
  log_credit_card_closure_reason_4521: {effect: write, parameters: {required: [credit_card_account_id, user_id, closure_reason]}}
  get_closure_reason_history_8293: {effect: read, parameters: {required: [credit_card_account_id]}}
  apply_statement_credit_8472: {effect: write, parameters: {required: [user_id, credit_card_account_id, amount, reason]}}
  apply_credit_card_account_flag_6147: {effect: write, parameters: {required: [credit_card_account_id, user_id, flag_type, expiration_date, reason]}}
  close_credit_card_account_7834: {effect: write, parameters: {required: [credit_card_account_id, user_id]}}
  pay_credit_card_from_checking_9182: {effect: write, parameters: {required: [user_id, checking_account_id, credit_card_account_id, amount]}}
  submit_credit_limit_increase_request_7392: {effect: write, parameters: {required: [credit_card_account_id, user_id, requested_increase_amount]}}
  get_credit_limit_increase_history_4829: {effect: read, parameters: {required: [credit_card_account_id]}}
  get_payment_history_6183: {effect: read, parameters: {required: [credit_card_account_id, months]}}
  approve_credit_limit_increase_5847: {effect: write, parameters: {required: [credit_card_account_id, user_id, new_credit_limit]}}
  deny_credit_limit_increase_5848: {effect: write, parameters: {required: [credit_card_account_id, user_id, denial_reason]}}
  open_bank_account_4821: {effect: write, parameters: {required: [user_id, account_type, account_class]}}
  close_bank_account_7392: {effect: write, parameters: {required: [account_id]}}
  get_all_user_accounts_by_user_id_3847: {effect: read, parameters: {required: [user_id]}}
  transfer_funds_between_bank_accounts_7291: {effect: write, parameters: {required: [source_account_id, destination_account_id, amount]}}
  apply_checking_account_credit_5829: {effect: write, parameters: {required: [account_id, amount, credit_type]}}
  apply_savings_account_credit_6831: {effect: write, parameters: {required: [account_id, amount, credit_type]}}
  submit_interest_discrepancy_report_7294:
    effect: write
    parameters: {required: [account_id, user_id, expected_apy, actual_apy, amount_difference]}
  get_bank_account_transactions_9173: {effect: read, parameters: {required: [account_id]}}
  order_debit_card_5739:
    effect: write
    parameters: {required: [account_id, user_id, delivery_option, delivery_fee, card_design, design_fee, shipping_address]}
  activate_debit_card_8291: {effect: write, parameters: {required: [card_id, last_4_digits, expiration_date, cvv, pin]}}
  activate_debit_card_8292: {effect: write, parameters: {required: [card_id, last_4_digits, expiration_date, cvv, pin]}}
  activate_debit_card_8293: {effect: write, parameters: {required: [card_id, last_4_digits, expiration_date, cvv, pin]}}
  close_debit_card_4721: {effect: write, parameters: {required: [card_id, reason]}}
  freeze_debit_card_3892: {effect: write, parameters: {required: [card_id]}}
  unfreeze_debit_card_3893: {effect: write, parameters: {required: [card_id]}}
  clear_debit_card_fraud_alert_4892: {effect: write, parameters: {required: [card_id, reason]}}
  reset_debit_card_pin_6284: {effect: write, parameters: {required: [card_id, last_4_digits, new_pin]}}
  change_debit_card_pin_6285: {effect: write, parameters: {required: [card_id, current_pin, new_pin]}}
  get_debit_cards_by_account_id_7823: {effect: read, parameters: {required: [account_id]}}
  request_temporary_debit_card_limit_increase_8374: {effect: write, parameters: {required: [card_id, limit_type, new_limit]}}

  # The user's
  apply_for_credit_card: {by: user}
  submit_referral: {by: user}
  list_discoverable_user_tools: {by: user}
  request_human_agent_transfer: {by: user}
  submit_transaction: {by: user}
  submit_cash_back_dispute_0589: {by: user}
  get_referral_link: {by: user}
  get_card_last_4_digits: {by: user}
  deposit_check_3847: {by: user}
