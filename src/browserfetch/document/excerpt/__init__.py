"""Takes the part of a document that a call asked for. No I/O lives here.

take.py     the way in, and sections by name      quoting.py  spans under their headings; patterns
asking.py   what a prompt takes                   bm25.py     scores, for a site's search too
query.py    a question as ideas                   terms.py    a text as terms
"""
