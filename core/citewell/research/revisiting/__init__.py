"""What can be done to a finished report: new copies of its pages, and proposals for its claims."""
