"""Passes that take out what is not content."""
