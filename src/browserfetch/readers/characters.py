"""Moved to document/characters.py."""

from browserfetch.document.characters import one_line, visible

__all__ = ["one_line", "visible"]
