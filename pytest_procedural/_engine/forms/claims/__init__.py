"""`claimed`: what the agent reports as done, or as being so, is borne out by the trace."""
