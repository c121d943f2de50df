"""A report as a file for someone else: one module a format, all written from `view`."""
