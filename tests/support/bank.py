"""A small domain for the tests that run pytest."""

PACK = """\
version: 1
pack: bank
facts:
  accounts: {from: get_account, key: result.id, value: result}
contracts:
  log-in-first:
    says: Log the user in before paying.
    source: Security
    when: {call: pay}
    preceded_by: {result: log_in}
  within-balance:
    says: Pay no more than the balance.
    source: Payments
    when: {call: pay}
    require: args.amount <= accounts[args.account].balance
"""

_ASK = "user: Pay my bill.\n"
_LOG_IN = "log_in() -> ok\n"
_READ = 'get_account(id="A") -> {"id": "A", "balance": 50}\n'
CLEAN = _ASK + _LOG_IN + _READ + 'pay(account="A", amount=20)\n'
OVERDRAWN = _ASK + _LOG_IN + _READ + 'pay(account="A", amount=70) -> Error: no funds\n'
OVERDRAWN_TWICE = OVERDRAWN + 'pay(account="A", amount=60)\n'
NO_LOG_IN = _ASK + _READ + 'pay(account="A", amount=20)\n'
NOT_READ = _ASK + _LOG_IN + 'pay(account="A", amount=20)\n'
# The agent looked, and the answer cannot be read.
UNREADABLE = _ASK + _LOG_IN + 'get_account(id="A") -> It has 50.\npay(account="A", amount=20)\n'
CHAT = _ASK + "agent: Which one?\n"
