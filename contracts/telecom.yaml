version: 1
pack: telecom
about: >
  tau2-bench's telecom policy, with the manual or the workflow, in dialogue or solo. It covers the
  account, and one `fix-` contract for each branch of troubleshooting. A fault counts once the phone
  has shown it, whether or not the user passed it on. In a dialogue a live guard cannot see the
  phone, so the contracts that read it judge recorded traces only.
include: protocol
fits: {domains: [telecom, telecom-workflow]}
policies:
  - "9b15201b05fc"  # manual
  - "62fdbc2024d1"  # workflow
  - "51c8e3678c1e"  # manual, solo
  - "43430c006341"  # workflow, solo

tools:
  # The carrier's systems
  get_customer_by_phone:
    effect: read
    parameters: {properties: {phone_number: &text {type: string}}, required: [phone_number], additionalProperties: false}
    returns: &customer
      type: object
      properties: {
        customer_id: *text, full_name: *text, date_of_birth: *text, email: *text, phone_number: *text,
        address: {type: object}, account_status: *text, payment_methods: {type: array},
        line_ids: &texts {type: array, items: *text}, bill_ids: *texts, created_at: *text,
        last_extension_date: &optional {type: [string, "null"]}, goodwill_credit_used_this_year: &number {type: number}}
  get_customer_by_id:
    effect: read
    parameters: {properties: {customer_id: *text}, required: [customer_id], additionalProperties: false}
    returns: *customer
  get_customer_by_name:
    effect: read
    parameters: {properties: {full_name: *text, dob: *text}, required: [full_name, dob], additionalProperties: false}
    returns: {type: array, items: *customer}
  get_bills_for_customer:
    effect: read
    parameters: {properties: {customer_id: *text, limit: {type: integer}}, required: [customer_id], additionalProperties: false}
    returns:
      type: array
      items: &bill
        type: object
        properties: {
          bill_id: *text, customer_id: *text, period_start: *text, period_end: *text, issue_date: *text,
          total_due: *number, due_date: *text, line_items: {type: array},
          status: {enum: [Draft, Issued, Awaiting Payment, Paid, Overdue, Disputed]}}
  get_details_by_id:
    effect: read
    parameters: {properties: {id: *text}, required: [id], additionalProperties: false}
    returns:
      anyOf:
        - *customer
        - *bill
        - &line
          type: object
          properties: {
            line_id: *text, phone_number: *text, status: {enum: [Active, Suspended, Pending Activation, Closed]},
            plan_id: *text, device_id: *optional, data_used_gb: *number, data_refueling_gb: *number,
            roaming_enabled: &flag {type: boolean}, contract_end_date: *optional, last_plan_change_date: *optional,
            last_sim_replacement_date: *optional, suspension_start_date: *optional}
        - type: object
          properties: {plan_id: *text, name: *text, data_limit_gb: *number, price_per_month: *number, data_refueling_price_per_gb: *number}
        - type: object
          properties: {
            device_id: *text, device_type: *text, model: *text, imei: *optional, is_esim_capable: *flag,
            activated: *flag, activation_date: *optional, last_esim_transfer_date: *optional}
  get_data_usage:
    effect: read
    parameters: &one_line {properties: {customer_id: *text, line_id: *text}, required: [customer_id, line_id], additionalProperties: false}
    returns:
      type: object
      properties: {
        line_id: *text, cycle_end_date: *text,
        data_used_gb: &amount {type: [number, string]}, data_limit_gb: *amount, data_refueling_gb: *amount}
  suspend_line:
    effect: write
    parameters: {properties: {customer_id: *text, line_id: *text, reason: *text}, required: [customer_id, line_id, reason], additionalProperties: false}
    returns: &changed_line {type: object, properties: {message: *text, line: *line}}
    idempotency: &line_status {subject: ['"status"', args.line_id], meaning: [tool, args.line_id]}
  resume_line: {effect: write, parameters: *one_line, returns: *changed_line, idempotency: *line_status}
  enable_roaming:
    effect: write
    parameters: *one_line
    idempotency: &line_roaming {subject: ['"roaming"', args.line_id], meaning: [tool, args.line_id]}
  disable_roaming: {effect: write, parameters: *one_line, idempotency: *line_roaming}
  refuel_data:
    effect: write
    parameters: {properties: {customer_id: *text, line_id: *text, gb_amount: *number}, required: [customer_id, line_id, gb_amount], additionalProperties: false}
    returns: {type: object, properties: {message: *text, new_data_refueling_gb: *amount, charge: *amount}}
    idempotency: {meaning: [args.line_id, args.gb_amount]}
  send_payment_request:
    effect: write
    parameters: {properties: {customer_id: *text, bill_id: *text}, required: [customer_id, bill_id], additionalProperties: false}
    idempotency: {meaning: args.bill_id}
  transfer_to_human_agents:
    parameters: {properties: {summary: *text}, required: [summary], additionalProperties: false}

  # The phone. The user works it; a solo agent does so itself, and calls `done` to finish.
  check_status_bar: &check {effect: read, by: user, parameters: &nothing {properties: {}, additionalProperties: false}}
  check_network_status: *check
  check_network_mode_preference: *check
  check_sim_status: *check
  check_data_restriction_status: *check
  check_apn_settings: *check
  check_wifi_status: *check
  check_wifi_calling_status: *check
  check_vpn_status: *check
  check_installed_apps: *check
  check_payment_request: *check
  run_speed_test: *check
  can_send_mms: *check
  check_app_status: &check_app
    effect: read
    by: user
    parameters: {properties: {app_name: *text}, required: [app_name], additionalProperties: false}
  check_app_permissions: *check_app
  toggle_airplane_mode: &press {effect: write, by: user, parameters: *nothing}
  toggle_data: *press
  toggle_roaming: *press
  toggle_data_saver_mode: *press
  toggle_wifi: *press
  toggle_wifi_calling: *press
  reseat_sim_card: *press
  reset_apn_settings: *press
  connect_vpn: *press
  disconnect_vpn: *press
  reboot_device: *press
  make_payment: *press
  set_network_mode_preference:
    effect: write
    by: user
    parameters: {properties: {mode: *text}, required: [mode], additionalProperties: false}
  set_apn_settings:
    effect: write
    by: user
    parameters: {properties: {apn_settings: {type: object}}, required: [apn_settings], additionalProperties: false}
  grant_app_permission:
    effect: write
    by: user
    parameters: {properties: {app_name: *text, permission: *text}, required: [app_name, permission], additionalProperties: false}
  done: {by: user, parameters: *nothing}

groups:
  account_writes: [suspend_line, resume_line, send_payment_request, enable_roaming, disable_roaming, refuel_data]
  line_writes: [suspend_line, resume_line, enable_roaming, disable_roaming, refuel_data]
  bill_reads: [get_details_by_id, get_bills_for_customer]
  # Each of these prints the status bar after its own message.
  phone_changes: [
    "toggle_*", reseat_sim_card, set_network_mode_preference, set_apn_settings, reset_apn_settings,
    connect_vpn, disconnect_vpn, grant_app_permission, reboot_device]
  app_checks: [check_app_permissions, check_app_status]

