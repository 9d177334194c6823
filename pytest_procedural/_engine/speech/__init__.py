"""All reading of natural language. A reader turns a message into acts, each sure or unsure."""
