"""A PDF as a document.

A PDF holds glyphs at places and says nothing of their order or purpose, so structure is inferred
from geometry. `read.py` takes these steps in turn:

    pages, words    what is drawn, from PDFium: words, fonts and rules
    scans           the same from OCR, for a page that is a picture
    bidi, vertical  text that does not run from left to right
    lines           words that share a baseline
    margins         running heads and page numbers, which go
    grids           tables with ruled columns
    tables          tables that only alignment marks
    cells           the columns, rows and header of either kind
    headings        bookmarks, or else type sizes
    blocks          the reading order; paragraphs, list items and code
    output          the blocks of `document/`

Every word of a page ends in a block, unless `margins` takes it. A wrong guess may spoil the form,
but never loses text.
"""