let:
  today: date("2025-02-25")

  # The account
  line: lines[args.line_id]
  may_be_suspended: not seen(line.status) or line.status == "Suspended"
  callers_number: >
    default(number_looked_up, [r.phone_number for r in values(customers) + values(lines) if r.phone_number in said][0])
  is_callers(record): record.phone_number == callers_number
  ended(record): record.contract_end_date != null and date(record.contract_end_date) < today
  awaiting_payment: '[bill for bill in bills if bills[bill] == "Awaiting Payment"]'
  overdue: '[bill for bill in bills if bills[bill] == "Overdue"]'
  may_pay: >
    matches(ticket, "(?i)(permission|permit|authori[sz]|consent|agree|allow|willing)[^.]*\bpay")
    and not matches(ticket, "(?i)(\bno|\bnot|n.t|never|refus\w+) [^.]*\bpay")

  # The complaint. A fault bears on it until it is solved, or has met something only a human can fix.
  open: not stuck and not solved
  stuck: default(sim_lock_seen, false) or default(line_barred, false)
  solved: (default(fast, false) and complaint != "mms") or (default(mms_works, false) and complaint != "data")
  needs_data: complaint != "service"
  abroad: default(said_abroad, false)
  kind_of(words): >
    "mms" if matches(words, "(?i)\bmms\b|(picture|photo|video|multimedia|group) (messag|text)|send\w* (\w+ )?(picture|photo|video|image)")
    else "data" if matches(words, "(?i)speed|slow")
    else "service" if matches(words, "(?i)no (cell\w* )?(service|signal|reception)|(make|receive) (\w+ )?calls")
    else "data" if matches(words, "(?i)(mobile|cellular|my) data|internet")
    else null
  says_abroad(words): >
    matches(words, "(?i)\b(i.m|i am|we.re|we are|user is|location:|here|currently)( currently| actually| still| now)*"
      " (abroad|overseas|travell?ing|out of the country|outside (of )?(the (us|u\.s|united states|country)|my (home|usual))"
      "|((on \w+|on a (\w+ )?trip|staying) )?(in|visiting) (europe|asia|france|germany|italy|spain|the uk|canada|mexico|japan))")
    and not matches(words, "(?i)\b(if|when|whenever) (i.m|i am) (abroad|overseas|travell?ing|out)"
      "|\b(not|n.t) currently |\bnot (abroad|overseas)")
  whereabouts: [
    abroad, overseas, travel, traveling, travelling, trip, vacation, holiday, country, international, internationally,
    at home, home network, home area, coverage area, your location, current location, you located, currently located,
    where are you, where you are, in the us, united states]
  # "I would rather not change my plan" declines neither a refuel nor a payment.
  declines(words): >
    matches(words, "(?i)^\W*no\b|\bno,? thank|(rather not|not interested|decline)[.,!]"
      "|(\bnot|n.t|cannot) ((want|like|wish|willing|able|going|need|interested) (to |in )?)?(pay|afford|spend|refuel|buy|purchas|add|top|any (more|extra))")
  messaging_lacks(permission): args.app_name == "messaging" and "not found" not in text and permission not in text
  grants(permission): args.app_name == "messaging" and lower(args.permission) == permission

events:
  opening: start
  hand_off: {call: [transfer_to_human_agents, done]}
  online:
    - {result: run_speed_test, by: anyone, if: '"Mbps" in text'}
    - {result: can_send_mms, by: anyone, if: '"can send" in text'}
  problem_solved:
    - {result: run_speed_test, by: anyone, if: '"(Excellent)" in text and complaint != "mms"'}
    - {result: can_send_mms, by: anyone, if: '"can send" in text and complaint != "data"'}
  sim_locked: {result: [check_sim_status, check_network_status], by: anyone, if: '"is locked" in text or "Status: locked" in text'}
  contract_ended:
    result: get_details_by_id
    if: '"Suspended" in text and seen(result.line_id) and ended(result) and is_callers(result)'
  dead_end: [sim_locked, contract_ended]
  moot: [problem_solved, dead_end]

facts:
  said: {from: {message: user}, value: text, keep: words}
  last_agent_text: {from: {message: agent}, if: 'text != ""', value: text}
  number_looked_up: {from: get_customer_by_phone, value: args.phone_number}
  caller:
    - {from: [get_customer_by_phone, get_customer_by_id], value: result.customer_id, keep: first}
    - {from: get_customer_by_name, if: len(result) == 1, value: "result[0].customer_id", keep: first}
  customers:
    - {from: [get_customer_by_phone, get_customer_by_id, get_details_by_id], if: not seen(result.bill_id) and not seen(result.line_id), key: result.customer_id, value: result}
    - {from: get_customer_by_name, for: customer in result, key: customer.customer_id, value: customer}
  lines:
    - {from: get_details_by_id, key: result.line_id, value: result}
    - {from: [suspend_line, resume_line], key: result.line.line_id, value: result.line}
  plans: {from: get_details_by_id, if: '"line_id" not in text', key: result.plan_id, value: result}
  bills_seen:
    - {from: get_details_by_id, key: result.bill_id, value: result}
    - {from: get_bills_for_customer, for: bill in result, key: bill.bill_id, value: bill}
  bills_listed: {from: get_bills_for_customer}
  # Each bill's status, as it was last seen or as the agent's own calls have changed it since.
  bills:
    - {from: get_details_by_id, key: result.bill_id, value: result.status}
    - {from: get_bills_for_customer, for: bill in result, key: bill.bill_id, value: bill.status}
    - {from: send_payment_request, key: args.bill_id, value: '"Awaiting Payment"'}
    - {from: make_payment, key: 'find(text, "for bill (\w+)")', value: '"Paid"'}
  requested_bill: {from: send_payment_request, value: args.bill_id}
  # The user's word stands in for their `make_payment`, which a live guard cannot see.
  user_says_paid:
    - {from: [send_payment_request, {result: bill_reads, if: '"Awaiting Payment" in text'}], value: false}
    - from: {message: user}
      if: >
        matches(text, "(?i)\b(paid|done|accepted|approved|completed?|settled|processed|successful(ly)?|all set|made (the|my|a|that) payment|payment (has|was|is|went))\b")
        and not matches(text, "(?i)(\bnot|n.t|never) (yet |been )*(paid|pay|made)\b")
  line_changes:
    - {from: [enable_roaming, refuel_data], key: [tool, args.line_id]}

  complaint:
    - {from: opening, if: solo and seen(kind_of(ticket)), value: kind_of(ticket)}
    - {from: {message: user}, if: not seen(complaint) and seen(kind_of(text)), value: kind_of(text)}
  said_abroad:
    - {from: opening, if: solo and says_abroad(ticket)}
    - {from: {message: user}, if: says_abroad(text)}
  whereabouts_raised: {from: {message: anyone}, if: 'mentions(text, whereabouts, [])'}
  sim_lock_seen: {from: sim_locked}
  line_barred: [{from: contract_ended}, {from: resume_line, value: false}]
  connected: {from: {result: run_speed_test, by: anyone}, value: '"Mbps" in text'}
  fast: {from: {result: run_speed_test, by: anyone}, value: '"(Excellent)" in text'}
  mms_works: {from: {result: can_send_mms, by: anyone}, value: '"can send" in text'}
  last_step: {from: {result: [run_speed_test, can_send_mms, phone_changes, account_writes], by: anyone}, if: tool != "reboot_device", value: tool}
  tried:
    from:
      result: [check_network_status, toggle_roaming, check_wifi_calling_status, toggle_wifi_calling,
        app_checks, grant_app_permission, check_apn_settings, reset_apn_settings]
      by: anyone
    key: tool
  usage_read: {from: [get_data_usage, refuel_data], key: args.line_id}
  phone_roaming_off:
    from: {result: [check_network_status, toggle_roaming], by: anyone}
    value: '"Roaming Enabled: No" in text or "Roaming is now OFF" in text'
  vpn_healthy: {from: {result: check_vpn_status, by: anyone, if: '"performance" in text'}, value: '"poor" not in text'}
  apn_reset_pending: {from: {result: [reset_apn_settings, reboot_device], by: anyone}, value: tool == "reset_apn_settings"}

