"""Figures and dates, checked in code, because models are poor at them."""
