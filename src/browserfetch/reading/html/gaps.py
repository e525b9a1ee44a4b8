"""Signs, in a page that has content, of more that only a browser would get."""

import re
from collections.abc import Callable

from browserfetch.reading.html.elements.tabs import ids_of, panels_of, tab_bars
from browserfetch.reading.html.removals.hidden import targets_of
from browserfetch.reading.html.tree import (
    HEADING_TAGS,
    Node,
    attribute,
    find,
    next_element,
    remembered,
    words,
)

_NOT_CONTENT = re.compile(
    r"youtu\.?be|vimeo|wistia|loom\.com|dailymotion|twitch|brightcove|vidyard|player|video|spotify"
    r"|soundcloud|podcast|googletagmanager|doubleclick|googlesyndication|adservice|\bads?\b|advert"
    r"|analytics|tracking|pixel|captcha|turnstile|facebook|twitter|instagram|tiktok|linkedin"
    r"|disqus|giscus|utteranc|\bmaps?\b|widget|\bchat|ghbtns|badge|button|newsletter|subscribe"
    r"|hubspot|typeform|calendly|trustpilot|stripe",
    re.I,
)
_VIEWERS = (
    "#swagger-ui, .swagger-ui, redoc, #redoc, #redoc-container, rapi-doc, elements-api, "
    "#api-reference, openapi-explorer, [spec-url], [data-spec-url]"
)
_PLACEHOLDERS = (
    "[aria-busy=true], [class*=skeleton i], [class*=spinner i], [class*=loading i], "
    "[class*=shimmer], .loader, [hx-trigger*=load], [hx-trigger*=revealed], "
    "include-fragment[src], turbo-frame[src]"
)
_PLACEHOLDER_NAME = re.compile(r"skeleton|shimmer|(?:^|\s)(?:loading|loader|spinner)(?:\s|$)", re.I)
_LOADING = re.compile(r"(?:loading|fetching|please wait)(?: [\w ]{1,30})?(?:\.{3}|…)|loading", re.I)
_ORNAMENT = re.compile(
    r"icon|button|btn|copy|clipboard|toggle|theme|search|share|avatar|badge|spinner|divider|spacer"
    r"|separator|tooltip|announcer|analytics|insights|ad(?:-|$)|youtube|video|player|image|img"
    r"|time|restore|progress|rating|chat|consent|cookie|^(?:mjx|astro)-|outlet"
    r"|survey|feedback|tool|toc|sidebar|notification|bookmark|action|recommend|nav|menu|header"
    r"|footer|banner|modal|dialog|comment|newsletter|social"
)
_FOLD = re.compile(r"accordion|collaps|disclos|expand|faq", re.I)
_NO_DISPLAY = re.compile(r"display:\s*none|visibility:\s*hidden")
_MEDIA = "img, picture, video, iframe, input, canvas"


def has_content_frame(scope: Node) -> bool:
    return any(_is_content(frame) for frame in find(scope, "iframe, frame, object[type^='text/']"))


def has_gaps(main: Node) -> bool:
    """Whether scripts still have parts of the content to fill in."""
    return (
        any(_is_empty(viewer) for viewer in main.css(_VIEWERS) if viewer.tag not in ("a", "span"))
        or _has_placeholder(main)
        or _has_empty_component(main)
        or _lacks_panels(main)
    )


def _is_content(frame: Node) -> bool:
    given = frame.attributes
    source = given.get("src") or given.get("data-src") or given.get("data") or ""
    if not given.get("srcdoc") and (not source or source.startswith(("about:", "javascript:"))):
        return False
    sizes = (given.get("width") or "", given.get("height") or "")
    small = any(re.fullmatch(r"\d{1,2}(?:px)?", size) for size in sizes)
    hidden = "hidden" in given or _NO_DISPLAY.search(given.get("style") or "")
    names = f"{source.partition('?')[0]} {given.get('class')} {given.get('id')}"
    plays = "autoplay" in (given.get("allow") or "")
    return not (small or hidden or plays or _NOT_CONTENT.search(names))


def _is_empty(node: Node) -> bool:
    text = node.text().strip()
    return (not text or bool(_LOADING.fullmatch(text))) and node.css_first(_MEDIA) is None


def _has_placeholder(main: Node) -> bool:
    for node in find(main, _PLACEHOLDERS):
        given = node.attributes
        named = _PLACEHOLDER_NAME.search(given.get("class") or "")
        stated = given.keys() & {"aria-busy", "hx-trigger", "src"}
        in_control = node.parent is not None and node.parent.tag in ("button", "a", "form")
        if (named or stated) and not in_control and "hidden" not in given and _is_empty(node):
            return True
    leaves = main.css(":is(p, div, section, td):lexbor-contains('loading' i)")
    return any(_LOADING.fullmatch(words(node)) for node in leaves)


def _has_empty_component(main: Node) -> bool:
    components = (node for node in main.traverse() if "-" in (node.tag or ""))
    return any(
        node.is_element_node
        and (not _ORNAMENT.search(node.tag or "") or node.attrs.get("client") == "only")
        and _is_empty(node)
        for node in components
    )


def _lacks_panels(main: Node) -> bool:
    bars = [tabs for tabs in tab_bars(main) if len(tabs) > 1]
    toggles = main.css("[aria-expanded=false]:not([aria-haspopup], [role=combobox], a, input)")
    if not bars and not toggles:
        return False
    by_id, is_empty = ids_of(main), remembered(_is_empty)
    for tabs in bars:
        leads_away = any(tab.css_first("a[href]:not([href^='#'])") for tab in tabs)
        panels = panels_of(tabs, by_id)
        if not leads_away and any(panel is None or is_empty(panel) for panel in panels):
            return True
    return any(_lacks_panel(toggle, by_id, is_empty) for toggle in toggles)


def _lacks_panel(toggle: Node, by_id: dict[str, Node], is_empty: Callable[[Node], bool]) -> bool:
    label = words(toggle)
    if not label or re.search(r"menu|search|nav|share|copy", label, re.I):
        return False
    if panels := [by_id[name] for name in targets_of(toggle) if name in by_id]:
        return all(map(is_empty, panels))
    holder = toggle.parent or toggle
    names = f"{attribute(toggle, 'class')} {attribute(holder, 'class')}"
    if not (holder.tag in HEADING_TAGS or len(label) > 20 or "?" in label or _FOLD.search(names)):
        return False
    panel = next_element(toggle) or next_element(holder)
    return panel is None or is_empty(panel) or panel.css_first("[aria-expanded]") is not None
