"""The report's data, and the arithmetic on it."""
