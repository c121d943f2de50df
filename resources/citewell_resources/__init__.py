"""Data that ships with Citewell. Read it with importlib.resources."""
