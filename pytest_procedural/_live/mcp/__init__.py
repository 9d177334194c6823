"""The guard on MCP's wire format, with no SDK."""
