"""Reviewing a report that someone else wrote."""
