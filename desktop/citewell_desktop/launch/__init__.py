"""What the process does before it has a window."""
