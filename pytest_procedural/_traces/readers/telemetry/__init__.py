"""Spans that instrumentation exported, and the conversations that they record."""
