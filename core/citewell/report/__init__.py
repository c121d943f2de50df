"""What a report is made of, and how a text becomes claims."""
