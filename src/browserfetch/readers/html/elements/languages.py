"""The language of a block of code, from whichever way its highlighter names it."""

import re
from itertools import chain, islice, takewhile

from browserfetch.readers.html.tree import Node, ancestors, find, names

_ATTRIBUTES = ("data-language", "data-lang", "data-tagsearch-lang", "language", "syntax", "lang")
_INNER = "pre, div, [class*=language-], [class*=lang-], [data-language], [data-lang]"
_NAME = re.compile(r"[\w#+.-]{1,30}", re.ASCII)
_PREFIXED = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|brush:\s*|src-|mw-highlight-lang-"
    r"|code-lang-|sp-(?=javascript|typescript))([\w#+.-]{1,30})",
    re.ASCII,
)
_LOCALE = re.compile(r"en|de|fr|es|ja|zh|ko|ru|pt|it|[a-z]{2}-[a-z]{2}")
_UNNAMED = names("auto default none nohighlight null undefined unknown wrapper container line")
_KNOWN = names(
    "bash c clojure console cpp csharp css dart diff dockerfile elixir erlang go graphql groovy "
    "haskell hcl html http ini java javascript js json jsx julia kotlin latex lua makefile "
    "markdown matlab mermaid nginx objectivec ocaml perl php powershell python r ruby rust scala "
    "scss sh shell sql swift toml ts tsx typescript xml yaml yml zig zsh"
)


def is_language(word: str) -> bool:
    return word.lower() in _KNOWN


def language_of(block: Node) -> str:
    code = block.css_first("code")
    own = [code, block] if code is not None else [block]
    # Among tokens, "c" and "go" are kinds of word, so only boxes are asked.
    own += find(block, _INNER)[:12]
    asked = []
    for at, node in enumerate(chain(own, takewhile(is_wrapper, ancestors(block, 8)))):
        asked.append(given := node.attributes)
        keys = [key for key in _ATTRIBUTES if key in given and (at < len(own) or key != "lang")]
        keys += [key for key in given if key.endswith("-language")]
        name = next(filter(None, map(given.get, keys)), "").strip().lower()
        name = name or _prefixed(given.get("class") or "")
        if name and not _LOCALE.fullmatch(name) and (match := _NAME.match(name)):
            if match[0] not in _UNNAMED:
                return match[0]
            if match[0] in ("none", "nohighlight"):
                return ""
    bare = (name for given in asked[: len(own) + 2] for name in (given.get("class") or "").split())
    return next((name.lower() for name in bare if is_language(name)), "")


def is_wrapper(node: Node) -> bool:
    """An element that is there for the code, and not a part of the page with a language menu."""
    if node.tag in ("body", "html", "main", "article", "section"):
        return False
    return len([*islice(node.iter(), 7)]) < 7


def _prefixed(classes: str) -> str:
    match = _PREFIXED.search(classes)
    return match[1].lower() if match else ""
