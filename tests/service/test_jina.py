import base64
import io
import json

import PIL.Image
import pytest
import yaml
from markdown_it import MarkdownIt
from service.running import code_of
from sites import PROSE, SENTENCES, app

from browserfetch.readers.text import read_text
from browserfetch.service.jina.content import with_links
from browserfetch.service.jina.parameters import Parameters
from browserfetch.service.jina.routes import target_of

PAGE = f"""<title>Tools</title><meta name=description content="All about tools">
<meta property="article:published_time" content="2024-05-01">
<nav><a href=/home>Start page</a></nav>
<main><h1>Workshop</h1>{PROSE}
<p id=more>See <a href="/saws_(hand)">the [saws]</a> and <a href=/big><img src=/a.png alt=Saw></a>.
<p>Write <code>![alt](inline.png)</code> or</p><pre>[a](b) ![alt](block.png)</pre></main>"""


@pytest.fixture
def url(site):
    return site.add("/tools", PAGE)


@pytest.fixture
def read(service, url):
    def get(target=url, **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return service.client.get(f"/{target}", headers=named)

    return get


def test_text_reply(read, url):
    assert read().text.startswith(
        f"Title: Tools\n\nURL Source: {url}\n\nPublished Time: 2024-05-01\n\n"
        f"Markdown Content:\n# Workshop\n\n{SENTENCES[0]}"
    )


def test_json_and_event_replies(read, url):
    data = read(Accept="application/json").json()["data"]
    assert (data["title"], data["description"], data["url"]) == ("Tools", "All about tools", url)
    assert data["content"].startswith("# Workshop")
    assert json.loads(read(Accept="text/event-stream").text.partition("data: ")[2]) == data


def test_post(service, url):
    form = service.client.post("/", data={"url": url})
    assert SENTENCES[0] in form.text
    body = {"url": url, "targetSelector": ["#more"], "respondWith": "text"}
    assert service.client.post("/", json=body).text.startswith("See the [saws]")
    assert service.client.post(f"/{url}").text == form.text
    for wrong in ({}, {"url": url, "injectPageScript": ["1"]}):
        assert code_of(service.client.post("/", json=wrong)) == (400, "INVALID_OPTION")


@pytest.mark.parametrize(
    ("asked", "target"),
    [
        ("/https://a.test/x%2Fy//z?q=a%26b+c&q=2", "https://a.test/x%2Fy//z?q=a%26b+c&q=2"),
        ("/https://a.test/%23/guide?id=x", "https://a.test/#/guide?id=x"),
        ("/https://a.test/app%23!/guide", "https://a.test/app#!/guide"),
        ("/https://a.test/%23%2Fguide%3Fid%3Dx", "https://a.test/#/guide?id=x"),
        ("/https://a.test/?v=2%23/guide", "https://a.test/?v=2#/guide"),
        ("/https%3A%2F%2Fa.test%2F%3Fq%3Da%2526b%23%2Fguide", "https://a.test/?q=a%26b#/guide"),
        ("/https://a.test/wiki/C%23", "https://a.test/wiki/C%23"),
        ("/https://a.test/?next=%2F%23%2Fhome", "https://a.test/?next=%2F%23%2Fhome"),
    ],
)
def test_target_of(asked, target):
    assert target_of(*asked.partition("?")[::2]) == target


def test_query_and_hash_route_survive(read, site):
    site.add("/app", app(script="app.append(`Route ${location.hash}`)"))
    assert "Route #/guide" in read(f"{site.url}/app?q=a%26b&url=c%23/guide").text
    assert site.seen[0].path == "/app?q=a%26b&url=c"


def test_targets_without_a_scheme_or_with_merged_slashes(read, url):
    assert (
        read(url.removeprefix("http://")).text == read(url.replace("//", "/")).text == read().text
    )


def test_formats(read):
    assert "Start page" not in read().text
    assert "Start page" in read(X_Respond_With="markdown").text
    assert "<h1>" not in read(X_Return_Format="Text").text
    assert SENTENCES[0] in read(X_Respond_With="text", Accept="text/json").json()["data"]["text"]


def test_html_is_never_a_live_page(read):
    response = read(X_Respond_With="html", Accept="text/html")
    assert "<h1>Workshop</h1>" in response.text
    assert response.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in response.headers["Content-Security-Policy"]


def test_selectors_and_engine(read, site):
    assert SENTENCES[0] not in read(X_Target_Selector="#more").text
    assert "saws" not in read(X_Remove_Selector="#more, pre").text
    accented = site.add("/menu", f"{PROSE}<p id=café>Espresso")
    assert "Espresso" not in read(accented, X_Remove_Selector="#café".encode()).text
    late = "setTimeout(() => app.innerHTML += '<p id=late>' + 'La' + 'te', 300)"
    url = site.add("/app", app(script=late, markup=PROSE))
    assert "Late" in read(url, X_Wait_For_Selector="#late").text
    assert "# Workshop" in read(url, X_Engine="browser").text
    assert "# Workshop" not in read(url, X_Engine="direct").text


def test_cache_and_timeout(read, site, held):
    for headers in ({}, {"X_No_Cache": "false"}, {"X_Timeout": "999"}):
        assert read(**headers).status_code == 200
    assert len(site.seen) == 1
    read(X_No_Cache="true")
    read(X_Cache_Tolerance="0")
    assert len(site.seen) == 3
    assert code_of(read(site.url + "/held", X_Timeout="0.2")) == (504, "TIMEOUT")


def test_cookies_and_request_headers(read, site):
    cookies = (
        "a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT; Path=/; Secure, b=x=y; c=3, "
        "d=4; Domain=other.test"
    )
    response = read(X_Set_Cookie=cookies, X_User_Agent="Tester", X_Referer="http://a.test/")
    sent = site.seen[0].headers
    assert sorted(sent["Cookie"].split("; ")) == ["a=1", "b=x=y", "c=3"]
    assert (sent["User-Agent"], sent["Referer"]) == ("Tester", "http://a.test/")
    assert "Warning: A cookie for another domain" in response.text


@pytest.mark.parametrize(
    ("headers", "line"),
    [
        ({"X_Retain_Images": "alt"}, r"See [the \[saws\]]({0}/saws_(hand)) and [(Image 1: Saw)]("),
        ({"X_Retain_Links": "text"}, r"See the \[saws\] and ![Saw]({0}/a.png)."),
        ({"X_Retain_Links": "text", "X_Retain_Images": "none"}, r"See the \[saws\] and ."),
        ({"X_With_Images_Summary": "true"}, "Images:\n- ![Image 1: Saw]({0}/a.png)\n"),
        ({"X_With_Links_Summary": "true"}, "Links/Buttons:\n- [Start page]({0}/home)\n"),
    ],
)
def test_images_and_links_change_but_code_does_not(read, site, headers, line):
    text = read(**headers).text
    assert line.format(site.url) in text
    assert "`![alt](inline.png)`" in text
    assert "[a](b) ![alt](block.png)" in text


def test_token_limits(read):
    data = read(X_Max_Tokens="10", Accept="application/json").json()["data"]
    assert len(data["content"]) == 40
    assert data["warning"].startswith("TRUNCATED")
    assert code_of(read(X_Token_Budget="10")) == (413, "TOO_LARGE")


def test_robots_txt_on_request(read, site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    assert code_of(read(X_Robots_Txt="*")) == (403, "POLICY_DENIED")
    assert read().status_code == 200


def test_what_cannot_be_honoured_is_refused_or_named(read, site, other_site):
    for headers in (
        {"X_Proxy_Url": other_site.url},
        {"X_Proxy": "de"},
        {"X_Respond_With": "markdown+html"},
    ):
        assert code_of(read(**headers)) == (400, "INVALID_OPTION")
    assert site.connections == other_site.connections == 0
    assert "Warning: X-With-Generated-Alt is not" in read(X_With_Generated_Alt="true").text
    bare = read(X_Md_Heading_Style="setext", X_Respond_With="text")
    assert "X-Md-Heading-Style" in bare.headers["X-Browserfetch-Warning"]
    assert "Warning" not in read(X_Forwarded_For="10.0.0.1", X_With_Iframe="true").text


@pytest.mark.parametrize(
    ("form", "header", "value"),
    [
        ("text", "X-With-Links-Summary", "true"),
        ("html", "X-Retain-Images", "none"),
        ("screenshot", "X-Max-Tokens", "5"),
        ("screenshot", "X-Engine", "curl"),
    ],
)
def test_a_header_that_does_not_fit_the_reply_is_named(read, form, header, value):
    response = read(X_Respond_With=form, **{header: value})
    assert response.status_code == 200 and header in response.headers["X-Browserfetch-Warning"]


def test_json_has_room_for_the_links_of_bare_text(read):
    reply = read(X_Respond_With="text", X_With_Links_Summary="true", Accept="application/json")
    assert reply.json()["data"]["links"] and "warning" not in reply.json()["data"]


def test_headers_that_contradict_each_other(read):
    response = read(X_Engine="curl", X_Wait_For_Selector="p")
    assert response.status_code == 400 and "Drop X-Engine" in response.text


def test_a_path_with_an_encoded_line_break(read, site):
    assert "Found" in read(site.add("/a%0Ab", "Found", "text/plain")).text


def test_pageshot_is_the_whole_page_in_one_picture(read, site):
    colours = [(200, 0, 0), (0, 200, 0), (0, 0, 200), (200, 200, 0)]
    bands = "".join(
        f"<div style='height:500px;background:rgb{each}'>Band</div>" for each in colours
    )
    url = site.add("/bands", f"<!doctype html><body style=margin:0>{bands}")
    whole = PIL.Image.open(io.BytesIO(read(url, X_Respond_With="pageshot").content))
    assert whole.size == (1280, 2000)
    assert [whole.getpixel((600, y)) for y in range(2000)] == [
        colour for colour in colours for _ in range(500)
    ]
    data = read(url, X_Respond_With="screenshot", Accept="application/json").json()["data"]
    first = base64.b64decode(data["screenshotUrl"].removeprefix("data:image/png;base64,"))
    assert PIL.Image.open(io.BytesIO(first)).size == (1280, 896)
    assert "warning" not in data


def test_the_url_as_a_query_parameter(service, url):
    asked = {"url": url, "targetSelector": "#more", "respondWith": "text"}
    assert service.client.get("/", params=asked).text.startswith("See the [saws]")
    assert "Warning: colour is not" in service.client.get(f"/?url={url}&colour=red").text
    assert service.client.get("/?other=1").headers["Content-Type"].startswith("text/html")


@pytest.mark.parametrize(
    ("header", "value", "is_named"),
    [
        ("X-No-Cache", "please", False),
        ("X-With-Links-Summary", "1", False),
        ("X-Timeout", "30s", False),
        ("X-Timeout", "0", False),
        ("X-Token-Budget", "0", False),
        ("X-Proxy", "none", False),
        ("X-Respond-With", "Readability", False),
        ("X-Md-Heading-Style", "atx", False),
        ("X-Base", "final", False),
        ("X-Timeout", "soon", True),
        ("X-Proxy", "auto", True),
        ("X-Respond-With", "readerlm-v2", True),
        ("X-Engine", "readerlm-v2", True),
        ("X-Retain-Images", "all_p", True),
        ("X-Preload-Url", "/login", True),
    ],
)
def test_values_that_jina_takes(read, header, value, is_named):
    response = read(**{header: value})
    assert SENTENCES[0] in response.text
    assert response.headers.get("X-Browserfetch-Warning", "").startswith(header) == is_named
    assert ("Warning:" in response.text) == is_named


def test_words_that_choose_a_user_agent(read, site):
    read(X_User_Agent="browser")
    read(X_User_Agent="inherit", User_Agent="Mine/1")
    assert [each.headers["User-Agent"][:7] for each in site.seen] == ["Mozilla", "Mine/1"]


def test_do_not_track_stores_nothing(read, site):
    read(DNT="1")
    read()
    assert len(site.seen) == 2


@pytest.mark.parametrize(
    ("headers", "parts"),
    [
        ({"X_Md_Link_Style": "discarded"}, [r"See the \[saws\] and ![Saw]({0}/a.png)."]),
        ({"X_Md_Link_Style": "referenced"}, [r"See [the \[saws\]][1]", "\n[1]: {0}/saws_(hand)\n"]),
        ({"X_Retain_Links": "gpt-oss"}, [r"See 【1†the \[saws\]】", "- [1]({0}/saws_(hand))"]),
    ],
)
def test_link_styles(read, site, headers, parts):
    text = read(**headers).text
    assert "Warning" not in text and "[a](b) ![alt](block.png)" in text
    assert [part for part in parts if part.format(site.url) not in text] == []


@pytest.mark.parametrize("style", ["full", "collapsed", "shortcut"])
def test_references_lead_where_the_links_did(style):
    markdown = (
        "[Docs](http://a.test/1), [docs](http://a.test/2), [1](http://a.test/3), "
        "[Next](http://a.test/4)[Last](http://a.test/5) and [Docs](http://a.test/1)(old).\n\n"
        "[Term](http://a.test/6): [![Logo](http://a.test/a.png)](http://a.test/(7)) `[a](b)`\n"
    )
    params = Parameters(url="", md_link_style="referenced", md_link_reference_style=style)
    changed = with_links(read_text(markdown, "", markdown=True), params, "")[0]
    assert "](http://a.test/1)" not in changed
    assert ("[Docs]: " in changed) == (style != "full")
    assert MarkdownIt().render(changed) == MarkdownIt().render(markdown)


def test_front_matter(read, site):
    url = site.add("/odd", f'<title>a: "b"\n---</title>{PROSE}')
    _, head, body = read(url, X_Respond_With="frontmatter").text.split("---\n", 2)
    assert yaml.safe_load(head) == {"title": 'a: "b" ---', "url": url}
    assert body.startswith(f"\n{SENTENCES[0]}")


def test_several_formats_from_one_load(read, site):
    url, formats = site.add("/app", app()), "markdown+html, text+screenshot"
    data = read(url, X_Respond_With=formats, Accept="application/json").json()["data"]
    assert data["content"].startswith("# Workshop") and data["text"].startswith("Workshop")
    assert '<div id="app"><h1>Workshop</h1>' in data["html"]
    assert data["screenshotUrl"].startswith("data:image/png")
    assert len(site.requests("/app")) == 1


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_sites_error_page(read, locked, site, status):
    url = site.add("/gone", "<title>Sorry</title><h1>Try the index</h1>", status=status)
    assert code_of(read(url, X_Engine="curl")) == (502, "HTTP_STATUS")
    headers = {"X-Target-Selector": "#content", "X-Engine": "curl"}
    text = locked.client.get(f"/{url}", headers=headers).text
    assert f"\nWarning: Target URL returned error {status}: " in text and "# Try the index" in text
    site.add("/gone", PROSE)
    assert SENTENCES[0] in locked.client.get(f"/{url}", headers={"X-Engine": "curl"}).text


def test_an_asserted_status(read, locked, site):
    gone = f"{site.url}/gone"
    assert read(X_Assert_Status_Code="200").status_code == 200
    assert "Not here" in read(gone, X_Assert_Status_Code="404").text
    response = locked.client.get(f"/{gone}", headers={"X-Assert-Status-Code": "200"})
    assert (response.status_code, response.json()["name"]) == (422, "AssertionFailureError")


def test_errors_have_jinas_fields_and_its_statuses_when_exact(service, locked, url, refused_site):
    for target, headers, name, ours, its in (
        (url, {"X-Token-Budget": "1"}, "BudgetExceededError", 413, 409),
        (refused_site.url, {}, "SecurityCompromiseError", 403, 451),
        (url, {"X-Proxy": "de"}, "ParamValidationError", 400, 400),
    ):
        for running, status in ((service, ours), (locked, its)):
            response = running.client.get(f"/{target}", headers=headers)
            reply = response.json()
            assert response.status_code == reply["code"] == reply["status"] // 100 == status
            assert reply["readableMessage"] == f"{name}: {reply['error']['message']}"
    assert refused_site.connections == 0


def test_advice_names_only_this_apis_headers(read, site):
    missing = read(X_Target_Selector="#none")
    assert "Use X-Respond-With: html to see the markup, or X-Wait-For-Selector if" in missing.text
    assert "wait_for" not in missing.text
    wall = read(site.add("/in", "<h1>Sign in</h1><form><input type=password></form>")).text
    assert "Pass X-Set-Cookie of a signed-in session." in wall
