"""A fingerprint of the template that a page was built from.

Pages with the same one are taken to need the same route, so it covers what decides that: the
scripts, and the frame of elements around the content. It leaves out what changes from page to page.
"""

import re
from hashlib import blake2b

from browserfetch.readers.html.scripts import MAX_INLINE, executable
from browserfetch.readers.html.tree import Node, ancestors, attribute, find_first
from browserfetch.readers.links import Resolver

_CALL = re.compile(r"\.(\w{1,40})\(")
_STRING = re.compile(r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""", re.S)
_NUMBERED = re.compile(r"[\w-]*\d[\w-]*")


def template_of(root: Node, resolve: Resolver) -> str:
    parts = set()
    for script in executable(root):
        if source := attribute(script, "src"):
            parts.add(resolve(source).partition("?")[0])
        elif len(code := script.text()) <= MAX_INLINE:  # Its calls, and not its data.
            parts.update(_CALL.findall(_STRING.sub("", code)))
    # The classes of `body` and of the content itself tend to name the page.
    content = find_first(root, "main, [role=main]") or find_first(root, "article, h1")
    frame = [_sketch(each) for each in ancestors(content, 30)][:-2] if content else []
    text = "\n".join([*sorted(parts), *frame])
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _sketch(node: Node) -> str:
    first_class = "".join(attribute(node, "class").split()[:1])[:100]
    return f"{node.tag}.{_NUMBERED.sub('', first_class)}"
