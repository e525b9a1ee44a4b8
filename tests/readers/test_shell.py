import pytest

from browserfetch.readers.html.shell import looks_like_shell, survey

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
        "<div id=gpt-ad-1 data-src=/ads/1></div><div class=related><p class=skeleton></div>",
        "<figure><div class=shimmer></div><img src=a.png></figure>",
        "<form><div class=spinner></div></form><copy-button></copy-button>",
        "<h2>Comments</h2><div id=thread data-post=4></div>",
        "<h2>Hours</h2><div id=hours></div>Nine to five.",
        "<div id=unused></div><script>document.querySelector('.menu').append('x')</script>",
        "<p>Call <cite>{{ loop(items) }}</cite> so:</p><pre>{{ loop(item.children) }}</pre>",
        "<p>Write <code>{{ name }}</code>, or <span v-pre>{{ name }}</span>.</p>",
        "<p>Thanks.</p><script src=//pagead.googlesyndication.com/show.js></script><p>More.</p>",
        "<p><b role=tab aria-selected=true>Comments</b><b role=tab>Likes</b></p>",
        "<template id=B:0></template><div hidden id=S:0><p>It came late.</p></div>",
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
        "<timetable-rows></timetable-rows>",
        "<h2>Hours</h2><div id=hours></div><h2>Getting here</h2>",
        "<div data-url=/api/fees></div>",
        "<table><thead><tr><th>Day</thead><tbody></tbody></table>",
        "<p>Left: <span id=n></span></p><script>document.querySelector('#n').append(4)</script>",
        "<ul><li>A<li>B<li>C</ul><div class=sentinel></div>",
        "<ul id=all><li>A<li>B<li>C</ul><script>onscroll = () => all.append(next())</script>",
        "<p>Run this:</p><script src=//paste.example/7c41.js></script>",
        "<p>{{ seats.free }} seats are left.</p>",
        "<div class=faq><div>Are dogs welcome?</div><div>Is there parking?</div></div>",
        "<button popovertarget=fees>Fees</button><div popover id=fees></div>",
        "<template id=B:0></template>",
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


def test_a_placeholder_beside_a_long_text_is_no_gap():
    box = "<div><div><b>Deals</b></div><div><div class=skeleton></div></div></div>"
    assert not survey(f"<main><article>{PROSE * 5}</article>{box}</main>{SCRIPT}", URL).gap


def test_a_whole_edition_in_noscript_is_read_as_it_is():
    def page(heading):
        edition = f"<noscript><h1>{heading}</h1>{PROSE * 5}</noscript>"
        return f"<title>Stuck jobs again - Forum</title><body>{edition}{SCRIPT}"

    assert not looks_like_shell(page("Stuck jobs again"))
    assert looks_like_shell(page("Please turn on JavaScript"))


def test_the_template_follows_scripts_and_frame_but_not_content():
    def template(name="a", frame="docs", script="app.js", call="init"):
        scripts = f"<script src=/{script}?v={name}></script><script>x.{call}('{name}.b()')</script>"
        body = f"<body class=page-{name}><div class='{frame} {name}'><main><h1>{name}</h1>"
        return survey(body + scripts, f"{URL}{name}/").template

    assert template() == template("b")
    others = [template(frame="shop"), template(script="shop.js"), template(call="append")]
    assert len({template(), *others}) == 4
