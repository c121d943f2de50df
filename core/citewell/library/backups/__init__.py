"""Checked copies of the library: making one, and putting one back."""
