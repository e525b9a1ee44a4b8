import asyncio
import itertools

import pytest
from sites import PROSE, app

from browserfetch import Fetcher, Page, Screenshot, Settings
from browserfetch.batching.many import Outcome, shown
from browserfetch.errors import InvalidOption


async def test_one_outcome_for_each_url(fetcher, site, refused_site):
    good = site.add("/", f"<h1>Workshop</h1>{PROSE}")
    urls = [good, site.url + "/gone", "not a url", refused_site.url, good.replace("//", "//a:pw@")]
    async with fetcher.fetch_many(urls, max_length=20) as outcomes:
        found = [each async for each in outcomes]
    assert sorted((each.url, each.error and each.error.code) for each in found) == sorted(
        zip(
            [*urls[:4], good],
            [None, "HTTP_STATUS", "INVALID_URL", "POLICY_DENIED", None],
            strict=True,
        )
    )
    pages = [each.result for each in found if each.result]
    assert all(isinstance(page, Page) and 0 < len(page.content) <= 20 for page in pages)
    assert [Outcome.model_validate_json(each.model_dump_json()) for each in found] == found
    assert refused_site.connections == 0


@pytest.mark.parametrize("url", ["mailto:a@b.example", "https://a.example/@me?to=a@b"])
def test_only_a_password_is_taken_out_of_a_url(url):
    assert shown(url) == url


async def test_screenshots(fetcher, site):
    async with fetcher.fetch_many(
        [site.add("/", app())], screenshot=True, viewport="400x300"
    ) as it:
        [outcome] = [each async for each in it]
    assert isinstance(outcome.result, Screenshot) and outcome.result.images[0].width == 400
    assert Outcome.model_validate_json(outcome.model_dump_json()) == outcome


async def test_an_endless_source_is_read_only_as_far_as_needed(fetcher, site):
    numbers = itertools.count()
    async with fetcher.fetch_many(f"{site.url}/echo?text={n}" for n in numbers) as outcomes:
        for _ in range(3):
            await anext(outcomes)
        await asyncio.to_thread(site.wait_for, "/echo", 3 + fetcher.settings.concurrency)
        await asyncio.sleep(0.2)
    assert next(numbers) == 3 + fetcher.settings.concurrency


async def test_outcomes_come_while_the_source_waits_and_its_error_comes_bare(fetcher, site):
    answered = asyncio.Event()

    async def source():
        yield site.url + "/echo?text=one"
        await answered.wait()
        yield site.url + "/echo?text=two"
        raise KeyError

    texts = []
    with pytest.raises(KeyError):
        async with fetcher.fetch_many(source()) as outcomes:
            async for each in outcomes:
                texts.append(each.result.content)
                answered.set()
    assert texts == ["one", "two"]


async def test_leaving_early_cancels_the_rest(policy, site):
    urls = [site.url + "/echo?text=a", *(f"{site.url}/echo?delay=100&n={n}" for n in range(9))]
    async with Fetcher(policy) as fetcher:
        async with fetcher.fetch_many(urls, timeout=200) as outcomes:
            await anext(outcomes)
            await asyncio.to_thread(site.wait_for, "/echo", 5)
        assert [each async for each in outcomes] == []
        for tries in itertools.count():
            if not fetcher.stats().in_flight:
                break
            assert tries < 1000
            await asyncio.sleep(0.02)


@pytest.mark.parametrize(("urls", "options"), [("a.example", {}), ([], {"full_page": True})])
async def test_wrong_arguments_are_refused_at_once(fetcher, urls, options):
    with pytest.raises(InvalidOption):
        async with fetcher.fetch_many(urls, **options):
            pass


async def test_a_paused_url_goes_on_while_the_source_waits_for_its_outcome(policy, site):
    statuses, answered = iter([429, 200]), asyncio.Event()
    site.add("/", lambda it: it.reply(PROSE, status=next(statuses), headers={"Retry-After": 0.1}))

    async def source():
        yield site.url
        await answered.wait()

    async with Fetcher(policy, Settings(concurrency=1)) as own, own.fetch_many(source()) as found:
        assert (await asyncio.wait_for(anext(found), 20)).result
