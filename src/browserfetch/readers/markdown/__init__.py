"""Reads Markdown that comes as text. The text itself is never changed."""
