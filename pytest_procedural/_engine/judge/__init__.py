"""Calls to a model: the judge, its recorded answers, and the care of credentials."""
