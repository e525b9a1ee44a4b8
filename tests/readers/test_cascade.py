"""The cascade's work is kept from page to page, and never changes what a page says."""

import pickle
import random

import pytest

from browserfetch.readers.html import tree
from browserfetch.readers.html.css import cascade
from browserfetch.readers.html.index import Matcher
from browserfetch.readers.html.source import Source
from browserfetch.readers.html.styles import apply_sheets
from browserfetch.support.memos import Memos

COMPOUNDS = [
    *("div", "span", ".a", ".b", ".a.b", "#x", "[lang]", "[lang=de]", "[class*=b]", "*"),
    *(":not(.a)", ":not(#x)", ":is(.a, [lang=en])", ":first-child", ":has(> span)", ":empty"),
]
DECLARATIONS = ["display:none", "display:flex", "display:block!important", "display:inline"]
DECLARATIONS += ["overflow:hidden", "height:0", "margin:0", "margin:9px", "white-space:pre"]
ATTRIBUTES = ["", "", "class=a", "class=b", "class='a b'", "id=x", "lang=de", "lang=en"]
ATTRIBUTES += ["style='height:0'", "style='display:grid'"]


def tokens(css, body, memos):
    def annotate():
        root = Source(f"<style>{css}</style><body>{body}").take().root
        apply_sheets(root, str, {}, scripted=False)
        tree.close(root)
        return [tree.attribute(each, "data-bf") for each in root.css("body *")]

    return memos.during(annotate)


def any_rule(rng):
    steps = [rng.choice(COMPOUNDS) + rng.choice("  >>+~") for _ in range(rng.randrange(3))]
    return f"{''.join(steps)}{rng.choice(COMPOUNDS)}{{{rng.choice(DECLARATIONS)}}}"


def any_boxes(rng, depth=3):
    tags = rng.choices(["div", "span"], k=rng.randrange(4) if depth else 0)
    inner = (f"<{t} {rng.choice(ATTRIBUTES)}>{any_boxes(rng, depth - 1)}</{t}>" for t in tags)
    return "".join(inner) or rng.choice(["", "Text"])


@pytest.mark.parametrize("seed", range(20))
def test_a_page_looks_as_if_every_rule_were_matched_against_every_element(seed, monkeypatch):
    rng, shared = random.Random(seed), Memos(1 << 22)
    sheets = ["".join(any_rule(rng) for _ in range(12)) for _ in range(2)]
    pages = [(rng.choice(sheets), any_boxes(rng)) for _ in range(16)]
    in_turn = [tokens(*page, shared) for page in pages]
    monkeypatch.setattr(cascade, "_goes_by_kind", lambda selector: False)
    assert in_turn == [tokens(*page, Memos(0)) for page in pages]


def test_a_second_page_of_a_template_is_not_matched_again(monkeypatch):
    asked, matching, memos = [], Matcher.matching, Memos(1 << 20)

    def noted(self, selector, among=None):
        asked.append(selector.text)
        return matching(self, selector, among)

    monkeypatch.setattr(Matcher, "matching", noted)
    css, card = ".card > .tip{display:none}", "<div class=card><p class=tip>{}</p></div>"
    assert tokens(css, card.format("One"), memos) == ["", "hidden"]
    assert tokens(css, card.format("Two") * 2, memos) == ["", "hidden"] * 2
    assert asked.count(".card > .tip") == 1


def test_what_is_kept_has_nothing_of_a_page():
    memos = Memos(1 << 20)
    body = "<p class='tip secret' id=secret data-secret=secret style='font:secret'>secret</p>"
    assert tokens(".tip{display:none}", body, memos) == ["hidden"]
    assert b"secret" not in pickle.dumps(dict(memos._kept))


@pytest.mark.parametrize("room", [50_000, 1 << 30])
def test_what_is_kept_stops_growing(room):
    memos = Memos(room)
    for page in range(15):
        tokens("p{display:none}", "".join(f"<p class=c{page}-{n}>" for n in range(1000)), memos)
    kept = [each for each, _ in memos._kept.values() if isinstance(each, cascade._Template)]
    kinds = sum(len(known) for each in kept for known in each.by_kind)
    assert 100 * kinds <= min(room, cascade.MAX_TEMPLATE_BYTES)
