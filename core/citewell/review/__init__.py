"""From a claim and the pages it cites to a verdict."""
