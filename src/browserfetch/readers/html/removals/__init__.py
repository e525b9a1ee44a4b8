"""Passes that take out what is not content.

Two things must hold. A class name or an id is one sign and no more: prose, code or a table goes
only on a second sign, from the page's structure. And whatever text goes is entered in `Omissions`.
`main_content.py` lists the passes in their order.
"""
