"""Which passage of a policy a contract rests on, and whether a run's policy still has it."""
