"""API consoles, read from their OpenAPI or Swagger description. No I/O.

A description is a stranger's JSON: any value may stand anywhere (`load.py`), references may loop
or multiply (`schemas.Budget`), and an author's Markdown must not break out of its place
(`prose.py`). Whatever cannot be written is named in a warning. `write.py` is the way in.
"""
