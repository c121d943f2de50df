"""The reviewers that ask a server: System One, or a chat model."""
