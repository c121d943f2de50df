"""What code can hold against a claim, whichever reviewer is asked. `findings.py` runs them all."""
