"""Judging and gating recorded runs."""
