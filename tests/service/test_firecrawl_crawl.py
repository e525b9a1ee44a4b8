"""Firecrawl's crawl, through its SDK and LangChain's loader."""

import warnings

import pytest
import routed_app
from service.running import TOKEN, code_of, eventually
from sites import PROSE
from starlette.testclient import TestClient

from browserfetch import Fetcher
from browserfetch.service.app import build_app
from browserfetch.service.config import Config
from browserfetch.service.firecrawl import crawls

with warnings.catch_warnings(action="ignore"):  # Both warn of their own models and packages.
    from firecrawl import Firecrawl
    from firecrawl.v2.types import PaginationConfig, ScrapeOptions
    from firecrawl.v2.utils.error_handler import FirecrawlError
    from langchain_community.document_loaders.firecrawl import FireCrawlLoader

pytestmark = pytest.mark.filterwarnings("ignore::pydantic.PydanticDeprecatedSince20")

PATHS = ["/docs/", "/docs/saws", "/docs/planes", "/docs/old/adze", "/blog/news"]


@pytest.fixture
def sdk(locked):
    return Firecrawl(api_key=TOKEN, api_url=locked.url)


@pytest.fixture
def start(site):
    links = " ".join(f"<a href={path}>{path}</a>" for path in PATHS)
    for path in PATHS:
        site.add(path, f"<title>{path}</title><nav>{links}</nav><main><h1>At {path}</h1>{PROSE}")
    return f"{site.url}/docs/"


def finished(client, url, **fields):
    job = client.post("/v2/crawl", json={"url": url} | fields).json()
    eventually(lambda: client.get(job["url"]).json()["status"] != "scraping")
    return job, client.get(job["url"]).json()


def titles(reply):
    return sorted(each["metadata"]["title"] for each in reply["data"])


def test_the_loader_crawls_a_client_rendered_site(locked, site):
    routed_app.serve(site, "any link", names=["home", "one", "two"])
    params = {"poll_interval": 0.05}
    documents = FireCrawlLoader(site.url, api_key=TOKEN, api_url=locked.url, params=params).load()
    assert sorted(each.page_content.split("\n")[0] for each in documents) == [
        "# home",
        "# one",
        "# two",
    ]
    assert [each.metadata.get("warning") for each in documents] == [None] * 3


def test_a_crawl_gives_what_a_scrape_gives_in_both_versions(sdk, locked, start):
    options = ScrapeOptions(formats=["markdown", "html", "links"])
    job = sdk.crawl(start, scrape_options=options, poll_interval=0.05)
    assert (job.status, job.completed, job.total, job.warning) == ("completed", 4, 4, None)
    for document in job.data:
        alone = sdk.scrape(document.metadata.source_url, formats=["markdown", "html", "links"])
        assert (document.markdown, document.html) == (alone.markdown, alone.html)
    assert sdk.cancel_crawl(job.id) is False

    old = sdk.v1.async_crawl_url(start, limit=2)
    eventually(lambda: sdk.v1.check_crawl_status(old.id).status == "completed")
    documents = sdk.v1.check_crawl_status(old.id).data
    assert len(documents) == 2 and "It stopped at 2 pages" in documents[0].metadata["warning"]


@pytest.mark.parametrize(
    ("fields", "paths"),
    [
        ({"includePaths": ["^/docs/(saws|old/.*)$"]}, ["/docs/saws", "/docs/old/adze"]),
        ({"excludePaths": ["old/*", "planes$"]}, ["/docs/saws"]),
        ({"excludePaths": [r"127\.0\.0\.1.*s$"], "regexOnFullURL": True}, ["/docs/old/adze"]),
        ({"crawlEntireDomain": True}, PATHS[1:]),
        ({"maxDepth": 2}, ["/docs/saws", "/docs/planes"]),
        ({"maxDiscoveryDepth": 0}, []),
    ],
)
def test_fields_choose_the_pages(locked, site, start, fields, paths):
    assert titles(finished(locked.client, start, **fields)[1]) == sorted(["/docs/", *paths])
    assert {path for path in PATHS if site.requests(path)} == {"/docs/", *paths}


