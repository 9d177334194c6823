"""Expressions: their values, and their compilation to Python functions."""
