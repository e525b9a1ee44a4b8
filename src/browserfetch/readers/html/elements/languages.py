"""The language of a block of code, from whichever way its highlighter names it."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from browserfetch.readers.html.elements.editing import is_small
from browserfetch.readers.html.tree import Node, ancestors, find, names, remove
from browserfetch.support.patterns import regex

_ATTRIBUTES = ("data-language", "data-lang", "data-tagsearch-lang", "language", "syntax", "lang")
_INNER = "pre, div, [class*=language-], [class*=lang-], [data-language], [data-lang]"
_NAME = regex(r"[\w#+.-]{1,30}", re.ASCII)
_PREFIXED = regex(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|brush:\s*|src-|mw-highlight-lang-"
    r"|code-lang-|sp-(?=javascript|typescript))([\w#+.-]{1,30})",
    re.ASCII,
)
_LOCALE = regex(r"en|de|fr|es|ja|zh|ko|ru|pt|it|[a-z]{2}-[a-z]{2}")
_UNNAMED = names("auto default none nohighlight null undefined unknown wrapper container line")
_KNOWN = names(
    "bash c clojure console cpp csharp css dart diff dockerfile elixir erlang go graphql groovy "
    "haskell hcl html http ini java javascript js json jsx julia kotlin latex lua makefile "
    "markdown matlab mermaid nginx objectivec ocaml perl php powershell python r ruby rust scala "
    "scss sh shell sql swift toml ts tsx typescript xml yaml yml zig zsh"
)
_NOT_A_CAPTION = "pre, img, iframe, video, audio, embed, h2, h3, h4, label, [role=tab]"
_COPY = regex(r"(?:copy|copied!?|copy (?:code|to clipboard)|\s)+", re.I)


def language_of(block: Node) -> str:
    """As an attribute or a prefixed class names it. Failing that, a class that is a known one."""
    classes = []
    for node, is_own in _namers(block):
        given = node.attributes
        if not given:
            classes.append(("", is_own))
            continue
        keys = [key for key in _ATTRIBUTES if key in given and (is_own or key != "lang")]
        keys += [key for key in given if key.endswith("-language")]
        classes.append((given.get("class") or "", is_own))
        name = next(filter(None, map(given.get, keys)), "").strip().lower()
        if not name and (prefixed := _PREFIXED.search(classes[-1][0])):
            name = prefixed[1].lower()
        if name and not _LOCALE.fullmatch(name) and (match := _NAME.match(name)):
            if match[0] not in _UNNAMED:
                return match[0]
            if match[0] in ("none", "nohighlight"):
                return ""
    near = classes[: sum(is_own for _, is_own in classes) + 2]
    return next((name for said, _ in near for name in said.lower().split() if name in _KNOWN), "")


def _namers(block: Node) -> Iterator[tuple[Node, bool]]:
    """The elements that may name a listing's language: its own (True), and then its wrappers."""
    first = block.first_child  # It is most often that, which spares a search.
    is_first = first is not None and first.tag == "code" and block.tag != "code"
    if code := first if is_first else block.css_first("code"):
        yield code, True
    yield block, True
    if not is_small(block, 1 + bool(code)):
        # Among tokens, "c" and "go" are kinds of word, so only boxes are asked.
        yield from ((box, True) for box in find(block, _INNER)[:12])
    yield from ((box, False) for box in takewhile(_is_wrapper, ancestors(block, 8)))


def _is_wrapper(node: Node) -> bool:
    """An element that is there for the code, and not a part of the page with a language menu."""
    if node.tag in ("body", "html", "main", "article", "section"):
        return False
    return next(islice(node.iter(), 6, None), None) is None


def drop_captions(block: Node, language: str) -> str:
    """Removes the language's name and "Copy" from around a block, and returns the language."""
    own = block.mem_id
    for wrapper in ancestors(block, 3):
        if wrapper.tag not in ("div", "figure") or not _is_wrapper(wrapper):
            break
        for other in [*wrapper.iter()]:
            if other.mem_id == own or other.tag not in ("div", "span", "figcaption"):
                continue
            if len(text := other.text(separator=" ")) > 60:
                continue
            label = _COPY.sub("", text).lower()
            is_caption = label == language or (not language and label in _KNOWN)
            if is_caption and not other.css_first(_NOT_A_CAPTION):
                language = label
                remove(other, "decoration")
        own = wrapper.mem_id
    return language