def test_documents_come_in_pages(sdk, locked, start):
    job, whole = finished(locked.client, start)
    first = locked.client.get(job["url"], params={"limit": 3}).json()
    rest = sdk.get_crawl_status_page(first["next"])
    assert first["data"] == whole["data"][:3] and "next" not in whole
    assert ([each.markdown for each in rest.data], rest.next) == (
        [whole["data"][3]["markdown"]],
        None,
    )
    assert code_of(locked.client.get(job["url"], params={"skip": -1})) == (400, "INVALID_OPTION")


def test_a_cancelled_crawl_stops_and_keeps_what_it_has(sdk, site, held):
    start = site.add("/", f"<h1>Start</h1>{PROSE}<a href=/held>Held</a>")
    job, once = sdk.start_crawl(start), PaginationConfig(auto_paginate=False)
    eventually(lambda: site.requests("/held") and sdk.get_crawl_status(job.id, once).completed)
    assert sdk.get_crawl_status(job.id, once).status == "scraping"
    assert sdk.cancel_crawl(job.id) is True
    held.set()
    after = sdk.get_crawl_status(job.id)
    assert (after.status, len(after.data)) == ("cancelled", 1)


def test_failures_are_told(sdk, locked, site, refused_site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    start = site.add("/", f"{PROSE}<a href=/gone>Gone</a> <a href=/private>Private</a>")
    job, reply = finished(locked.client, start, allowSubdomains=True)
    assert "1 URLs failed" in reply["warning"] and "allowSubdomains is not" in reply["warning"]
    errors = sdk.get_crawl_errors(job["id"])
    assert [each.url for each in errors.errors] == [f"{site.url}/gone"]
    assert errors.robots_blocked == [f"{site.url}/private"]

    with pytest.raises(FirecrawlError, match="POLICY_DENIED"):
        sdk.crawl(refused_site.url, poll_interval=0.05)
    assert refused_site.connections == 0
    for fields in ({"includePaths": ["(?!a)"]}, {"webhook": site.url}, {"url": "http://"}):
        assert locked.client.post("/v2/crawl", json={"url": start} | fields).status_code == 400
    assert code_of(locked.client.get("/v1/crawl/7")) == (404, "NOT_FOUND")
    assert sdk.get_credit_usage().remaining_credits > 0


def test_the_limits_hold(monkeypatch, policy, site, start, held):
    with TestClient(build_app(Fetcher(policy), Config()), "http://localhost") as client:
        first, whole = finished(client, start)
        monkeypatch.setattr(crawls, "REPLY_BYTES", 1)
        assert client.get(first["url"]).json()["next"] == f"{first['url']}?skip=1"

        room = len(whole["data"][0]["markdown"]) * 2
        monkeypatch.setattr(crawls, "MAX_JOB_BYTES", room)
        monkeypatch.setattr(crawls, "MAX_BYTES", room)
        _, cut = finished(client, start)
        assert cut["completed"] == 1 and f"limit of {room:,} bytes" in cut["warning"]
        assert client.get(first["url"]).status_code == 404

        body = {"url": f"{site.url}/held"}
        statuses = [client.post("/v1/crawl", json=body).status_code for _ in range(5)]
        assert statuses == [200] * crawls.MAX_RUNNING + [503]


def test_a_client_in_a_container_is_told_how_to_be_let_in(service):
    reply = service.client.post("/v1/crawl", headers={"Host": "host.docker.internal:8000"})
    assert "--host 0.0.0.0 --server-name host.docker.internal" in reply.json()["error"]


def test_a_site_that_the_start_leads_to_gets_no_headers(locked, site, other_site):
    site.add("/", status=302, headers={"Location": other_site.add("/", PROSE)})
    options = {"formats": ["rawHtml"], "headers": {"Authorization": "Bearer s3cret"}}
    assert finished(locked.client, site.url, scrapeOptions=options)[1]["completed"] == 1
    assert site.requests("/")[0].headers["Authorization"] == "Bearer s3cret"
    assert [each.headers["Authorization"] for each in other_site.requests("/")] == [None, None]
