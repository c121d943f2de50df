"""`citewell mcp`: the library and its runs, offered to an AI assistant."""
