"""The radar's pages."""
