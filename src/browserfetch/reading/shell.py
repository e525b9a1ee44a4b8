"""Judges, from the HTML alone, whether a browser would get more of a page."""

from dataclasses import dataclass

from browserfetch.reading import tree
from browserfetch.reading.sniff import as_text


@dataclass(frozen=True)
class Survey:
    shell: bool = False
    incomplete: bool = False
    scripted: bool = False
    refresh: str | None = None
    markdown_twin: str | None = None


def looks_like_shell(html: str | bytes) -> bool:
    return survey(as_text(html), "").shell


def survey(html: str, url: str) -> Survey:
    root = tree.parse(html)
    scripted = root.css_first("script, iframe, frame") is not None
    tree.remove_all(root, "head, script, style, noscript, nav, footer, [hidden]")
    return Survey(shell=scripted and len(tree.words(root)) < 300, scripted=scripted)
