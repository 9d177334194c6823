"""`told` and `adds_up`: amounts of money, held against what was said and what was shown."""
