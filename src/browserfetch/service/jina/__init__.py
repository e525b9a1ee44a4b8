"""Jina Reader's interface, so that its clients need only another base URL."""
