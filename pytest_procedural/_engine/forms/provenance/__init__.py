"""`sourced`: a whole value came from the user or from a tool that the contract trusts."""
