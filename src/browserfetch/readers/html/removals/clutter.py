"""The names and roles by which sites mark what is not their content.

These only make a box a suspect. `boxes.py` decides, and needs more than a name to remove content.
"""

import re
from enum import IntEnum
from functools import lru_cache

from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    attribute,
    find_ids,
    index_of,
    marked,
    names,
    words,
)
from browserfetch.support.patterns import regex

MAX_BANNER_TEXT = 3000

_TOPICS = {"personal data"} | names(
    "cookie consent privacy gdpr dsgvo rgpd datenschutz einwillig privacidad toestemming samtycke "
    "samtykke eväste çerez ciastecz sütik informasjonskaps куки クッキー 쿠키"
)
ANSWERS = "button, [role=button], input[type=submit i], input[type=button i]"


class Clutter(IntEnum):
    NONE = 0
    IF_LINKS = 1
    """Clutter when it is mostly links, or very short."""
    LIKELY = 2
    """Clutter unless it holds much of the page's prose."""
    SURE = 3
    """Clutter unless it holds the page's content."""


NAMES = {
    Clutter.SURE: (
        "breadcrumb bread-crumb skip-link skip-to skip-nav jump-link site-footer site-header "
        "global-footer global-header global-nav megamenu mega-menu navbar minicart mini-cart "
        "cart-drawer back-to-top dropdown-menu select-menu details-menu flyout navheader "
        "navfooter cookie-banner cookie-bar cookie-notice cookie-popup cookie-law cookie-consent "
        "cookie-modal cookie-message consent-banner consent-manager consent-modal cookieconsent "
        "onetrust cookiebot cybot usercentrics didomi cky cmplz qc-cmp2"
    ),
    Clutter.LIKELY: (
        "sidebar side-bar footer topbar top-bar masthead related recommended recommendation "
        "upsell crosssell cross-sell share sharing sharedaddy social newsletter subscribe signup "
        "advert advertisement adsbygoogle ad-slot sponsor promo popup modal drawer offcanvas "
        "off-canvas pagination pager prev-next post-navigation toc table-of-content "
        "tableofcontent feedback helpful author-bio author-box author-card author-profile "
        "about-author about-the-author respond comment-form comments-area comment-list disqus "
        "recently-viewed also-like edit-this-page edit-link last-updated announcement notices "
        "sitenotice catlink navbox printfooter noprint nocontent copyright suggested similar "
        "ad-container ad-wrapper ad-unit"
    ),
    Clutter.IF_LINKS: (
        "nav navigation menu submenu subnav sidenav toolbar header tag widget aside action cta ad "
        "dropdown search filter facet categorie popular trending recent more next prev previous "
        "outline login banner btn button"
    ),
}
"""Words of a class name or an id, the surest first."""

MAX_NAMES = 500
MAX_NAME = 100
"""Characters of a name that are read, and so kept as the key of a memo."""

