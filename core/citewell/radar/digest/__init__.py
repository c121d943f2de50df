"""What is new and what changed since the last digest. Nothing here calls a model."""
