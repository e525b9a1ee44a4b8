"""Warns when what was read is a wall in front of the page, or next to nothing.

A wall is a short page that asks for something. What it asks for shows in its markup, which is the
same in every language: a password field, a CAPTCHA, or buttons under a text about cookies. English
wording is a further sign, for walls that have no such markup. A page with something else to read
is never a wall, whatever it holds.
"""

import re
from dataclasses import dataclass
from itertools import islice

from browserfetch.document.links import without_targets
from browserfetch.document.model import Document, PageWarning, WarningCode
from browserfetch.errors import BotCheck
from browserfetch.readers.html.removals.clutter import ANSWERS, speaks_of_consent
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    attribute,
    distinct,
    find,
    letters,
    lineage,
    next_element,
    outermost,
    previous_element,
    words,
)
from browserfetch.support.patterns import regex

MAX_WALL_TEXT = 1500
"""A page with more characters of text than this is not taken for a bot check or a login."""
MAX_CONSENT_TEXT = 6000
MAX_CHECK_BYTES = 64 * 1024
LITTLE_TEXT = 12

_CHALLENGE = regex(
    r"""id=["']?(?:(?:cf-)?challenge-(?:form|running|error-text)|px-captcha|sec-if-cpt-container"""
    r"""|anubis_challenge)|/errors/validateCaptcha|geo\.captcha-delivery\.com/"""
    r"""|<iframe[^<>]{0,200}_Incapsula_Resource|window\._cf_chl_opt"""
)
_CAPTCHA = (
    "[data-sitekey], [class*=captcha i], [id*=captcha i], [name*=captcha i], [src*=captcha i], "
    "[action*=captcha i], [class*=turnstile i], iframe[src*=challenge i], altcha-widget"
)
_TITLE = regex(r"<title[^<>]{0,100}>([^<]{0,200})", re.I)
_NOT_INDEXED = regex(r"<meta\b[^<>]{0,200}noindex", re.I)
_BOT_WORDS = regex(
    r"(?:verify(?:ing)?|confirm|prove|making sure) (?:that )?you(?: are|['’]re) (?:not )?(?:a )?"
    r"(?:human|robot|bot)|are you (?:a )?(?:human|robot)|checking (?:if the site connection|your "
    r"browser)|unusual traffic from your|enable javascript and cookies to continue"
    r"|press (?:&|and) hold to confirm|complete the (?:security check|captcha)",
    re.I,
)
_BOT_TITLES = regex(
    r"just a moment\W*|attention required!.*|pardon our interruption|robot check|ddos-guard"
    r"|human verification|security checkpoint",
    re.I,
)
_ROBOT = regex(r"\b(?:ro)?bot|robô|робот|ロボット|机器人|機器人|로봇|captcha", re.I)
_SIGN_IN = r"(?:log|sign)[ _-]?(?:in|on)"
_LOGIN_TITLE = regex(rf"(?:^|[|·:–—-] ){_SIGN_IN}(?:$| to\b| [|·:–—-])", re.I)
_LOGIN_WORDS = regex(
    rf"(?:{_SIGN_IN}|subscribe) to (?:continue|view|read|see|access|keep reading)"
    r"|you (?:must|need to) (?:be (?:logged|signed)|log|sign) in|(?:login|sign-in) required",
    re.I,
)
_LOGIN_ADDRESS = regex(rf"\b(?:{_SIGN_IN}|sso|saml2?|oauth2?|auth(?:orize)?|sessions?)\b", re.I)
_RETURN_ADDRESS = regex(r"[?&](?:next|continue|(?:return|redirect)\w*)=", re.I)
_TYPED = (
    "textarea, input:not([type=hidden i], [type=submit i], [type=button i], [type=checkbox i], "
    "[type=radio i], [type=image i], [type=search i])"
)
_LINES = ":is(p, li, td, div, div > span):not(:has(div, p, li, td), footer *)"
_SAYS_ENOUGH = regex(rf"(?:\W*+\w){{{LITTLE_TEXT}}}")
_CHOICE = regex(r"consent|accept|agree|reject|decline|gdpr", re.I)
_MESSAGES: dict[WarningCode, str] = {
    "BOT_CHECK": f"The site answered with a bot check, not the page. {BotCheck.ADVICE}",
    "LOGIN_WALL": "The page asks for a login. Pass cookies or headers of a signed-in session.",
    "CONSENT_WALL": (
        "The site answered with a request for consent, not the page. Pass the cookies of a "
        "session that has answered it, or look for another source."
    ),
    "LITTLE_TEXT": (
        "The page has next to no text. Try main_content=False, wait_for or a screenshot."
    ),
}


