"""What the text of a result means: the tool's own answer in it, and whether the call failed."""
