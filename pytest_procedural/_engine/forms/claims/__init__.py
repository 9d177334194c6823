"""`claimed`: what the agent reports as done, or as being so, is supported by the trace."""
