"""Takes the part of a document that a call asked for. No I/O lives here.

`take.py` is the way in. `quoting.py` sets spans under their headings, and `asking.py` chooses them
for a prompt. A site's search shares `terms.py` and `query.py`, which has BM25.
"""
