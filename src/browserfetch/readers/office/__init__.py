"""Word, Excel, PowerPoint and OpenDocument files, EPUB books and Jupyter notebooks.

Each reader makes plain HTML of its format, and `write.py` gives that to the writer of web pages.
What must hold: a reader sees only the bytes that it was given, and opens no path or URL that they
name; no library unpacks anything itself, since `archive.py` counts the bytes; and all but
`kinds.py` runs in a worker, as a small file can be a long job.
"""
