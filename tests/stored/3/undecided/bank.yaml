version: 1
pack: bank
contracts:
  by-the-clerk:
    says: Only the clerk pays.
    when: {call: pay}
    require: agent == "clerk"
