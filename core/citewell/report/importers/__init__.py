"""Readers for reports that someone else wrote."""
