"""Answers Claude Code's hooks. Each event is a new process, so all here must start quickly."""
