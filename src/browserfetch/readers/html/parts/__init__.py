"""Parts of a page that a caller asks for beside its content: rows of data, and controls.

What must hold: they come from a tree of their own, as the page has it, so that a selector means
what it does in a browser and the content is the same whether or not they were asked for.
"""
