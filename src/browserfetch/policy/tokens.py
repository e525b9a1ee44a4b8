"""Tells from its spelling whether a URL carries a secret, as share links and sign-in links do."""

import re
from urllib.parse import urlsplit

from browserfetch.policy.urls import Url
from browserfetch.support.patterns import regex

_PAIR = regex(r"(?<=[?&;#])([\w.\[\]%-]+)=([^&;#]{4,})")
_SECRET_NAME = regex(
    r"(?:token|key|secret|signature|credential|password|ticket)s?$"
    r"|(?:^|[_.-])(?:sig|auth|pass|pw|share|access|code|otp|jwt|invite|session|hash)(?:$|[_.-])",
    re.I,
)
_RECORD_NAME = regex(r"id$|^(?:v|rev|ref|version|commit|q|utm_\w+)$", re.I)
_RANDOM = regex(r"[a-z]\d+[a-z]+\d|\d[a-z]+\d+[a-z]|(?-i:(?:[A-Z]{2,}[a-z]+){3})", re.I)
_SIGN_IN_WORDS = (
    r"(?:log|sign)[_-]?(?:in|on|out)|magic(?:[_-]?link)?|callback|sso|saml|o?auth2?|verify"
    r"|invite|invitation|token"
)
_SIGN_IN = regex(rf"(?<![a-z])(?:{_SIGN_IN_WORDS})(?![a-z])", re.I)
_LOGIN_FORM = regex(r"(?<![a-z])(?:log|sign)[_-]?(?:in|on)(?:\.\w+|/)?$", re.I)
_KEY_IN_PATH = regex(rf"/(?:{_SIGN_IN_WORDS}|shared?|s|key)/([^/?#]+)", re.I)


def secrets_in(url: Url) -> list[tuple[str, str]]:
    """Each secret with the text that leads up to it, such as ("token=", "K3Y77")."""
    pairs = [
        (f"{name}=", value)
        for name, value in _PAIR.findall(url.href)
        if _SECRET_NAME.search(name) or (_RANDOM.search(value) and not _RECORD_NAME.search(name))
    ]
    keys = _KEY_IN_PATH.finditer(url.href, len(url.origin))
    return pairs + [(it[0].removesuffix(it[1]), it[1]) for it in keys if _RANDOM.search(it[1])]


def may_be_secret(url: Url) -> bool:
    """Whether it has a secret, or a random name that may be all that keeps strangers out."""
    return bool(secrets_in(url) or _RANDOM.search(url.href, len(url.origin)))


def may_sign_in(url: Url) -> bool:
    return may_be_secret(url) or bool(_SIGN_IN.search(url.href, len(url.origin)))


def is_login_form(url: Url) -> bool:
    """Whether it is where a site sends strangers, such as /login?next=/account."""
    return bool(_LOGIN_FORM.search(urlsplit(url.href).path))
