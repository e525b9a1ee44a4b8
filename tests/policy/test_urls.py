import pytest
from checks import fails
from hypothesis import given, settings
from hypothesis import strategies as st

from browserfetch import FetchError
from browserfetch.policy.urls import parse, parse_typed


@pytest.mark.parametrize(
    ("typed", "href"),
    [
        ("example.com/docs", "https://example.com/docs"),
        ("  <https://example.com/a>\n", "https://example.com/a"),
        ('"https://example.com/a"', "https://example.com/a"),
        ("\ufeff\u00a0https://example.com/a\u200b", "https://example.com/a"),
        ("[Docs](https://example.com/a_(b))", "https://example.com/a_(b)"),
        ("HTTPS://EXAMPLE.COM/Docs", "https://example.com/Docs"),
        ("bücher.example/ü", "https://xn--bcher-kva.example/%C3%BC"),
        ("https://example.com/a b#/c", "https://example.com/a%20b#/c"),
        ("//example.com", "https://example.com/"),
        ("example.com:8080/a", "https://example.com:8080/a"),
        ("example.com:443", "https://example.com/"),
        ("example.com:80", "http://example.com/"),
        ("localhost:3000", "http://localhost:3000/"),
        ("127.0.0.1:8000/a", "http://127.0.0.1:8000/a"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("http://2130706433/", "http://127.0.0.1/"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://a.example\\@b.example/", "http://a.example/@b.example/"),
    ],
)
def test_a_url_is_read_as_people_paste_it(typed, href):
    assert parse_typed(typed).href == href


@pytest.mark.parametrize(
    "typed",
    ["", "  ", "http://", "two words", "./page.html", "/etc/hosts", "http://a:99999", "a" * 40_000],
)
def test_what_is_no_url_says_so(typed):
    with fails("INVALID_URL"):
        parse_typed(typed)


@pytest.mark.parametrize(
    "typed",
    ["file:///etc/hosts", "ftp://a.example", "javascript:go()", "data:,a", "view-source:http://a"],
)
def test_only_http_and_https_pass(typed):
    with fails("POLICY_DENIED", "Only http and https"):
        parse_typed(typed)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("htp://a.example", "with http://"),
        ("HTPS://a.example", "with https://"),
        ("ttps://a.example", "with https://"),
        ("htttp:/a.example", "with http://"),
        ("https//a.example", "with https://"),
        ("http;//a.example", "with http://"),
        ("localhost:3OOO/docs", "host and port"),
        ("a.example:port", "host and port"),
        (r"C:\docs\a.html", "is a path"),
    ],
)
def test_a_slip_of_the_hand_is_no_refusal(typed, advice):
    with fails("INVALID_URL", advice):
        parse_typed(typed)


@pytest.mark.parametrize("scheme", ["ftps", "sftp", "tftp", "ssh", "smtp", "rtsp", "iris.beep"])
def test_a_real_scheme_is_not_taken_for_a_slip(scheme):
    with fails("POLICY_DENIED"):
        parse_typed(f"{scheme}://a.example")


def test_credentials_leave_the_url_and_its_errors():
    url = parse_typed("https://ada:p%40ss@example.com/")
    assert (url.href, url.credentials) == ("https://example.com/", b"ada:p@ss")
    assert "ss" not in repr(url)
    with fails("INVALID_URL") as caught:
        parse_typed("https://ada:hunter2@exa mple.com/")
    assert "hunter2" not in caught.value.message


def test_a_redirect_keeps_the_fragment_unless_it_has_one():
    url = parse("https://example.com/a#/route")
    assert url.follow("/b").href == "https://example.com/b#/route"
    assert url.follow("/b#own").href == "https://example.com/b#own"


PIECES = ["http://", "https:", "//", "@", ":", "80", "[", "]", "::1", ".", "a", "ü", "%", "#", "\\", " ", "<", ">", "\ud800"]  # fmt: skip


@settings(derandomize=True, deadline=None, max_examples=1500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join))
def test_any_text_is_refused_or_parses_to_a_fixed_point(text):
    try:
        url = parse_typed(text)
    except FetchError:
        return
    again = parse(url.href)
    assert (again.href, again.host, again.port) == (url.href, url.host, url.port)
    assert url.href.isascii() and not again.credentials


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("http://a.example:99999/doc?token=SECRET", "http://a.example:99999/doc"),
        ("a.example:99999/doc#SECRET", "http://a.example:99999/doc"),
        ("./doc?token=SECRET", "./doc"),
        ("http://me:SECRET/SECRET@a.example/doc", "http://a.example/doc"),
        ("http://me:SECRET?SECRET@a.example/doc", "http://…"),
        ("http://a.example:99999/?to=me@SECRET", "http://…"),
    ],
)
def test_an_invalid_url_is_shown_without_its_secrets(typed, shown):
    with fails("INVALID_URL") as refusal:
        parse_typed(typed)
    assert refusal.value.message.startswith(f"{shown!r} is ")
