"""The page of reviewer scores."""
