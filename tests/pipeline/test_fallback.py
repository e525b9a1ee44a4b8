"""When the browser asks for itself, and what becomes of a bot check."""

import ssl

import pytest
import trustme
from checks import codes, fails, has_prose
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from sites import PROSE, Site

from browserfetch import BotCheck, Fetcher, HttpStatus, PolicyDenied, Settings, TlsFailed
from browserfetch.browser import interstitials
from browserfetch.network.download import BodyCut, ConnectionDropped, Download
from browserfetch.network.tls import HandshakeFailed
from browserfetch.pipeline import fallback
from browserfetch.policy.urls import parse
from browserfetch.runtime.session import Origin

WORDY = (
    "This site has put a small sum in front of its pages, which your computer is working out. " * 3
)


def answer(status, **headers):
    fields = [(name.replace("_", "-"), value) for name, value in headers.items()]
    return Download(parse("https://a.test/"), status, "", fields, b"")


def only_for_the_browser(fetcher, refuse, body=PROSE, label="text/html"):
    """The two routes send the same headers, so the site is told when a tab is at work."""
    return lambda it: it.reply(body, label) if fetcher.stats().active else refuse(it)


@pytest.mark.parametrize(
    ("outcome", "known", "is_asked"),
    [
        *((answer(status), {}, True) for status in (400, 403, 406, 421, 500, 503, 520, 999)),
        *((answer(status), {}, False) for status in (200, 304, 401, 404, 410, 429, 502)),
        (answer(503, retry_after="5"), {}, False),
        (answer(429, x_vercel_mitigated="challenge"), {}, True),
        (answer(202, x_amzn_waf_action="challenge"), {"serves_plain": True}, True),
        (answer(403), {"serves_plain": True}, True),
        (answer(500), {"serves_plain": True}, False),
        (answer(403), {"asked_in_vain": {"status 403"}}, False),
        (None, {}, True),
        (None, {"serves_plain": True}, False),
        (ConnectionDropped(""), {}, True),
        (HandshakeFailed(""), {}, True),
        *((error(""), {}, False) for error in (TlsFailed, PolicyDenied, BodyCut)),
    ],
)
def test_the_rule(outcome, known, is_asked):
    assert bool(fallback.reason_to_ask(outcome, Origin(**known))) == is_asked


async def test_a_crawl_pays_once_for_a_firewall_and_still_has_its_rules_and_sitemap(fetcher, site):
    refused = []

    def refuse(it):
        refused.append(it.path)
        it.reply("<h1>Sorry</h1>", status=400)

    listed = f"<urlset><url><loc>{site.url}/unlinked</loc></url></urlset>"
    site.add("/sitemap.xml", only_for_the_browser(fetcher, refuse, listed, "application/xml"))
    rules = "User-agent: *\nDisallow: /secret"
    site.add("/robots.txt", only_for_the_browser(fetcher, refuse, rules, "text/plain"))
    for path in ("/", "/a", "/unlinked", "/secret"):
        body = f"<h1>Page {path}</h1>{PROSE}<a href=/a>A</a> <a href=/secret>B</a>"
        site.add(path, only_for_the_browser(fetcher, refuse, body))
    async with fetcher.crawl(site.url) as pages:
        found = {each.url.removeprefix(site.url) async for each in pages}
    assert found == {"/", "/a", "/unlinked"} and set(refused) <= {"/robots.txt", "/"}


async def test_a_site_that_is_down_is_asked_twice_only_once(fetcher, site):
    async with fetcher.session() as session:
        for number in range(3):
            with fails("HTTP_STATUS", "500"):
                await session.fetch(site.add(f"/{number}", "Down", status=500), wait_for="main")
    assert [each.path for each in site.seen] == ["/0", "/0", "/1", "/2"]


async def test_render_always_lets_the_browser_have_the_last_word(fetcher, site):
    url = site.add("/", only_for_the_browser(fetcher, lambda it: it.reply(status=404)))
    with fails("HTTP_STATUS", "404"):
        await fetcher.fetch(url)
    assert has_prose(await fetcher.fetch(url, render="always"))


async def test_the_browser_races_a_silent_server(monkeypatch, fetcher, site):
    monkeypatch.setattr(fallback, "SILENCE_SECONDS", 0.2)
    url = site.add("/", only_for_the_browser(fetcher, lambda _: site.closing.wait(60)))
    async with fetcher.session() as session:
        for number in range(2):
            assert has_prose(await session.fetch(f"{url}?{number}"))
    assert [each.path for each in site.seen] == ["/?0", "/?0", "/?1"]


async def test_a_slow_server_wins_the_race_and_no_action_runs_twice(monkeypatch, fetcher, site):
    monkeypatch.setattr(fallback, "SILENCE_SECONDS", 0.2)
    page = f"{PROSE}<button onclick=\"fetch('/pay')\">Pay</button>"

    def slow(it):
        is_plain = len(site.requests("/")) == 1
        site.wait_for("/", 2) if is_plain else site.wait_for("/pay")
        it.reply(page)

    click = {"type": "click", "selector": "button"}
    assert has_prose(await fetcher.fetch(site.add("/", slow), actions=[click]))
    assert len(site.requests("/pay")) == 1


async def test_the_browsers_own_request_is_judged(fetcher, site, refused_site):
    def leads_away(it):
        if fetcher.stats().active:
            return it.reply(status=302, headers={"Location": refused_site.url})
        return it.reply(status=500)

    with fails("POLICY_DENIED"):
        await fetcher.fetch(site.add("/", leads_away))
    assert refused_site.connections == 0


