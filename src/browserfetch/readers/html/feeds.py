"""A list that is sent in part, with a button for the rest: `<button>Load more</button>`.

Rendering would not press it, so the plain route only warns. It believes fewer words than
`browser/scripts/unfold.js` does: with no layout to go by, a bare "Show more" is as likely to
unfold text that is already there.
"""

import re

from browserfetch.options import USUAL_REPEAT, spell_action
from browserfetch.readers.html.tree import Node, ancestors, attribute, marked, names, words
from browserfetch.results import PageWarning

MAX_BUTTONS = 300

_MORE = re.compile(
    r"load (?:more|older)\b(?! (?:comment|repl))|(?:show|view|see) (?:more|older) "
    r"(?:results|posts|articles|stories|items|products|entries|rows)\b",
    re.I,
)
_AROUND = names("nav aside footer dialog")


def more_button(name: str) -> PageWarning:
    action = spell_action("click", text=name, repeat=USUAL_REPEAT)
    message = f"The page has a button that loads more. To go on, use the action {action}."
    return PageWarning(code="FEED_CUT", message=message)


def warnings_of(scope: Node) -> list[PageWarning]:
    """Call it once what is hidden has gone, and before buttons do."""
    for button in scope.css("button:not([disabled], [aria-expanded])")[-MAX_BUTTONS:]:
        found = _MORE.match(words(button))
        if found and not any(n.tag in _AROUND or marked(n, "hidden") for n in ancestors(button)):
            return [more_button(attribute(button, "aria-label")[:80] or found[0])]
    return []
