"""Killing a real process in the middle of its work, and examining the library that it leaves."""
