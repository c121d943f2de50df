"""Research reports whose every claim is checked against a saved copy of the page it cites."""
