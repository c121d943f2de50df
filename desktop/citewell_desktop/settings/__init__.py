"""The settings dialog, and the check of the setup."""
