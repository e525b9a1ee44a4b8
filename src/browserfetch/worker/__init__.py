"""Child processes for work that a thread could neither cancel nor contain.

A worker parses hostile files. So it holds no secret, its memory is capped, a cancelled call kills
it, and the parent takes only data from it (`wire.py`). A worker that dies or meets a bug raises
`Internal`, which says nothing about the page; one that reaches its cap raises `TooLarge`.
"""
