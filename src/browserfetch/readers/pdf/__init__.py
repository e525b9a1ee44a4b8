"""A PDF as a document.

A PDF holds glyphs at places and says nothing of their order or purpose, so structure is inferred
from geometry, then spelled as HTML and handed to the writer that pages use.

    pages           what is drawn, from PDFium: words, fonts and rules
    lines, bidi     words that share a baseline, and the order in which they are read
    margins         running heads and page numbers, which go
    grids           tables with ruled columns
    columns         the reading order
    headings        bookmarks, or else type sizes
    tables          tables that only alignment marks
    blocks          paragraphs, list items and code
    markup, write   HTML, then Markdown

Every word of a page ends in exactly one block, unless `margins` takes it. A wrong guess may spoil
the form, but never loses text.
"""