@dataclass(frozen=True)
class Signs:
    """What the visible page asks for."""

    password: bool = False
    account: bool = False
    """The first step of a login: a field for the user's name, or a way to another site's login."""
    captcha: bool = False
    """A CAPTCHA that guards no form of the page's own, such as one for a message."""
    answer: bool = False
    """A form that takes one answer at most."""
    consent: bool = False


def signs_of(body: Node) -> Signs:
    """Call it once hidden elements are gone, and before forms and banners are."""
    fields = _outside_frame(body, _TYPED)
    password = any(attribute(field, "type").lower() == "password" for field in fields)
    if letters(body) > 4 * MAX_CONSENT_TEXT:
        return Signs(password=password)
    own = [field for field in fields if not field.css_matches(_CAPTCHA)]
    is_personal = any(f.tag == "textarea" or attribute(f, "type") == "email" for f in own)
    return Signs(
        password=password,
        account=len(fields) <= 1 and _asks_for_account(body),
        captcha=len(own) <= 1 and not (password or is_personal) and _has_captcha(body, own),
        answer=len(fields) <= 1 and not is_personal and bool(_outside_frame(body, "form")),
        consent=not fields and _asks_for_consent(body),
    )


def warnings_of(title: str, document: Document, html: str, signs: Signs) -> list[PageWarning]:
    if len(document.content) > 20 * MAX_WALL_TEXT:
        return []
    listings = [part for part in document.laid_out().parts if part.kind == "code"]
    if not signs.consent and any(
        _SAYS_ENOUGH.match(document.content, p.start, p.end) for p in listings
    ):
        return []
    text = without_targets(document).content
    is_short = len(text) <= MAX_WALL_TEXT and not listings
    if is_short and (is_bot_check(title, text, html) or _asks_for_proof(text, html, signs)):
        return _warning("BOT_CHECK")
    if is_short and _is_login(title, text, signs):
        return _warning("LOGIN_WALL")
    if signs.consent and len(text) <= MAX_CONSENT_TEXT:
        return _warning("CONSENT_WALL")
    if not _SAYS_ENOUGH.match(text):
        return _warning("LITTLE_TEXT")
    return []


def _warning(code: WarningCode) -> list[PageWarning]:
    return [PageWarning(code=code, message=_MESSAGES[code])]


def may_be_bot_check(body: bytes) -> bool:
    """A quick look at a small document, which also hears what its scripts would say."""
    if len(body) > MAX_CHECK_BYTES:
        return False
    html = body.decode(errors="replace")
    title = _TITLE.search(html)
    return is_bot_check(title[1].strip() if title else "", html, html)


def is_bot_check(title: str, text: str, html: str) -> bool:
    """Whether a short page says that it is one, or has a vendor's markup."""
    return bool(_BOT_TITLES.fullmatch(title) or _BOT_WORDS.search(text) or _CHALLENGE.search(html))


def _asks_for_proof(text: str, html: str, signs: Signs) -> bool:
    return signs.captcha or bool(signs.answer and _ROBOT.search(text) and _NOT_INDEXED.search(html))


def _is_login(title: str, text: str, signs: Signs) -> bool:
    says_so = signs.account or _LOGIN_TITLE.search(title) or _LOGIN_WORDS.search(text)
    return signs.password or bool(says_so and len(text) <= MAX_WALL_TEXT / 3)