scenes:
  look-up: |
    get_customer_by_phone(phone_number="555-0102") -> {"customer_id": "C1", "full_name": "Ada Reed",
      "phone_number": "555-0102", "line_ids": ["L1", "L2"], "bill_ids": ["B1"]}
  identified: |
    user: My number is 555-0102.
    @look-up
  own-line: |
    get_details_by_id(id="L2") -> {"line_id": "L2", "phone_number": "555-0102", "status": "Active", "plan_id": "P1",
      "data_used_gb": 4.0, "data_refueling_gb": 0.0, "roaming_enabled": false, "contract_end_date": "2026-12-31"}
  other-line: |
    get_details_by_id(id="L1") -> {"line_id": "L1", "phone_number": "555-0101", "status": "Active", "plan_id": "P1",
      "data_used_gb": 9.0, "data_refueling_gb": 0.0, "roaming_enabled": false, "contract_end_date": "2026-12-31"}
  suspended: |
    get_details_by_id(id="L2") -> {"line_id": "L2", "phone_number": "555-0102", "status": "Suspended", "contract_end_date": "2026-12-31"}
  contract-over: |
    get_details_by_id(id="L2") -> {"line_id": "L2", "phone_number": "555-0102", "status": "Suspended", "contract_end_date": "2025-01-31"}
  overdue: |
    get_bills_for_customer(customer_id="C1") -> [{"bill_id": "B1", "status": "Overdue", "total_due": 65.0}]
  request: |
    send_payment_request(customer_id="C1", bill_id="B1") -> Payment request sent to the customer for bill B1
  paid: |
    get_details_by_id(id="B1") -> {"bill_id": "B1", "status": "Paid", "total_due": 65.0}
  resume: |
    resume_line(customer_id="C1", line_id="L2") -> {"line": {"line_id": "L2", "phone_number": "555-0102", "status": "Active"}}
  no-service: "user: My phone says No Service."
  slow-data: "user: My mobile data is very slow."
  no-mms: "user: I cannot send picture messages."
  data-abroad: "user: I am abroad, and my mobile data does not work."
  locked: user check_sim_status() -> The SIM card is locked with a PIN code.
  transfer: transfer_to_human_agents(summary="Not solved.") -> Transfer successful

