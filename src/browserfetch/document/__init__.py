"""Cuts Markdown or text into pieces that each make sense alone. No I/O lives here.

`Page.chunks` needs this, so it is the lowest layer and imports nothing else of the package.
What must hold: pieces lose no text, and part of a code block or a table is valid on its own.
"""
