"""One stream of what matters to the analyst: feeds, stories, ranking and the digest."""
