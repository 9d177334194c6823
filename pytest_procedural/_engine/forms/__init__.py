"""Each form of contract, from its keys in a pack to the rule that judges it."""
