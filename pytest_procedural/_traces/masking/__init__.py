"""Keeps the credentials in a trace out of all that is shown of it."""
