"""Whom TLS connections trust, and what their failures and other broken transfers are called."""

import os
import ssl
import sys
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

import httpcore2

from browserfetch.errors import ConnectionFailed, FetchError, InvalidOption, TlsFailed
from browserfetch.network.dial import check_descriptors
from browserfetch.settings import Settings
from browserfetch.support.patterns import regex

_PEM = regex(r"-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END CERTIFICATE-----")
_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
_PUBLIC_ROOTS = Path("/usr/share/ca-certificates/mozilla")
_BAD_CERTIFICATE = {7, 9, 10, 18, 19, 23, 62, 64}
"""OpenSSL's codes for a certificate that is forged, out of date, self-signed, revoked or for
another host. Chromium refuses these too."""


class HandshakeFailed(TlsFailed):
    """A failure that Chromium may not have: it offers older ciphers, and completes a chain."""


def trust(settings: Settings) -> ssl.SSLContext:
    """The CAs of the system or the environment, and the operator's. Ask only when TLS is used."""
    reads = settings.trust_env and not settings.ca_bundle
    return _context(settings.ca_bundle, tuple(map(os.environ.get, _VARIABLES)) if reads else ())


def trusted_by(settings: Settings) -> str:
    """Says where the trusted CAs come from."""
    if settings.ca_bundle:
        return "the system's and those of ca_bundle"
    named = [name for name in _VARIABLES if settings.trust_env and os.environ.get(name)]
    return f"those of {named[0]}" if named else "the system's"


@cache
def _context(ca_bundle: Path | None, environment: tuple[str | None, ...]) -> ssl.SSLContext:
    try:
        is_overruled = not environment and any(map(os.environ.get, _VARIABLES))
        context = _system_context() if is_overruled else httpcore2.default_ssl_context()
        if ca_bundle:
            context.load_verify_locations(ca_bundle)
    except OSError as error:
        check_descriptors(error)
        source = "ca_bundle" if ca_bundle else "The file that SSL_CERT_FILE names"
        raise InvalidOption(f"{source} holds no readable PEM certificate.") from None
    context.set_alpn_protocols(["http/1.1"])
    return context


def _system_context() -> ssl.SSLContext:
    """Trusts the system's CAs, whatever the variables say."""
    if sys.platform in ("darwin", "win32"):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context, paths = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.get_default_verify_paths()
    with suppress(OSError):
        context.load_verify_locations(paths.openssl_cafile)
    context.load_verify_locations(capath=paths.openssl_capath)
    return context


def private_authorities(settings: Settings) -> list[str]:
    """The PEM certificates that Chromium must be given, to trust what the plain route trusts.

    SSL_CERT_FILE often holds all the public roots as well. Chromium has its own, and adding each
    takes time, so those that are known to be public are left out.
    """
    if settings.ca_bundle:
        trust(settings)  # It raises if the file is not PEM.
        return list(_certificates(settings.ca_bundle).values())
    if not (settings.trust_env and (named := os.environ.get("SSL_CERT_FILE"))):
        return []
    public = list(_PUBLIC_ROOTS.glob("*.crt"))
    with suppress(ImportError):
        public.append(Path(str(files("certifi") / "cacert.pem")))
    known = {body for file in public for body in _certificates(file)}
    return [pem for body, pem in _certificates(Path(named)).items() if body not in known]


def _certificates(file: Path) -> dict[str, str]:
    with suppress(OSError):
        found = _PEM.finditer(file.read_text("latin-1"))
        return {"".join(each[1].split()): each[0] for each in found}
    return {}


def transfer_error(error: BaseException, host: str, dropped: type[ConnectionFailed]) -> FetchError:
    """`TlsFailed` if TLS is among the error's causes, and otherwise `dropped`."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (TlsFailed if cause.verify_code in _BAD_CERTIFICATE else HandshakeFailed)(
                f"The certificate of {host} was rejected: {cause.verify_message}. "
                "For a private CA, set ca_bundle (BROWSERFETCH_CA_BUNDLE)."
            )
        if isinstance(cause, ssl.SSLError) and "EOF" not in str(cause):
            is_not_tls = cause.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")
            return (TlsFailed if is_not_tls else HandshakeFailed)(
                f"No TLS connection could be made with {host} ({cause.reason}). "
                "If the site speaks plain HTTP, start the URL with http://."
            )
        cause = cause.__cause__ or cause.__context__
    return dropped(
        f"{host} dropped the connection before it had sent a whole response. Try again later."
    )
