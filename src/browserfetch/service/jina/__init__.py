"""Jina Reader's interface, so that its clients need only another base URL.

Each option of a request is met, refused, or named in a warning. None is dropped in silence.
"""
