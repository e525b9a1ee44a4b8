"""A PDF as a document.

A PDF holds glyphs at places and says nothing of their order or purpose, so structure is inferred
from geometry. `read.py` takes these steps in turn:

    pages           what is drawn, from PDFium: words, fonts and rules
    scans           the same from OCR, for a page that is a picture
    lines, bidi     words that share a baseline, and the order in which they are read
    margins         running heads and page numbers, which go
    grids           tables with ruled columns
    columns         the reading order
    headings        bookmarks, or else type sizes
    tables, cells   tables that only alignment marks
    blocks          paragraphs, list items and code
    output          the blocks of `document/`

Every word of a page ends in a block, unless `margins` takes it. A wrong guess may spoil the form,
but never loses text.
"""
