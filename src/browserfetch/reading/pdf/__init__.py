"""A PDF as a document."""
