"""From a pack and one conversation to verdicts."""
