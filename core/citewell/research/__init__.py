"""From a question, or an imported text, to a reviewed report."""
