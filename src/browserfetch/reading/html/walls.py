"""Warns when what was read is a wall in front of the page, or next to nothing."""

import re

from browserfetch.reading.html.tree import Node, ancestors
from browserfetch.results import PageWarning

MAX_WALL_TEXT = 1500
"""A page with more characters of text than this is not taken for a wall."""
LITTLE_TEXT = 12

_CHALLENGE = re.compile(
    r"""id=["']?(?:(?:cf-)?challenge-(?:form|running|error-text)|px-captcha|sec-if-cpt-container"""
    r"""|anubis_challenge)|/errors/validateCaptcha|geo\.captcha-delivery\.com/"""
    r"""|<iframe[^<>]{0,200}_Incapsula_Resource"""
)
_BOT_WORDS = re.compile(
    r"(?:verify(?:ing)?|confirm|prove|making sure) (?:that )?you(?: are|['’]re) (?:not )?(?:a )?"
    r"(?:human|robot|bot)|are you (?:a )?(?:human|robot)|checking (?:if the site connection|your "
    r"browser)|unusual traffic from your|enable javascript and cookies to continue"
    r"|press (?:&|and) hold to confirm|complete the (?:security check|captcha)",
    re.I,
)
_BOT_TITLES = re.compile(
    r"just a moment\W*|attention required!.*|pardon our interruption|robot check|ddos-guard"
    r"|human verification|security checkpoint",
    re.I,
)
_SIGN_IN = r"(?:log|sign)[ -]?(?:in|on)"
_LOGIN_TITLE = re.compile(rf"(?:^|[|·:–—-] ){_SIGN_IN}(?:$| to\b| [|·:–—-])", re.I)
_LOGIN_WORDS = re.compile(
    rf"(?:{_SIGN_IN}|subscribe) to (?:continue|view|read|see|access|keep reading)"
    r"|you (?:must|need to) (?:be (?:logged|signed)|log|sign) in|(?:login|sign-in) required",
    re.I,
)


def asks_for_password(root: Node) -> bool:
    """A login box in the page's frame does not stand between the reader and the content."""
    return any(
        not any(a.tag in ("header", "nav", "aside", "footer") for a in ancestors(field, 20))
        for field in root.css("input[type=password]")
    )


def warnings_of(title: str, content: str, html: str, password: bool) -> list[PageWarning]:
    if len(content) > 20 * MAX_WALL_TEXT:
        return []
    text = re.sub(r"\]\([^)\]\s]*\)", "]", content)
    if len(text) <= MAX_WALL_TEXT and "```" not in text:
        if _BOT_TITLES.fullmatch(title) or _BOT_WORDS.search(text) or _CHALLENGE.search(html):
            message = "The site answered with a bot check, not the page. Look for another source."
            return [PageWarning(code="BOT_CHECK", message=message)]
        short = len(text) <= MAX_WALL_TEXT / 3
        if password or (short and (_LOGIN_TITLE.search(title) or _LOGIN_WORDS.search(text))):
            message = "The page asks for a login. Pass cookies or headers of a signed-in session."
            return [PageWarning(code="LOGIN_WALL", message=message)]
    if not re.match(rf"(?:\W*+\w){{{LITTLE_TEXT}}}", text):
        message = "The page has next to no text. Try main_content=False, wait_for or a screenshot."
        return [PageWarning(code="LITTLE_TEXT", message=message)]
    return []
