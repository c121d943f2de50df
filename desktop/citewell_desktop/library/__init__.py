"""The sidebar's list of reports, keeping them in order, and the claims still to check."""
