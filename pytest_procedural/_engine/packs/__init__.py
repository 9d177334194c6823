"""Finds, loads and selects packs."""
