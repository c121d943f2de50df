"""The search box, for the library and for commands."""