def _has_captcha(body: Node, fields: list[Node]) -> bool:
    """One that is shown, and in the form of the page's only field, so that this is its answer."""
    for node in _outside_frame(body, _CAPTCHA)[:20]:
        boxes = (node, *ancestors(node, 10))
        if any("grecaptcha-badge" in attribute(box, "class") for box in boxes):
            continue  # It stands in the corner of every page of a site, and asks nothing.
        form = next((box for box in boxes if box.tag == "form"), None)
        if not fields or (form is not None and form.css_first(_TYPED) is not None):
            return True
    return False


def _asks_for_account(body: Node) -> bool:
    if _outside_frame(body, "input[autocomplete~=username i]"):
        return True
    if any(_LOGIN_ADDRESS.search(attribute(f, "action")) for f in _outside_frame(body, "form")):
        return True
    # A site's own "Log in" link is one among many. On a wall it is nearly the only way on.
    links = [attribute(link, "href") for link in _outside_frame(body, "a[href]")[:5]]
    leads_back = (_LOGIN_ADDRESS.search(each) and _RETURN_ADDRESS.search(each) for each in links)
    return len(links) <= 4 and any(leads_back)


def _outside_frame(body: Node, selector: str) -> list[Node]:
    """A box in the page's frame does not stand between the reader and the content."""
    return find(body, f":is({selector}):not(:is(header, nav, aside, footer) *)")


def _asks_for_consent(body: Node) -> bool:
    """Whether the page has buttons to answer with, and little text on any other subject."""
    if find(body, "pre") or _has_other_prose(body) or not speaks_of_consent(body.text()):
        return False
    answers = find(body, f"{ANSWERS}, [onclick], a:is([href*=accept i], [href*=agree i])")[:50]
    answers = distinct([*answers, *filter(_is_choice, find(body, "a[href]")[:20])])
    labels = [
        label for each in answers if len(label := words(each) or attribute(each, "value")) > 1
    ]
    named = (*answers, *find(body, "form")[:10])
    is_named = any(_CHOICE.search(value or "") for n in named for value in n.attributes.values())
    is_named = is_named or any(_CHOICE.search(label) for label in labels)
    if len(labels) < (1 if is_named else 2):
        return False
    lines = [
        (node, words(node)) for node in outermost(find(body, _LINES)[:500]) if _is_sentence(node)
    ]
    # A request lists its purposes, which need not name the topic.
    lines = [(node, text) for node, text in lines if node.tag != "li" or speaks_of_consent(text)]
    total = sum(len(text) for _, text in lines)
    others = [(n, t) for n, t in lines if not (speaks_of_consent(t) or any(b in t for b in labels))]
    if not any(speaks_of_consent(text) for _, text in lines):
        return False
    if sum(len(text) for _, text in others) > (0.7 if is_named else 0.5) * total:
        return False
    # A short page under a banner is still a page: its text is outside the request's box.
    first = next(node for node, text in lines if speaks_of_consent(text))
    around = lineage(answers)
    box = next((each for each in (first, *ancestors(first)) if each.mem_id in around), body)
    inside = {node.mem_id for node in box.traverse()}
    return all(node.mem_id in inside for node, _ in others)


def _is_choice(link: Node) -> bool:
    """A link that stands beside a button, or beside another answer to the same address."""
    path = attribute(link, "href").partition("?")[0]
    return any(
        other is not None
        and (other.tag == "button" or attribute(other, "href").startswith(f"{path}?"))
        for other in (previous_element(link), next_element(link))
    )


def _has_other_prose(body: Node) -> bool:
    """A quick test that spares most pages the rest: a dozen paragraphs on another subject."""
    long = (text for each in find(body, "p") if len(text := each.text()) > 100)
    return (
        next(islice((text for text in long if not speaks_of_consent(text)), 11, None), None)
        is not None
    )


def _is_sentence(node: Node) -> bool:
    length = len(words(node))
    return length >= 20 and length > 2 * sum(len(words(each)) for each in node.css("a, button"))
