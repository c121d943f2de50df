"""Reviewers around other reviewers: the cache, fallback, escalation and calibration."""
