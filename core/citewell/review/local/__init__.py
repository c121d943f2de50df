"""The built-in reviewer, which runs on this computer."""
