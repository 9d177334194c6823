"""Lists of messages, in the shapes of model providers and agent frameworks."""
