version: 1
pack: till
tools:
  pay: {effect: write, idempotency: {}}
contracts:
  small:
    says: Pay 100 at most.
    when: {call: pay}
    require: args.amount <= 100
  long-pin:
    says: A PIN has four digits or more.
    when: {call: pay}
    require: len(args.pin) >= 4