_LEVELS = {
    name + plural: level for level in NAMES for name in NAMES[level].split() for plural in ("", "s")
}
_FIRST_WORDS = frozenset(name.partition("-")[0] for name in _LEVELS)
_WORD_BREAK = regex(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_+")
_STATE = regex(
    r"(?:^|-)(?:has|with|without|no|is|not|show|hide|enable|disable|tag|category|js-has)-|[:\[/]"
    r"|-(?:open|closed|enabled|disabled|active|visible)$|^(?:card|panel|table|blockquote)-footer$"
)
_SMALL_SCREENS = names(
    "sm:hidden md:hidden lg:hidden d-sm-none d-md-none d-lg-none "
    "visible-xs mobile-only hide-desktop"
)
_FILTERS = regex(r"filter|facet", re.I)
_FIELDS = "input, select, button"
_HASH = regex(r"__(?=[a-z_-]*[A-Z\d])[\w-]{5}$")
_NOTE = regex(
    r"admonition|callout|note|warning|caution|\btip\b|danger|alert|starlight-aside|important|hint"
    r"|example|quote|onebox|infobox|topic"
)
_SURE_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar"}
_LIKELY_ROLES = {"complementary", "dialog", "alertdialog", "tooltip"}

_BY_ROLE = "nav, aside, dialog, [role], [data-bf~=fixed]"


def suspects_in(body: Node) -> list[Node]:
    """The elements that may have a role or a name of clutter. Each name is judged only once."""
    index = index_of(body)
    assert index is not None
    found = {*find_ids(body, _BY_ROLE)}
    is_gone = index.nodes.keys().isdisjoint
    for table in (index.classes, index.values("id")):
        present = [name for name, each in table.items() if not is_gone(each)]
        found.update(*[table[name] for name in present if _level_of(name[:MAX_NAME])])
    found.update(each for each in index.custom() if _level_of(index.tags[each][:MAX_NAME]))
    return index.in_order(found)


def by_role(node: Node) -> Clutter:
    """What the element's tag, role or place on the screen says."""
    given = node.attributes
    tag, role = node.tag, given.get("role")
    if tag == "nav" or role in _SURE_ROLES:
        return Clutter.SURE
    if tag in ("aside", "dialog") or role in _LIKELY_ROLES:
        is_note = role == "note" or _NOTE.search((given.get("class") or "").lower())
        return Clutter.NONE if is_note else Clutter.LIKELY
    return Clutter.LIKELY if "fixed" in (given.get("data-bf") or "") else Clutter.NONE


def by_name(node: Node) -> Clutter:
    """What its classes, its id or the tag of a custom element suggest."""
    given, tag = node.attributes, node.tag or ""
    classes = (given.get("class") or "")[:MAX_NAMES]
    said = (*classes.split(), tag if "-" in tag else "")
    named = max([_level_of(each[:MAX_NAME]) for each in said])
    if (by_id := _level_of((given.get("id") or "")[:MAX_NAME])) > named and not _is_section(node):
        named = by_id
    if named == Clutter.IF_LINKS and _FILTERS.search(classes) and len(node.css(_FIELDS)) > 2:
        return Clutter.LIKELY
    return named


def _is_section(node: Node) -> bool:
    """An id made from a heading says what the text is about, not what the element is for."""
    heading = node.css_first(f"{HEADINGS}, dt")
    if heading is None:
        return node.tag not in ("div", "ul", "section", "header", "footer", "form", "table", "td")
    title, name = (re.sub(r"[\W\d_]", "", s.lower()) for s in (heading.text(), node.id or ""))
    return bool(title) and title in name


@lru_cache(maxsize=8192)
def _level_of(name: str) -> Clutter:
    if name in _SMALL_SCREENS:
        return Clutter.LIKELY
    if "__" in name or not name.islower():
        name = _WORD_BREAK.sub("-", _HASH.sub("", name)).lower()
    parts = (name := name.replace("_", "-")).split("-")
    if _FIRST_WORDS.isdisjoint(parts) or _STATE.search(name):
        return Clutter.NONE
    starts = [at for at, part in enumerate(parts) if part in _FIRST_WORDS]
    phrases = ["-".join(parts[at : at + count]) for at in starts for count in (1, 2, 3)]
    return max([_LEVELS.get(phrase, Clutter.NONE) for phrase in phrases])


def is_consent_banner(node: Node) -> bool:
    """A box over the page, or named for cookies, that speaks of them and waits for an answer."""
    is_over = marked(node, "fixed") or "dialog" in f"{node.tag} {attribute(node, 'role')}"
    is_apart = is_over or speaks_of_consent(f"{attribute(node, 'class')[:MAX_NAMES]} {node.id}")
    asks = is_apart and node.css_first(ANSWERS) and not node.css_first("h1, pre")
    return bool(asks and len(text := words(node)) < MAX_BANNER_TEXT and speaks_of_consent(text))


def speaks_of_consent(text: str) -> bool:
    return any(map(text.lower().__contains__, _TOPICS))