async def test_the_browser_takes_no_headers_where_another_site_sent_us(fetcher, site, other_site):
    site.add("/delete", lambda it: it.reply(status=200 if it.headers["X-Key"] else 403))
    lure = other_site.add("/", f"<meta http-equiv=refresh content='0; url={site.url}/delete'>")
    with fails("HTTP_STATUS", "403"):
        await fetcher.fetch(f"{site.url}/redirect?to={lure}", headers={"X-Key": "secret"})
    assert [each.headers["X-Key"] for each in site.requests("/delete")] == [None, None]


def serving(issuer, name="127.0.0.1", ciphers="DEFAULT", issuer_at=None):
    """With `issuer_at`, the site sends only its own certificate, which names that address."""
    leaf = issuer.issue_cert(name, key_type=trustme.KeyType.RSA)
    pem = leaf.private_key_and_cert_chain_pem.bytes()
    if issuer_at:
        old = x509.load_pem_x509_certificate(leaf.cert_chain_pems[0].bytes())
        where = x509.AccessDescription(
            x509.AuthorityInformationAccessOID.CA_ISSUERS, x509.UniformResourceIdentifier(issuer_at)
        )
        draft = x509.CertificateBuilder(
            old.issuer, old.subject, old.public_key(), old.serial_number,
            old.not_valid_before_utc.replace(tzinfo=None),
            old.not_valid_after_utc.replace(tzinfo=None), list(old.extensions),
        ).add_extension(x509.AuthorityInformationAccess([where]), critical=False)  # fmt: skip
        key = serialization.load_pem_private_key(issuer.private_key_pem.bytes(), None)
        signed = draft.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
        pem = leaf.private_key_pem.bytes() + signed
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with trustme.Blob(pem).tempfile() as file:
        context.load_cert_chain(file)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(ciphers)
    return Site(tls=context)


async def test_tls_that_only_chromium_manages_is_left_to_it_behind_the_guard(
    policy, tmp_path, site, refused_site
):
    root = trustme.CA()
    root.cert_pem.write_to_path(tmp_path / "ca.pem")
    near, far = root.create_child_ca(), root.create_child_ca()
    places = [
        host.add("/ca.cer", ssl.PEM_cert_to_DER_cert(each.cert_pem.bytes().decode()), None)
        for host, each in ((site, near), (refused_site, far))
    ]
    with (
        serving(root, "other.test") as misnamed,
        serving(root, ciphers="AES128-GCM-SHA256") as old,
        serving(near, issuer_at=places[0]) as short,
        serving(far, issuer_at=places[1]) as luring,
    ):
        async with Fetcher(policy, Settings(ca_bundle=tmp_path / "ca.pem")) as fetcher:
            with fails("TLS_FAILED", "certificate"):
                await fetcher.fetch(misnamed.url)
            assert fetcher.stats().launches == 0
            with fails("TLS_FAILED", "certificate"):
                await fetcher.fetch(luring.add("/", PROSE))
            for served in (old, short):
                assert has_prose(await fetcher.fetch(served.add("/", PROSE)))
    assert refused_site.connections == 0


@pytest.mark.parametrize(
    ("title", "status", "headers"),
    [("One moment", 200, {}), ("Just a moment...", 403, {"cf-mitigated": "challenge"})],
)
async def test_a_proof_of_work_is_waited_through_and_its_cookie_lasts(
    fetcher, site, title, status, headers
):
    work = "onmessage = () => { for (const end = Date.now() + 2500; Date.now() < end;); postMessage(0) }"
    site.add("/work.js", work, "text/javascript")
    wall = (
        f"<title>{title}</title><p>Loading...<p>{WORDY}<script>const w = new Worker('/work.js');"
        "w.onmessage = () => { document.cookie = 'ok=1'; location.reload() }; w.postMessage(0)</script>"
    )
    url = site.add(
        "/",
        lambda it: it.reply(PROSE) if it.headers["Cookie"] else it.reply(wall, status=status, headers=headers),
    )  # fmt: skip
    async with fetcher.session() as session:
        for number in range(2):
            page = await session.fetch(f"{url}?{number}")
            assert has_prose(page) and (page.status, codes(page)) == (200, [])
    assert len(site.requests("/work.js")) == 1


@pytest.mark.parametrize(
    ("status", "headers", "body"),
    [
        (202, {"x-amzn-waf-action": "challenge"}, ""),
        (405, {"x-amzn-waf-action": "captcha"}, "<p>Pick the hats.<script>0</script>"),
        (429, {"x-vercel-mitigated": "challenge"}, "<p>Checkpoint<script>0</script>"),
        (403, {}, "<title>Just a moment...</title><p>Please wait.<script>0</script>"),
        (200, {}, "<div class=g-recaptcha data-sitekey=k></div>"),
    ],
)
async def test_a_check_that_does_not_let_us_in_is_named(
    monkeypatch, fetcher, site, status, headers, body
):
    monkeypatch.setattr(interstitials, "QUIET_SECONDS", 0.1)
    url = site.add("/", body, status=status, headers=headers)
    for render in ("auto", "never"):
        with pytest.raises(BotCheck, match="your own browser") as caught:
            await fetcher.fetch(url, render=render)
        assert isinstance(caught.value, HttpStatus) and caught.value.status == status
    assert len(site.requests("/")) <= 3
