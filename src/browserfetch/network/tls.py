"""Whom TLS connections trust, and what their failures and other broken transfers are called."""

import ssl
from functools import cache
from pathlib import Path

import httpcore2

from browserfetch.errors import ConnectionFailed, FetchError, InvalidOption, TlsFailed
from browserfetch.network.dial import check_descriptors


@cache
def trust(ca_bundle: Path | None) -> ssl.SSLContext:
    """The system's CAs and the operator's. Loading them is slow, so ask only when TLS is used."""
    context = httpcore2.default_ssl_context()
    context.set_alpn_protocols(["http/1.1"])
    if ca_bundle:
        try:
            context.load_verify_locations(ca_bundle)
        except OSError as error:
            check_descriptors(error)
            raise InvalidOption("ca_bundle holds no readable PEM certificate.") from None
    return context


def transfer_error(error: BaseException, host: str, dropped: type[ConnectionFailed]) -> FetchError:
    """`TlsFailed` if TLS is among the error's causes, and otherwise `dropped`."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return TlsFailed(
                f"The certificate of {host} was rejected: {cause.verify_message}. "
                "For a private CA, set ca_bundle (BROWSERFETCH_CA_BUNDLE)."
            )
        if isinstance(cause, ssl.SSLError) and "EOF" not in str(cause):
            return TlsFailed(
                f"No TLS connection could be made with {host} ({cause.reason}). "
                "If the site speaks plain HTTP, start the URL with http://."
            )
        cause = cause.__cause__ or cause.__context__
    return dropped(
        f"{host} dropped the connection before it had sent a whole response. Try again later."
    )
