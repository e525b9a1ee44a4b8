"""Word, Excel, PowerPoint and OpenDocument files, EPUB books and Jupyter notebooks.

Each format's module has a `read` that gives the blocks of `document/`, or HTML if it is EPUB's.
`read.py` makes a Document of either.
What must hold: a reader sees only the bytes that it was given, and opens no path or URL that they
name; no library unpacks anything itself, since `archive.py` counts the bytes; and all but
`kinds.py` runs in a worker, as a small file can be a long job.
"""
