"""Guarding a running agent."""
