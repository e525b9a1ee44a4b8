"""The two tools that agents get, over MCP or function calling."""
