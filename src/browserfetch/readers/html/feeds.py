"""Lists that a page gives only in part, and the warnings that say so on either route.

    <button>Load more</button>      <span>1-20 of 100</span> <button>Next</button>
    <table aria-rowcount="500">

Rendering would not press "Load more", so the plain route only warns of it. It believes fewer words
than `browser/scripts/unfold.js` does: with no layout to go by, a bare "Show more" is as likely to
unfold text that is already there. A pager or a short grid is for the browser to judge and to read.
"""

import re

from browserfetch.document.model import PageWarning
from browserfetch.options import MAX_PAGES, USUAL_REPEAT, spell_action
from browserfetch.readers.html.tree import Node, ancestors, attribute, find, marked, names, words

MAX_BUTTONS = 300
MAX_PAGER_TEXT = 200

_MORE = re.compile(
    r"load (?:more|older)\b(?! (?:comment|repl))|(?:show|view|see) (?:more|older) "
    r"(?:results|posts|articles|stories|items|products|entries|rows)\b",
    re.I,
)
_NEXT = re.compile(r"(?:go to )?next(?: page| step| question)?\W*|[›>→]", re.I)
_PREVIOUS = re.compile(r"\W*(?:prev|back)", re.I)
_FIGURES = re.compile(r"\d ?(?:of|/) ?\d|\b1\W+2\b")
_NEEDS_BROWSER = "The page has a pager or a grid whose other rows or steps only its scripts show."
_ITEMS = names("li div article")
_AROUND = names("nav aside footer dialog")


def more_button(name: str) -> PageWarning:
    action = spell_action("click", text=name, repeat=USUAL_REPEAT)
    message = f"The page has a button that loads more. To go on, use the action {action}."
    return PageWarning(code="FEED_CUT", message=message)


def more_pages(
    held: int, total: int | None, rows: tuple[int, int] | None, asked: int, *, turns: bool = True
) -> PageWarning:
    """For a list that is paged in place. `turns` says that its pager has a control to press."""
    pages = f"{held:,} of {total:,} pages" if total else f"{held:,} of its pages"
    read = f"{rows[0]:,} of {rows[1]:,} rows" if rows else pages
    if not turns:
        advice = "Use controls=True to see what could be pressed for the rest."
    elif held >= asked:
        advice = f"To go on, fetch this page with max_pages={min(total or 10 * asked, MAX_PAGES)}."
    else:
        advice = "Its pager went no further, or time ran out."
    return PageWarning(code="MORE_PAGES", message=f"A paged list gave {read}. {advice}")


def shortfall(kind: str, held: int, declared: int | None) -> PageWarning:
    """For "rows", "items" or "steps" of which the page declares more than was read."""
    if kind == "steps":
        read = f"Only {held:,} of {f'{declared:,}' if declared else 'the'} steps could be read."
        message = f"{read} Use actions to fill in a step that asks for input."
    else:
        has = f"declares {declared:,}" if declared else "has more"
        read = f"A list {has} {kind}, and only {held:,} were read."
        message = f"{read} Raise timeout, or use actions to filter the list."
    return PageWarning(code="TRUNCATED", message=message)


def warnings_of(scope: Node) -> list[PageWarning]:
    """Call it once what is hidden has gone, and before buttons do."""
    buttons = scope.css("button:not([disabled], [aria-expanded])")[-MAX_BUTTONS:]
    for button in buttons:
        found = _MORE.match(words(button))
        if found and not any(n.tag in _AROUND or marked(n, "hidden") for n in ancestors(button)):
            return [more_button(attribute(button, "aria-label")[:80] or found[0])]
    if any(map(_turns_pages, buttons)) or _lacks_rows(scope):
        return [PageWarning(code="NOT_RENDERED", message=_NEEDS_BROWSER)]
    return []


def _turns_pages(button: Node) -> bool:
    """Whether it is a pager's Next, and not just the arrow of a carousel."""
    text = words(button)
    name = attribute(button, "aria-label") or attribute(button, "title") or text
    if not _NEXT.fullmatch(name) or any(marked(each, "hidden") for each in ancestors(button)):
        return False
    # With no figures, only the start of a sequence counts, where nothing leads back.
    others = button.parent.css("button:not([disabled])") if button.parent else []
    leads_back = any(_PREVIOUS.match(words(each)) for each in others)
    if "page" in name.lower() or (len(text) > 3 and not leads_back):
        return attribute(button, "type") != "submit"
    bars = (each.text(separator=" ") for each in ancestors(button, 2))
    short = (" ".join(each.split()) for each in bars if len(each) < 10 * MAX_PAGER_TEXT)
    return any(len(each) < MAX_PAGER_TEXT and _FIGURES.search(each) for each in short)


def _lacks_rows(scope: Node) -> bool:
    def exceeds(node: Node, name: str, held: int) -> bool:
        declared = attribute(node, name)[:9]
        return declared.isdecimal() and int(declared) > held + 1

    items = [each for each in find(scope, "[aria-setsize]") if each.tag in _ITEMS]
    is_short = any(exceeds(each, "aria-setsize", len(items)) for each in items[:1])
    # Beside other text, such a list is a carousel of suggestions.
    if is_short and 2 * sum(len(words(each)) for each in items) > len(words(scope)):
        return True
    return any(
        exceeds(grid, "aria-rowcount", len(grid.css("tr, div[role=row]")))
        for grid in find(scope, "[aria-rowcount]")[:MAX_BUTTONS]
    )
