"""What every reader gives, the writers, and the views of what they wrote. No I/O lives here.

A reader gives `blocks`, and `writer` turns them into a `Document`: the content, and a `Layout`
of where each block and link is. Sections, chunks, links and excerpts are views of that layout.
What must hold: pieces lose no text, and part of a code block or a table is valid on its own.
"""
