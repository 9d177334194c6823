"""Replays recorded traces through the monitor, and fills the report."""
