"""MCP servers. The client runs outside the sandbox, where the server cannot touch it."""
