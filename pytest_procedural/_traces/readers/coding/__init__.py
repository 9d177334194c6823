"""The logs of coding agents: Claude Code, Codex CLI, SWE-agent and mini-swe-agent."""
