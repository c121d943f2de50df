"""From an address or a file to saved text, and from saved text to ranked passages."""
