"""Checks of the setup. The window imports `health` early, so nothing is imported here."""
