"""`told` and `adds_up`: amounts of money, checked against what was said and what was shown."""
