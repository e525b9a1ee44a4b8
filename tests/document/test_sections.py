from dataclasses import replace

import pytest

from browserfetch.document.excerpt.take import anchor_start, take
from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.options import FetchOptions
from browserfetch.readers.html.read import read_html
from browserfetch.readers.text import read_text

SECTIONS = {
    "top": "# Guide\n\nIntro.\n\n",
    "client": "## Client\n\nAbout clients.\n\n",
    "client options": "### Options\n\nClient options.\n\n",
    "server": "## Server\n\nAbout servers.\n\n",
    "server options": "### Options\n\nServer options.\n\n",
    "keep": "## `keepAlive`\n\nKeeps.\n\n",
    "listen": "## listen(port, [host])\n\nListens.\n\n",
    "post": "## POST /bookings\n\nBooks.\n\n",
    "pay": "## POST /bookings/{id}/payment\n\nPays.\n\n",
    "c": "## C\n\nPlain.\n\n",
    "cpp": "## C++\n\nClasses.\n\n",
    "cafe": "## Café crème\n\n" + "A paragraph of some length.\n\n" * 20,
}
TEXT = "".join(SECTIONS.values())
DOCUMENT = replace(
    read_text(TEXT, "https://example.com/", markdown=True),
    anchors={"old-id": TEXT.index("## `keep"), "/pay/post": TEXT.index(SECTIONS["pay"])},
)


def section(name, **options):
    return take(DOCUMENT, FetchOptions(section=name, **options))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *[(name, ["keep"]) for name in ("keepAlive", " KEEPALIVE ", "`keepAlive`", "keep alive")],
        *[(name, ["keep"]) for name in ("#keepalive", "## `keepAlive`", "#old-id", "old-id")],
        *[(name, ["listen"]) for name in ("listen", "listen()")],
        *[(name, ["cafe"]) for name in ("Cafe\u0301 crème", "#caf%C3%A9-cr%C3%A8me")],
        ("post  /bookings", ["post"]),
        ("/bookings/{id}/payment", ["pay"]),
        ("C", ["c"]),
        ("c++", ["cpp"]),
        ("Server", ["server", "server options"]),
        ("Server > Options", ["server options"]),
        ("guide>client>options", ["client options"]),
        ("#options", ["client options"]),
        ("#options-1", ["server options"]),
        ("Options", ["client options", "server options"]),
    ],
)
def test_a_section_is_found_as_people_name_it(name, expected):
    assert section(name).content == "".join(SECTIONS[each] for each in expected)


@pytest.mark.parametrize("name", ["Options", "Café crème", "Server"])
@pytest.mark.parametrize("size", [7, 30, 100])
def test_next_index_pages_through_sections(name, size):
    content, start = "", 0
    while start is not None:
        piece = section(name, max_length=size, start_index=start)
        assert len(piece.content) <= size and piece.total_length == len(TEXT)
        assert start == 0 or TEXT.startswith(piece.content[:5], start)
        content, start = content + piece.content, piece.next_index
    assert content == section(name).content


def test_no_match_names_the_nearest_headings():
    with pytest.raises(NoMatch, match="nearest headings are: 'Server'"):
        section("Sevrer")
    with pytest.raises(NoMatch, match="no headings"):
        take(replace(DOCUMENT, outline=[]), FetchOptions(section="Server"))


def test_a_start_after_the_section_is_refused():
    with pytest.raises(InvalidOption, match="the section ends at"):
        section("Client", start_index=len(TEXT) - 1)


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("#server", "server"),
        ("keepAlive", "keep"),
        ("#old-id", "keep"),
        ("#caf%C3%A9-cr%C3%A8me", "cafe"),
        ("#/docs/api?id=server", "server"),
        ("#/docs/api#server", "server"),
        ("#server:~:text=About", "server"),
        ("#/pay/post", "pay"),
        ("#/server", None),
        ("#nowhere", None),
        ("", None),
    ],
)
def test_a_fragment_names_a_section(fragment, expected):
    assert anchor_start(DOCUMENT, fragment) == (expected and TEXT.index(SECTIONS[expected]))


SETTINGS = read_html(
    """<h2 id=limits>Limits</h2><dl><dt id=GUC-RATE>rate (integer)<dd><p>Jobs a second.
    <dt id=GUC-DEPTH>depth<dd><p>Jobs that wait.<pre>depth = 2</pre></dl><p>Both need a restart.
    <h2>Logs</h2><p>None.""",
    "https://example.com/",
)
DEPTH = "depth\n: Jobs that wait.\n\n  ```\n  depth = 2\n  ```\n\n"


@pytest.mark.parametrize("name", ["#GUC-DEPTH", "guc-depth", "depth"])
def test_a_defined_term_with_an_id_is_a_section(name):
    assert take(SETTINGS, FetchOptions(section=name)).content == DEPTH


def test_a_fragment_takes_its_section_and_leads_on():
    piece = take(SETTINGS, FetchOptions(max_length=999), fragment="GUC-DEPTH")
    assert piece.content == DEPTH
    rest = take(SETTINGS, FetchOptions(start_index=piece.next_index), fragment="GUC-DEPTH")
    assert rest.content.startswith("Both need a restart.")
    assert take(SETTINGS, FetchOptions(), fragment="logs").next_index is None
    assert take(SETTINGS, FetchOptions(), fragment="nowhere").content == SETTINGS.content
