"""`doxa serve`: the verbs, the host capabilities and MCP, over HTTP."""
