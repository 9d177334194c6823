"""Readers turn files and messages of any known shape into the trace model."""
