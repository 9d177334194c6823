"""Answers coding agents' hooks. Each event is a new process, so all here must start quickly."""
