"""Finds calls and messages in the raw log that the reader missed."""
