import pytest

from browserfetch.reading.html.shell import looks_like_shell, survey

URL = "https://example.com/docs/"
PROSE = "<p>Each job waits in its queue until a worker is free to take it.</p>" * 8
SCRIPT = "<script src=app.js></script>"


@pytest.mark.parametrize(
    "html",
    [
        f"<div id=root></div>{SCRIPT}",
        f"<nav>{PROSE}</nav><div></div><footer>{PROSE}</footer>{SCRIPT}",
        f"<body><noscript>{PROSE}</noscript>{SCRIPT}",
        f"<main>Loading</main><div hidden>{PROSE}</div>{SCRIPT}",
        f"<div>{PROSE}</div><div id=app></div>{SCRIPT}",
        "<frameset><frame src=menu.html><frame src=body.html></frameset>",
        "<h1>Portal</h1><iframe src=/manual></iframe>",
    ],
)
def test_shells(html):
    assert looks_like_shell(html)
    assert looks_like_shell(html.encode())


@pytest.mark.parametrize(
    "part",
    [
        "",
        "<iframe src=https://www.youtube.com/embed/1></iframe>",
        "<iframe src=/count width=1 height=1></iframe>",
        "<x-icon></x-icon><x-note>Drawn on the server</x-note>",
        "<button aria-expanded=false aria-controls=a>Why?</button><p id=a hidden>Because.</p>",
        "<p><a role=tab href=#a>A</a><a role=tab href=#b>B</a></p><p id=a>1<p id=b hidden>2",
        "<pre>Loading...</pre><img class=loading src=a.png>",
    ],
)
def test_complete_pages(part):
    found = survey(f"<main>{PROSE}{part}</main><chat-box></chat-box>{SCRIPT}", URL)
    assert (found.shell, found.incomplete, found.scripted) == (False, False, True)


@pytest.mark.parametrize(
    "part",
    [
        "<iframe src=/reference/></iframe>",
        "<price-table></price-table>",
        "<div id=swagger-ui></div>",
        "<div class=skeleton></div>",
        "<p>Loading prices…</p>",
        "<p>loading...</p>",
        "<button aria-expanded=false aria-controls=a>Why?</button><div id=a></div>",
        "<div><b role=tab aria-selected=true>A</b><b role=tab>B</b></div><p role=tabpanel>1</p>",
    ],
)
def test_incomplete_pages(part):
    found = survey(f"<main>{PROSE}{part}</main>{SCRIPT}", URL)
    assert (found.shell, found.incomplete) == (False, True)


def test_a_short_page_without_scripts_is_whole():
    found = survey('<p>All is well.</p><script type="application/ld+json">{}</script>', URL)
    assert not (found.shell or found.incomplete or found.scripted)


@pytest.mark.parametrize(
    ("content", "body", "target"),
    [
        ("0; URL='../v2/'", "Moved", "https://example.com/v2/"),
        ("0;v3", "", "https://example.com/docs/v3"),
        ("600; url=/logout", "", None),
        ("5", "", None),
        ("0; url=javascript:x()", "", None),
        ("0; url=/v2/", PROSE * 3, None),
    ],
)
def test_refresh(content, body, target):
    assert survey(f'<meta http-equiv=Refresh content="{content}">{body}', URL).refresh == target


def test_markdown_twin():
    found = survey("<link rel=alternate type=text/markdown href=index.md>", URL)
    assert found.markdown_twin == URL + "index.md"
