"""Writes a cleaned tree as Markdown or plain text, and finds the outline of the result."""