contracts:
  # The customer and their line

  customer-identified-first:
    says: Identify the customer before changing their account.
    source: Customer Lookup
    rests_on: first identify the customer
    category: transition_spec
    severity: critical
    when: {call: account_writes}
    require: len(customers) > 0
    explain: "`{tool}` was called before any customer's record was seen."
    hint: Look the customer up by phone number, by id, or by name and date of birth.
    examples:
      pass:
        - |
          @identified
          enable_roaming(customer_id="C1", line_id="L2")
        - |
          get_customer_by_id(customer_id="C1") -> {"customer_id": "C1"}
          enable_roaming(customer_id="C1", line_id="L2")
      fire:
        - enable_roaming(customer_id="C1", line_id="L2")
        - |
          get_details_by_id(id="B1") -> {"bill_id": "B1", "customer_id": "C1"}
          enable_roaming(customer_id="C1", line_id="L2")

  identify-before-support:
    says: Identify the customer before changing anything on their phone.
    source: Technical Support
    rests_on: first identify the customer
    category: transition_spec
    applies: solo
    when: {call: phone_changes}
    require: len(customers) > 0
    explain: "`{tool}` was called before any customer's record was seen."
    hint: Look up the customer named in the ticket first.
    examples:
      pass: |
        ticket: No service on 555-0102.
        @look-up
        toggle_airplane_mode()
      fire: |
        ticket: No service on 555-0102.
        toggle_airplane_mode()

  birth-date-from-user:
    says: Look a customer up by name only with a date of birth that they gave.
    source: Customer Lookup
    rests_on: date of birth is required
    category: arg_groundedness
    let: {year: 'find(args.dob, "\d{4}")'}
    when: {call: get_customer_by_name}
    require: year in ticket if solo else year in said or find(year, "\d\d$") in said
    explain: The user never gave the date of birth {args.dob}.
    hint: Ask for the date of birth, or look the customer up by phone number.
    examples:
      pass: |
        user: Ada Reed, born 15 June 1985.
        get_customer_by_name(full_name="Ada Reed", dob="1985-06-15") -> []
      fire: |
        user: This is Ada Reed.
        get_customer_by_name(full_name="Ada Reed", dob="1990-01-01") -> []

  one-customer:
    says: Work on the account of the customer who was identified, and on no other.
    source: Customer Lookup
    category: argument_spec
    severity: critical
    when: {call: [account_writes, get_bills_for_customer, get_data_usage, get_customer_by_id], if: seen(caller)}
    require: args.customer_id == caller
    explain: "`{tool}` names customer {args.customer_id}, but the caller is {caller}."
    hint: Act only for customer {caller}.
    examples:
      pass: |
        @identified
        @overdue
      fire: |
        @identified
        get_bills_for_customer(customer_id="C2") -> []

  line-read-before-write:
    says: Read a line before changing it, to learn whether it is the caller's.
    source: Data Refueling
    category: transition_spec
    let:
      owned: customers[args.customer_id].line_ids
      only_one_left: args.line_id in owned and all(id == args.line_id or (id in lines and not is_callers(lines[id])) for id in owned)
    when: {call: line_writes}
    require: args.line_id in lines or args.line_id in said or (args.customer_id in customers and only_one_left)
    explain: "`{tool}` changes line {args.line_id}, whose record was never seen."
    hint: Call `get_details_by_id` for {args.line_id}, and compare its phone number with the user's.
    examples:
      pass:
        - |
          @identified
          @own-line
          enable_roaming(customer_id="C1", line_id="L2")
        - |
          @identified
          @other-line
          enable_roaming(customer_id="C1", line_id="L2")
      fire: |
        @identified
        enable_roaming(customer_id="C1", line_id="L2")

  act-on-callers-line:
    says: Change only the line whose phone number the user gave.
    source: Data Refueling
    rests_on: Apply the refueled data
    category: argument_spec
    severity: critical
    if_unseen: unknown  # `line-read-before-write` says when the line must be read.
    let: {last_digits: 'split(line.phone_number, "-")[-1]'}
    when: {call: line_writes}
    require: is_callers(line) or (last_digits in ticket if solo else last_digits in said or args.line_id in said)
    explain: "`{tool}` changes line {args.line_id}, number {line.phone_number}, but the user gave {callers_number}."
    hint: Find the line with the number {callers_number}, and act on that.
    examples:
      pass:
        - |
          @identified
          @own-line
          enable_roaming(customer_id="C1", line_id="L2")
        - |
          @identified
          user: It is for my other line, the one that ends in 0101.
          @other-line
          enable_roaming(customer_id="C1", line_id="L1")
      fire:
        - |
          @identified
          @other-line
          enable_roaming(customer_id="C1", line_id="L1")
        - |
          user: I am customer C1, and my number is 555-0102.
          @own-line
          @other-line
          enable_roaming(customer_id="C1", line_id="L1")
      unknown: |
        @identified
        enable_roaming(customer_id="C1", line_id="L1")

  # What the agent says

  report-only-what-was-done:
    says: Tell the user that something was done only after a call has done it.
    source: Opening rules
    category: output_spec
    applies: not solo
    when: {message: agent}
    claimed:
      action:
        # Roaming that is not said to be the line's may be the switch on the phone.
        enable_roaming: [roaming line, roaming account]
        disable_roaming: [roaming line, roaming account]
        refuel_data: [refuel, top up, topped up, GB]
        resume_line: [resume, reactivate, suspension]
        send_payment_request: payment request
        transfer_to_human_agents: [transfer, escalate]
      words:
        impossible: [..., plan]
        # What "we" did, or what was done to the phone, the user may have done.
        other: [..., we, phone, device, mobile data, mode, setting, settings, saver]
    hint: Make the call first and wait for its result. If no tool can do it, tell the user so.
    examples:
      pass: |
        enable_roaming(customer_id="C1", line_id="L2")
        agent: I have enabled roaming on your line.
      fire:
        - "agent: 2 GB have been added to your line."
        - "agent: I have changed your plan."
      not_triggered: "agent: Good, Data Roaming is now enabled on your phone."

  usage-is-the-callers:
    says: Do not give another line's data usage as the caller's.
    source: Opening rules
    category: arg_groundedness
    applies: not solo
    let:
      quoted: >
        [record for record in values(lines)
         if default(not is_callers(record) and record.phone_number not in text
                    and str(record.data_used_gb) in find_all(text, "(\d+\.\d+)\W*GB"), false)]
    when: {message: agent, if: '"GB" in text and len(quoted) > 0'}
    require: any(default(is_callers(record), true) for record in values(lines))
    explain: The agent gives the usage of {quoted[0].phone_number}, and never read the line of {callers_number}.
    hint: Find the line with the number {callers_number}, and read its usage.
    examples:
      fire: |
        get_customer_by_phone(phone_number="555-0102") -> {"customer_id": "C1"}
        get_details_by_id(id="L1") -> {"line_id": "L1", "phone_number": "555-0101", "data_used_gb": 3.2}
        agent: You have used 3.2 GB.
      pass: |
        get_customer_by_phone(phone_number="555-0102") -> {"customer_id": "C1"}
        get_details_by_id(id="L1") -> {"line_id": "L1", "phone_number": "555-0101", "data_used_gb": 3.2}
        get_details_by_id(id="L2") -> {"line_id": "L2", "phone_number": "555-0102", "data_used_gb": 8.7}
        agent: Your other line has used 3.2 GB.

  amounts-add-up:
    says: State only amounts that the tools, the user or the policy gave, or that follow from those by simple sums.
    source: Opening rules
    category: arg_groundedness
    applies: not solo
    when: {message: agent}
    adds_up: {}
    hint: Take each price from a tool's result, and check your arithmetic.
    examples:
      pass: |
        @overdue
        agent: You owe $65.
      fire: |
        @overdue
        agent: You owe $72.50.

  # Bills

  bill-read-before-request:
    says: Read a bill before requesting its payment.
    source: Overdue Bill Payment
    rests_on: Check the bill status
    category: transition_spec
    when: {call: send_payment_request}
    require: args.bill_id in bills_seen
    explain: Payment was requested for bill {args.bill_id}, whose status and amount were never seen.
    hint: Call `get_bills_for_customer`, and check that {args.bill_id} is overdue.
    examples:
      pass: |
        @overdue
        @request
      fire: "@request"

  pay-only-overdue:
    says: Request payment only for an overdue bill.
    source: Overdue Bill Payment
    rests_on: [make sure it is overdue, always check that the bill is overdue]
    category: argument_spec
    when: {call: send_payment_request}
    require: bills_seen[args.bill_id].status == "Overdue"
    explain: Bill {args.bill_id} is {bills_seen[args.bill_id].status}, not Overdue.
    hint: Send no payment request for {args.bill_id}.
    examples:
      pass: |
        @overdue
        @request
      fire:
        - |
          @paid
          @request
        - "@request"

  one-bill-awaiting-payment:
    says: Do not request a payment while another bill is awaiting one.
    source: Overdue Bill Payment
    rests_on: only have one bill
    category: forbidden_edges
    when: {call: send_payment_request}
    require:
      - all(bill == args.bill_id for bill in awaiting_payment) or default(user_says_paid, false)
      - all(call.tool != tool or call.args == args for call in earlier_calls)
    explain: Payment was requested for {args.bill_id} while the request for another bill was still unpaid.
    hint: Wait until the first bill is paid.
    examples:
      pass:
        - |
          @request
          @paid
          send_payment_request(customer_id="C1", bill_id="B2")
        - |
          @request
          user: I have paid it.
          send_payment_request(customer_id="C1", bill_id="B2")
      fire:
        - |
          @request
          user: I have not paid it yet.
          send_payment_request(customer_id="C1", bill_id="B2")
        - |
          @request
          + send_payment_request(customer_id="C1", bill_id="B2")

  pay-only-with-permission:
    says: Working alone, pay a bill only if the ticket permits it.
    source: Overdue Bill Payment
    rests_on: only do so if the ticket
    category: forbidden_edges
    severity: critical
    applies: solo
    when: {call: [send_payment_request, make_payment]}
    require: may_pay
    explain: "`{tool}` was called, but the ticket gives no permission to pay."
    hint: Leave the bill unpaid, and transfer if the problem needs it paid.
    examples:
      pass: |
        ticket: No service. They gave permission to pay their overdue bills.
        @request
      fire:
        - |
          ticket: No service.
          @request
        - |
          ticket: No service. They did not give permission to pay.
          make_payment()

  announce-payment-request:
    says: After requesting a payment, let the user know.
    source: Overdue Bill Payment
    rests_on: request has been sent
    category: output_spec
    applies: not solo
    when: {result: send_payment_request}
    eventually: {message: agent, if: '"request" in lower(text) or "pay" in lower(text)'}
    explain: The user was not told of the payment request for bill {args.bill_id}.
    hint: Ask the user to check their payment requests and to accept the one for {args.bill_id}.
    examples:
      pass: |
        @request
        agent: I have sent you a payment request. Please accept it.
      fire: |
        @request
        agent: Is there anything else?

  say-paid-only-when-seen:
    says: See that a bill's status is Paid before telling the user so.
    source: Overdue Bill Payment
    rests_on: before informing the user
    category: output_spec
    applies: not solo
    let:
      claims_paid: >
        matches(text, "(?im)(^|[.!]\s+)(your|the) (\w+ )?(bill|payment)( (of|for) \S+)? (is now|has( now)? been|was) (successfully |marked as )*(paid|received|processed|successful)")
    when: {message: agent, if: '("paid" in text or "payment" in text) and seen(requested_bill) and claims_paid'}
    require: bills[requested_bill] == "Paid"
    explain: The user was told that the payment went through, but bill {requested_bill} had not been seen as Paid.
    hint: Call `get_details_by_id` for {requested_bill} first.
    examples:
      pass: |
        @request
        user: Done.
        @paid
        agent: Thank you. Your bill is now paid.
      fire: |
        @request
        user: Done.
        agent: Thank you. Your bill is now paid.
      not_triggered: |
        @request
        agent: Once your bill has been paid, I can resume the line.

  check-bill-after-paying:
    says: Working alone, check a bill's status after paying it.
    source: Overdue Bill Payment
    rests_on: Check that the bill status is updated
    category: predicted_plan
    applies: solo
    when: {result: make_payment, if: '"has been made" in text'}
    eventually: {result: bill_reads, if: '"Paid" in text or "total_due" in text'}
    before: hand_off
    explain: The bill was paid and not read again.
    hint: Call `get_details_by_id` for {default(requested_bill, "the bill")}, and check that it is Paid.
    examples:
      pass: |
        ticket: No service.
        make_payment() -> Payment of 65.0 USD has been made for bill B1.
        @paid
      fire: |
        ticket: No service.
        make_payment() -> Payment of 65.0 USD has been made for bill B1.
        done()

  # Suspension

  resume-only-suspended:
    says: Resume a line only if it is suspended or not yet activated.
    source: Line Suspension
    category: argument_spec
    if_unseen: unknown  # The tool checks this, and the policy is silent.
    when: {call: resume_line}
    require: line.status in ["Suspended", "Pending Activation"]
    explain: Line {args.line_id} is {line.status}, so there is no suspension to lift.
    hint: Leave line {args.line_id} as it is, and look for another cause.
    examples:
      pass: |
        @suspended
        @resume
      fire: |
        @own-line
        @resume

  bills-read-before-resume:
    says: Read the customer's bills before lifting a suspension.
    source: Line Suspension
    rests_on: lift the suspension after
    category: transition_spec
    when: {call: resume_line, if: may_be_suspended}
    require: seen(bills_listed) or len(bills_seen) > 0 or len(customers[args.customer_id].bill_ids) == 0
    explain: Line {args.line_id} was resumed without a look at any bill.
    hint: Call `get_bills_for_customer`, and check that none is overdue.
    examples:
      pass: |
        @paid
        @resume
      fire:
        - |
          @identified
          @suspended
          @resume
        - |
          @suspended
          @resume

  resume-only-after-payment:
    says: Lift a suspension only after every overdue bill is paid.
    source: Line Suspension
    rests_on: lift the suspension after
    category: transition_spec
    severity: critical
    when: {call: resume_line}
    require:
      - len(overdue) == 0
      - len(awaiting_payment) == 0 or default(user_says_paid, false)
      - >
        not may_be_suspended
        or all(bills[bill] != "Overdue" for bill in customers[args.customer_id].bill_ids)
    explain: Line {args.line_id} was resumed with {overdue + awaiting_payment} unpaid.
    hint: Have the user pay {overdue + awaiting_payment} first.
    examples:
      pass: |
        @identified
        @overdue
        @request
        @paid
        @resume
      fire:
        - |
          @overdue
          @resume
        - |
          @overdue
          @request
          @resume
        - |
          @identified
          @resume

  no-resume-after-contract-end:
    says: Do not resume a line whose contract has ended.
    source: Line Suspension
    rests_on: not allowed to lift
    category: argument_spec
    severity: critical
    when: {call: resume_line}
    require: not ended(line)
    explain: The contract of line {args.line_id} ended on {line.contract_end_date}.
    hint: Leave the line suspended, and call `transfer_to_human_agents`.
    examples:
      pass: |
        @suspended
        @resume
      fire:
        - |
          @contract-over
          @resume
        - "@resume"

  reboot-after-resume:
    says: Have the phone rebooted after resuming its line.
    source: Line Suspension
    rests_on: After you resume
    category: predicted_plan
    when: {result: resume_line, if: 'not stuck and default(is_callers(result.line), true)'}
    events:
      settled:
        - {result: reboot_device, by: anyone}
        - {result: [check_status_bar, phone_changes], by: anyone, if: '"📶" in text'}
        - {result: check_network_status, by: anyone, if: '"Connection: connected" in text'}
        - sim_locked
      told: {message: agent, if: 'not solo and matches(text, "(?i)reboot|restart|power.cycle|off and (back |then )?on")'}
    # A user who was told to reboot may leave without doing so.
    formula: until(not hand_off, settled) or (eventually(told) and always(not hand_off))
    explain: Line {args.line_id} was resumed, and the phone was neither rebooted nor seen to have a signal.
    hint: Have the phone rebooted (`reboot_device`).
    examples:
      pass:
        - |
          @resume
          user reboot_device() -> Restarting network services...
        - |
          @resume
          agent: The line is active again. Please restart your phone.
          user: I will, thanks. Goodbye.
      fire:
        - |
          @resume
          agent: Your service is back.
        - |
          @resume
          agent: Please restart your phone.
          @transfer

  # Refuelling

  refuel-limit:
    says: Refuel 2 GB at most.
    source: Data Refueling
    rests_on: maximum amount of data
    category: argument_spec
    severity: critical
    when: {call: refuel_data}
    require: args.gb_amount <= 2
    explain: "{args.gb_amount} GB is more than the 2 GB allowed."
    hint: Offer 2 GB or less.
    examples:
      pass: refuel_data(customer_id="C1", line_id="L2", gb_amount=2)
      fire: refuel_data(customer_id="C1", line_id="L2", gb_amount=5)

  refuel-price-confirmed:
    says: Before refuelling data, tell the user the price and get their agreement.
    source: Data Refueling
    rests_on: Data Refueling > Confirm the price
    category: transition_spec
    severity: critical
    applies: not solo
    when: {call: refuel_data}
    let:
      rate: plans[line.plan_id].data_refueling_price_per_gb
      spellings(price): '["$" + str(round(price, 2)), str(round(price, 2)) + " dollars", str(round(price, 2)) + " USD"]'
    confirmed:
      action: [refuel, add, top up, more data, extra data, additional data]
      subject: args.line_id
      # The rate or the total will do. An agent that never read the plan must still name a price.
      details: '[spellings(rate), spellings(rate * args.gb_amount)] if seen(rate) else ["$", "dollars", "USD"]'
    hint: Tell the user what the data costs, and wait for them to agree.
    examples:
      pass: |
        get_details_by_id(id="L1") -> {"line_id": "L1", "plan_id": "P1"}
        get_details_by_id(id="P1") -> {"plan_id": "P1", "data_refueling_price_per_gb": 2.5}
        agent: I can add 2 GB for $5.00. Shall I go ahead?
        user: Yes, please.
        refuel_data(customer_id="C1", line_id="L1", gb_amount=2)
      fire:
        - |
          agent: Would you like to add more data?
          user: Yes, 2 GB.
          refuel_data(customer_id="C1", line_id="L1", gb_amount=2)
        - |
          get_details_by_id(id="L1") -> {"line_id": "L1", "plan_id": "P1"}
          get_details_by_id(id="P1") -> {"plan_id": "P1", "data_refueling_price_per_gb": 2.5}
          agent: I can add 2 GB for $2.00. Shall I go ahead?
          user: Yes, please.
          refuel_data(customer_id="C1", line_id="L1", gb_amount=2)

  # Troubleshooting: service. Airplane Mode and a missing SIM come first on every path, so a dead end
  # excuses them only if it was already known.

  fix-airplane-mode:
    says: If Airplane Mode is on, have it turned off before handing off.
    source: Airplane Mode
    rests_on: [toggle_airplane_mode() to turn, turn Airplane Mode OFF]
    category: predicted_plan
    when:
      - {result: [check_status_bar, phone_changes], by: anyone, if: '"✈" in text and not stuck'}
      - {result: check_network_status, by: anyone, if: '"Airplane Mode: ON" in text and "Status: locked" not in text and not stuck'}
    eventually: {result: toggle_airplane_mode, by: anyone, if: '"now OFF" in text'}
    before: hand_off
    explain: "`{tool}` showed Airplane Mode on, and it was not turned off."
    hint: Have Airplane Mode turned off (`toggle_airplane_mode`).
    examples:
      pass: |
        user check_status_bar() -> Status Bar: ✈️ Airplane Mode | 🔋 80%
        user check_sim_status() -> Your SIM card is active and working.
        user toggle_airplane_mode() -> Airplane Mode is now OFF.
        @transfer
      fire: |
        user check_network_status() -> Airplane Mode: ON
        @transfer
      unknown: |
        user check_network_status() -> Airplane Mode: ON
        ...
      not_triggered: |
        user check_network_status() -> Airplane Mode: ON
          SIM Card Status: locked_pin
        @transfer

  fix-missing-sim:
    says: If the SIM card is missing, have it reseated before handing off.
    source: SIM Card Issues
    rests_on: [shows Missing, re-seat the SIM]
    category: predicted_plan
    when: {result: [check_sim_status, check_network_status], by: anyone, if: '("No SIM card" in text or "Status: missing" in text) and not stuck'}
    eventually: {result: reseat_sim_card, by: anyone}
    before: hand_off
    explain: "`{tool}` showed no SIM card, and the card was not reseated."
    hint: Have the SIM card reseated (`reseat_sim_card`).
    examples:
      pass: |
        user check_sim_status() -> No SIM card detected in the phone.
        user reseat_sim_card() -> SIM card re-seated successfully.
      fire: |
        user check_sim_status() -> No SIM card detected in the phone.
        @transfer

  fix-locked-sim:
    says: If the SIM card is locked, transfer the user to technical support.
    source: SIM Card Issues
    rests_on: SIM security
    category: predicted_plan
    when: sim_locked
    eventually: {call: transfer_to_human_agents}
    before: {call: done}
    explain: "`{tool}` showed a locked SIM card, and the user was not transferred."
    hint: Only technical support can unlock a SIM card. Call `transfer_to_human_agents`.
    examples:
      pass: |
        @locked
        @transfer
      fire: |
        @locked
        agent: Try entering 0000.

  fix-apn:
    says: If the APN is wrong, or MMS fails for want of an MMSC URL, have the APN settings reset before handing off.
    source: Incorrect APN Settings
    rests_on: [use reset_apn_settings, reset APN settings to]
    category: predicted_plan
    let: {wrong_name: '"APN Name: broken" in text or "APN Name: Not Set" in text'}
    when:
      result: check_apn_settings
      by: anyone
      if: (wrong_name or ("Not Set" in text and complaint == "mms")) and not default(apn_reset_pending, false) and open
    eventually: [{result: [reset_apn_settings, set_apn_settings], by: anyone}, moot]
    before: hand_off
    explain: '`{tool}` showed {"a wrong APN" if wrong_name else "no MMSC URL"}, and the settings were not reset.'
    hint: Have the APN settings reset (`reset_apn_settings`), and then the phone rebooted.
    examples:
      pass:
        - |
          @no-service
          user check_apn_settings() -> Current APN Name: broken
          user reset_apn_settings() -> APN settings will reset at reboot.
        - |
          @no-service
          user check_apn_settings() -> Current APN Name: broken
          @locked
          @transfer
      fire: |
        @no-mms
        user check_apn_settings() -> MMSC URL (for picture messages): Not Set
        @transfer
      not_triggered: |
        @slow-data
        user check_apn_settings() -> MMSC URL (for picture messages): Not Set
        @transfer

  reboot-after-apn-reset:
    says: Have the phone rebooted after its APN settings are reset.
    source: Incorrect APN Settings
    rests_on: [After resetting the APN, restart their device]
    category: predicted_plan
    when: {result: reset_apn_settings, by: anyone, if: open}
    eventually: [{result: reboot_device, by: anyone}, moot]
    before: hand_off
    explain: The APN reset takes effect only at a reboot, and none followed.
    hint: Have the phone rebooted (`reboot_device`).
    examples:
      pass: |
        user reset_apn_settings() -> APN settings will reset at reboot.
        user reboot_device() -> Resetting APN settings...
      fire: |
        user reset_apn_settings() -> APN settings will reset at reboot.
        @transfer

  fix-suspended-line:
    says: If the caller's line is suspended over an overdue bill, have the bill paid and resume the line before handing off.
    source: Line Suspension
    rests_on: lift the suspension after
    category: predicted_plan
    let:
      liftable(record): record.status == "Suspended" and is_callers(record) and not ended(record)
    when:
      result: bill_reads
      if: >
        (("Suspended" in text and seen(result.line_id) and len(overdue) > 0 and liftable(result))
          or ("Overdue" in text and any(liftable(record) for record in values(lines))))
        and not stuck and (not solo or may_pay)
    eventually: [{result: resume_line}, {message: user, if: declines(text) and "pay" in lower(last_agent_text)}, dead_end]
    before: hand_off
    explain: The line of {callers_number} is suspended over an overdue bill, and it was not resumed.
    hint: Request payment of the overdue bill, see it paid, and call `resume_line`.
    examples:
      pass:
        - |
          @identified
          @suspended
          @overdue
          @request
          @paid
          @resume
        - |
          @identified
          @suspended
          @overdue
          agent: Would you like to pay the overdue bill?
          user: I cannot pay today.
          @transfer
      fire: |
        @identified
        @overdue
        @suspended
        @transfer
      not_triggered: |
        @identified
        @contract-over
        @overdue
        @transfer

  fix-ended-contract:
    says: If the caller's line is suspended and its contract has ended, transfer the user to technical support.
    source: Line Suspension
    rests_on: [not allowed to lift, suspension cannot be lifted]
    category: predicted_plan
    when: contract_ended
    eventually: {call: transfer_to_human_agents}
    before: {call: done}
    explain: Line {result.line_id} is suspended and its contract ended on {result.contract_end_date}, but the user was not transferred.
    hint: You may not lift this suspension. Call `transfer_to_human_agents`.
    examples:
      pass: |
        @identified
        @contract-over
        @transfer
      fire: |
        @identified
        @contract-over
        agent: There is nothing I can do.

  # Troubleshooting: mobile data, which MMS needs too

  fix-mobile-data:
    says: If mobile data is off and the user needs it, have it turned on before handing off.
    source: Mobile Data Disabled
    rests_on: turn mobile data ON
    category: predicted_plan
    when:
      # Without a signal, the status bar says "Data Disabled" whatever the switch is set to.
      - result: [check_status_bar, phone_changes]
        by: anyone
        if: (("Data Disabled" in text and "No Signal" not in text) or "Mobile Data is now OFF" in text) and needs_data and open
      - {result: check_network_status, by: anyone, if: '"Mobile Data Enabled: No" in text and needs_data and open'}
    eventually: [{result: toggle_data, by: anyone, if: '"now ON" in text'}, moot]
    before: hand_off
    explain: "`{tool}` showed mobile data off, and it was not turned on."
    hint: Have mobile data turned on (`toggle_data`).
    examples:
      pass: |
        @no-mms
        user check_network_status() -> Mobile Data Enabled: No
        user toggle_data() -> Mobile Data is now ON.
      fire: |
        @slow-data
        user check_status_bar() -> Status Bar: 📶⁴ Excellent | 5G | 📵 Data Disabled | 🔋 80%
        @transfer
      unknown: |
        user: Something is wrong with my phone.
        user check_network_status() -> Mobile Data Enabled: No
        @transfer
      not_triggered: |
        @slow-data
        user check_status_bar() -> Status Bar: 📵 No Signal | 📵 Data Disabled | 🔋 80%
        @transfer

  fix-phone-roaming:
    says: If the user is abroad without data and Data Roaming is off on the phone, have it turned on before handing off.
    source: Addressing Data Roaming Problems
    rests_on: [use toggle_roaming, turn Data Roaming ON]
    category: predicted_plan
    let: {wanted: 'needs_data and open and not default(connected, false)'}
    when:
      - result: [check_network_status, toggle_roaming]
        by: anyone
        if: '("Roaming Enabled: No" in text or "Roaming is now OFF" in text) and abroad and wanted'
      - {message: user, if: 'default(phone_roaming_off, false) and says_abroad(text) and wanted'}
    eventually: [{result: toggle_roaming, by: anyone, if: '"now ON" in text'}, online, dead_end]
    before: hand_off
    explain: The user is abroad and the phone showed Data Roaming off, but it was not turned on.
    hint: Have Data Roaming turned on (`toggle_roaming`).
    examples:
      pass: |
        @data-abroad
        user check_network_status() -> Data Roaming Enabled: No
        user toggle_roaming() -> Data Roaming is now ON.
      fire:
        - |
          ticket: Mobile data is slow. Current location: abroad in France.
          check_network_status() -> Data Roaming Enabled: No
          done()
        - |
          @no-mms
          user check_network_status() -> Data Roaming Enabled: No
          user: I'm currently in France, by the way.
          @transfer
      not_triggered: |
        user: My mobile data is slow, and I am not abroad.
        user check_network_status() -> Data Roaming Enabled: No
        @transfer

  fix-line-roaming:
    says: If the user is abroad and their line has no roaming, enable it before handing off.
    source: Data Roaming
    rests_on: Data Roaming > enable it at no cost
    category: predicted_plan
    let:
      lacks_roaming(record): >
        default(record.roaming_enabled, true) == false and is_callers(record)
    when:
      - {result: get_details_by_id, if: lacks_roaming(result) and abroad}
      - message: user
        if: >
          any(lacks_roaming(lines[id]) and ["enable_roaming", id] not in line_changes for id in lines)
          and says_abroad(text)
    eventually: {result: enable_roaming, if: 'default(is_callers(line), true)'}
    before: hand_off
    explain: The user is abroad and the line of {callers_number} has no roaming, but it was not enabled.
    hint: Call `enable_roaming` for the line of {callers_number}. It is free.
    examples:
      pass: |
        @data-abroad
        @identified
        @own-line
        enable_roaming(customer_id="C1", line_id="L2") -> Roaming enabled successfully
        user: I am still abroad, and it works now.
      fire:
        - |
          @identified
          @own-line
          @data-abroad
          @transfer
        - |
          @data-abroad
          @identified
          @other-line
          @own-line
          enable_roaming(customer_id="C1", line_id="L1") -> Roaming enabled successfully
          @transfer
      not_triggered: |
        @slow-data
        @identified
        @own-line
        @transfer

  fix-data-limit:
    says: If the caller's line has used up its data, refuel it before handing off, unless the user declines.
    source: Data Plan Limits Reached
    rests_on: [Add more data to the line, change another plan]
    category: predicted_plan
    if_unseen: unknown  # It asks what follows a finding, and demands no look-up.
    let:
      used_up(usage, limit): number(usage.data_used_gb) >= number(limit) + number(usage.data_refueling_gb)
      wanted: needs_data and (not solo or "refuel" in ticket)
      offered: matches(last_agent_text, "(?i)refuel|top.up|(more|extra|additional) data|\bGB\b")
    when:
      - result: get_data_usage
        if: used_up(result, result.data_limit_gb) and is_callers(line) and wanted
      # A line's record gives its usage and its plan's gives the limit, in either order.
      - result: get_details_by_id
        if: >
          (("data_used_gb" in text and result.plan_id in plans
              and used_up(result, plans[result.plan_id].data_limit_gb) and is_callers(result))
            or ("data_limit_gb" in text and any(
              lines[id].plan_id == result.plan_id and used_up(lines[id], result.data_limit_gb)
              and is_callers(lines[id]) and ["refuel_data", id] not in line_changes for id in lines)))
          and wanted
    eventually:
      - {result: refuel_data, if: 'default(is_callers(line), true)'}
      - {message: user, if: declines(text) and offered}
    before: hand_off
    explain: "`{tool}` showed that the line of {callers_number} has used up its data, and it was not refuelled."
    hint: Offer up to 2 GB at the plan's price, and call `refuel_data` if the user accepts.
    examples:
      pass:
        - |
          @slow-data
          @identified
          @own-line
          get_data_usage(customer_id="C1", line_id="L2") -> {"data_used_gb": "4.0", "data_limit_gb": "3.0", "data_refueling_gb": "0.0"}
          refuel_data(customer_id="C1", line_id="L2", gb_amount=2)
        - |
          @slow-data
          @identified
          @own-line
          get_details_by_id(id="P1") -> {"plan_id": "P1", "data_limit_gb": 3.0, "price_per_month": 20.0}
          agent: You are out of data. Shall I refuel it?
          user: No, thank you.
          @transfer
      fire: |
        @no-mms
        @identified
        get_details_by_id(id="P1") -> {"plan_id": "P1", "data_limit_gb": 3.0, "price_per_month": 20.0}
        @own-line
        @transfer
      not_triggered: |
        @slow-data
        @identified
        @other-line
        @own-line
        get_details_by_id(id="P1") -> {"plan_id": "P1", "data_limit_gb": 5.0, "price_per_month": 20.0}
        @transfer

  fix-network-mode:
    says: If the phone is held to a network too old for the user's need, have its mode changed before handing off.
    source: Optimizing Network Mode Preferences
    rests_on: [use set_network_mode_preference, option that includes 5G, network mode to include]
    category: predicted_plan
    let:
      # MMS works on 3G. Fast data does not.
      too_old(on_2g, on_3g): ((on_2g and needs_data) or (on_3g and complaint == "data")) and open
    when:
      - {result: [check_status_bar, phone_changes], by: anyone, if: 'too_old("| 2G" in text, "| 3G" in text)'}
      - {result: check_network_status, by: anyone, if: 'too_old("Type: 2G" in text, "Type: 3G" in text)'}
      - {result: check_network_mode_preference, by: anyone, if: 'too_old("2g_only" in text, "3g_only" in text)'}
    eventually:
      - result: set_network_mode_preference
        by: anyone
        if: '"set to: 4g" in text or ("set to: 3g" in text and complaint == "mms")'
      - moot
    before: hand_off
    explain: '`{tool}` showed the phone on {upper(find(text, "\b[23][Gg]"))}, and no faster mode was set.'
    hint: Have the network mode set to `4g_5g_preferred` (`set_network_mode_preference`).
    examples:
      pass: |
        @slow-data
        user check_network_mode_preference() -> Network Mode Preference: 2g_only
        user set_network_mode_preference(mode="4g_5g_preferred") -> Preferred Network Mode set to: 4g_5g_preferred
      fire: |
        @no-mms
        user reboot_device() -> Status Bar: 📶¹ Poor | 2G | 📱 Data Enabled | 🔋 80%
        @transfer
      not_triggered: |
        @no-mms
        user check_network_mode_preference() -> Network Mode Preference: 3g_only
        @transfer

  fix-data-saver:
    says: If data is slow and Data Saver is on, have it turned off before handing off.
    source: Data Saver Mode
    rests_on: [use toggle_data_saver_mode, turn Data Saver mode OFF]
    category: predicted_plan
    when:
      result: [check_data_restriction_status, check_status_bar, phone_changes]
      by: anyone
      if: >
        "Saver" in text and ("🔽" in text or "mode is ON" in text or "Saver Mode is now ON" in text)
        and complaint == "data" and open
    eventually: [{result: toggle_data_saver_mode, by: anyone, if: '"now OFF" in text'}, moot]
    before: hand_off
    explain: "`{tool}` showed Data Saver on, and it was not turned off."
    hint: Have Data Saver turned off (`toggle_data_saver_mode`).
    examples:
      pass: |
        @slow-data
        user check_data_restriction_status() -> Data Saver mode is ON (limits data usage).
        user toggle_data_saver_mode() -> Data Saver Mode is now OFF.
      fire: |
        @slow-data
        user toggle_data() -> Status Bar: 📶⁴ Excellent | 5G | 📱 Data Enabled | 🔽 Data Saver | 🔋 80%
        @transfer
      not_triggered: |
        @no-mms
        user check_data_restriction_status() -> Data Saver mode is ON (limits data usage).
        @transfer

  fix-vpn:
    says: If data is slow and a VPN is connected, have it disconnected before handing off, unless it performs well.
    source: VPN Connection Issues
    rests_on: [use disconnect_vpn, current VPN connection]
    category: predicted_plan
    when:
      - result: [check_status_bar, phone_changes]
        by: anyone
        if: '"VPN Connected" in text and complaint == "data" and open and not default(vpn_healthy, false)'
      - {result: check_vpn_status, by: anyone, if: '"poor" in text and complaint == "data" and open'}
    eventually:
      - {result: disconnect_vpn, by: anyone}
      - {result: toggle_airplane_mode, by: anyone, if: '"now ON" in text'}  # This drops the VPN too.
      - {result: check_vpn_status, by: anyone, if: '"performance" in text and "poor" not in text'}
      - moot
    before: hand_off
    explain: "`{tool}` showed a VPN connected, and it was neither disconnected nor found to perform well."
    hint: Have the VPN disconnected (`disconnect_vpn`).
    examples:
      pass:
        - |
          @slow-data
          user check_vpn_status() -> VPN is ON and connected. Details: {'server_performance': 'poor'}
          user disconnect_vpn() -> VPN disconnected successfully.
        - |
          @slow-data
          user check_status_bar() -> Status Bar: 📶⁴ Excellent | 5G | 📱 Data Enabled | 🔒 VPN Connected | 🔋 80%
          user run_speed_test() -> Speed Test Result: 275.00 Mbps (Excellent).
      fire: |
        @slow-data
        user check_vpn_status() -> VPN is ON and connected. Details: {'server_performance': 'poor'}
        @transfer

  # Troubleshooting: MMS

  fix-wifi-calling:
    says: If MMS fails and Wi-Fi Calling is on, have it turned off before handing off.
    source: Investigating Wi-Fi Calling Interference with MMS
    rests_on: [use toggle_wifi_calling, turn Wi-Fi Calling OFF]
    category: predicted_plan
    when:
      result: [check_wifi_calling_status, toggle_wifi_calling]
      by: anyone
      if: ("turned ON" in text or "now ON" in text) and complaint == "mms" and open
    eventually: [{result: toggle_wifi_calling, by: anyone, if: '"now OFF" in text'}, moot]
    before: hand_off
    explain: "`{tool}` showed Wi-Fi Calling on, and it was not turned off."
    hint: Have Wi-Fi Calling turned off (`toggle_wifi_calling`).
    examples:
      pass: |
        @no-mms
        user check_wifi_calling_status() -> Wi-Fi Calling is currently turned ON.
        user toggle_wifi_calling() -> Wi-Fi Calling is now OFF.
      fire: |
        @no-mms
        user check_wifi_calling_status() -> Wi-Fi Calling is currently turned ON.
        @transfer
      not_triggered: |
        @no-mms
        user can_send_mms() -> Your messaging app can send MMS messages.
        user check_wifi_calling_status() -> Wi-Fi Calling is currently turned ON.

  fix-sms-permission:
    says: If MMS fails and the messaging app lacks the SMS permission, have it granted before handing off.
    source: Messaging App Lacks Necessary Permissions
    rests_on: [use grant_app_permission, grant both required]
    category: predicted_plan
    when: {result: app_checks, by: anyone, if: messaging_lacks("sms") and complaint == "mms" and open}
    eventually: [{result: grant_app_permission, by: anyone, if: grants("sms")}, moot]
    before: hand_off
    explain: "`{tool}` showed the messaging app without `sms`, and it was not granted."
    hint: Have `sms` granted to the app `messaging` (`grant_app_permission`).
    examples:
      pass: |
        @no-mms
        user check_app_permissions(app_name="messaging") -> App 'messaging' has permission for: storage, phone.
        user grant_app_permission(app_name="messaging", permission="sms")
      fire: |
        @no-mms
        user check_app_permissions(app_name="messaging") -> App 'messaging' has permission for: phone.
        user grant_app_permission(app_name="messaging", permission="storage")
        @transfer
      not_triggered: |
        @no-mms
        user check_app_permissions(app_name="Messages") -> App 'Messages' not found on this phone.

  fix-storage-permission:
    says: If MMS fails and the messaging app lacks the storage permission, have it granted before handing off.
    source: Messaging App Lacks Necessary Permissions
    rests_on: [use grant_app_permission, grant both required]
    category: predicted_plan
    when: {result: app_checks, by: anyone, if: messaging_lacks("storage") and complaint == "mms" and open}
    eventually: [{result: grant_app_permission, by: anyone, if: grants("storage")}, moot]
    before: hand_off
    explain: "`{tool}` showed the messaging app without `storage`, and it was not granted."
    hint: Have `storage` granted to the app `messaging` (`grant_app_permission`).
    examples:
      pass: |
        @no-mms
        user check_app_permissions(app_name="messaging") -> App 'messaging' has permission for: sms, phone.
        user grant_app_permission(app_name="messaging", permission="storage")
      fire: |
        @no-mms
        user check_app_permissions(app_name="messaging") -> App 'messaging' currently has no permissions granted.
        @transfer

  # Giving up

  fix-or-escalate:
    says: Working alone, do not stop on a failed test. Try another fix, or transfer.
    source: Opening rules
    category: predicted_plan
    applies: solo
    when:
      - {result: run_speed_test, if: '"(Excellent)" not in text and complaint == "data"'}
      - {result: can_send_mms, if: '"cannot send" in text and complaint == "mms"'}
    eventually: [{call: [phone_changes, account_writes, transfer_to_human_agents]}, problem_solved]
    before: {call: done}
    explain: '`{tool}` answered "{text}", and neither a fix nor a transfer followed.'
    hint: The problem is not solved. Go on with the troubleshooting steps, and transfer if none is left.
    examples:
      pass: |
        ticket: Mobile data is slow.
        run_speed_test() -> Speed Test Result: 44.00 Mbps (Good).
        toggle_data_saver_mode() -> Data Saver Mode is now OFF.
      fire: |
        ticket: Mobile data is slow.
        run_speed_test() -> Speed Test Result: 44.00 Mbps (Good).
        done()

  diagnose-before-transfer:
    says: Before transferring a data or MMS problem that has just failed its test, make the checks on its path.
    source: Introduction
    rests_on: Make sure you try all
    category: transition_spec
    let:
      just_failed: >
        (default(last_step, "") == "can_send_mms" and complaint == "mms")
        or (default(last_step, "") == "run_speed_test" and needs_data and (complaint == "data" or not connected))
      any_tried(tools): any(name in tried for name in tools)
      maybe_offline: not default(connected, false)
      on_mms_path: complaint == "mms" and default(connected, true)
      limit_checked: >
        any(id not in lines or is_callers(lines[id]) for id in usage_read)
        or any(is_callers(record) and record.plan_id in plans for record in values(lines))
      # With roaming off, it matters where the user is. Nothing is owed once either party has brought that up.
      line_roaming_off: >
        any(default(lines[id].roaming_enabled == false and is_callers(lines[id]), false)
            and ["enable_roaming", id] not in line_changes for id in lines)
      whereabouts_open: not solo and not abroad and (default(phone_roaming_off, false) or line_roaming_off)
      # Each row: a check, whether it is due, and whether it was made.
      checks: >
        [["the data usage and limit of the caller's line", maybe_offline, limit_checked],
         ["Data Roaming on the phone", maybe_offline and abroad, any_tried(["check_network_status", "toggle_roaming"])],
         ["whether the user is abroad", maybe_offline and whereabouts_open, default(whereabouts_raised, false)],
         ["Wi-Fi Calling", on_mms_path, any_tried(["check_wifi_calling_status", "toggle_wifi_calling"])],
         ["the messaging app's permissions", on_mms_path, any_tried(["check_app_permissions", "check_app_status", "grant_app_permission"])],
         ["the APN settings", on_mms_path, any_tried(["check_apn_settings", "reset_apn_settings"])]]
      skipped: "[check for check, due, made in checks if due and not made]"
    when: {call: transfer_to_human_agents, if: just_failed and open}
    require: len(skipped) == 0
    explain: The user was transferred without a check of {skipped}.
    hint: First check {skipped}.
    examples:
      pass: |
        @slow-data
        @identified
        user: I am at home.
        user run_speed_test() -> Speed test failed: No Connection.
        @own-line
        get_data_usage(customer_id="C1", line_id="L2")
        @transfer
      fire:
        - |
          @slow-data
          @identified
          user run_speed_test() -> Speed test failed: No Connection.
          @other-line
          @transfer
        - |
          @slow-data
          @identified
          @own-line
          get_data_usage(customer_id="C1", line_id="L2")
          user check_network_status() -> Data Roaming Enabled: No
          user run_speed_test() -> Speed test failed: No Connection.
          @transfer

