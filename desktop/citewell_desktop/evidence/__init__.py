"""The right pane: the passage behind a claim, and the analyst's decision on it."""
