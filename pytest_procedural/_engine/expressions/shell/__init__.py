"""What a shell line would run and which files it would touch. Nothing here runs anything."""
