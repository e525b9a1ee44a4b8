"""Takes the colours out of listings, in the text, before it is parsed.

Shiki wraps each token in a span that only sets its colour. Those are half the elements of many a
manual's page, and every pass would walk them. Spans with a class stay, since one may be a gutter.
"""

import re

_COLOURED = re.compile(
    r'<span style="(?:(?:--shiki[\w-]*+:[#\w -]++|color: ?#\w++);?)++">([^<]*+)(?<!&)</span>'
)


def without_colours(html: str) -> str:
    if "shiki" not in html:
        return html
    pieces = html.split("</pre>")
    for at, piece in enumerate(pieces[:-1]):
        before, start, listing = piece.rpartition("<pre")
        if start and "shiki" in listing[:200]:
            pieces[at] = before + start + "".join(_COLOURED.split(listing))
    return "</pre>".join(pieces)