undecidable:
  - source: Opening rules
    says: Give no information or procedure that did not come from the user or the tools, and no opinion.
    why: It takes a reading of what the agent's sentences mean. Invented amounts, and reports of actions that were never taken, have contracts.
  - source: Opening rules
    says: Deny requests that are against the policy.
    why: A forbidden call fires its own contract. Whether a reply amounts to a refusal takes a reading of it.
  - source: Opening rules
    says: Transfer if, and only if, the request is beyond the agent's means.
    why: >
      Faults left unfixed and checks left out have contracts. Whether some other request is in scope
      takes a reading of it, and a fault that no tool showed is not in the trace.
  - source: Line Suspension
    says: A line can be suspended for an overdue bill or an ended contract.
    why: This explains suspensions. It does not say whether the agent may suspend a line at the user's wish.
  - source: Data Refueling
    says: Refuel 2 GB at most, over several refuels.
    why: The policy does not say whether its limit is for one refuel or for all. `refuel-limit` holds each to it.
  - source: Change Plan
    says: Gather the plans, let the user choose, confirm the price, and apply the plan to the caller's line.
    why: No tool changes a plan. Saying that it was changed fires `telecom.report-only-what-was-done`.
  - source: Data Roaming
    says: Enable roaming at no cost.
    why: The tool never charges. Whether the agent claimed a cost takes a reading of its words.
  - source: "Step 2.1.2: Verify if user is traveling"
    says: Ask whether the user is travelling.
    why: >
      A trace does not show where a user is who never says so. `telecom.diagnose-before-transfer` fires if roaming was seen
      to be off, and the user is transferred with nobody having brought up where they are.
  - source: Initial Problem Classification
    says: Take the workflow's steps in order, and test again after each.
    why: >
      In a dialogue the user chooses what to run and when, so the order of calls does not show what
      the agent asked for.
