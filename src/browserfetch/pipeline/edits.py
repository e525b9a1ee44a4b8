"""A page on loopback is taken to be under edit, so a second reading must show the change.

Its result is not reused, except to go on with a `version`. A session also holds copies of its
scripts, style sheets and pictures: in stored responses, in its tabs' caches and in running apps.
Those are checked while the page downloads, and all of them are dropped if any has changed.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from browserfetch.errors import FetchError
from browserfetch.network.cache import Asset
from browserfetch.pipeline.job import Job
from browserfetch.settings import Settings

MAX_CHECKED = 40
"""With more files than this, as from a bundler that serves each module, loading anew is quicker."""


def expects_edits(settings: Settings) -> bool:
    return "cache_ttl" not in settings.model_fields_set


@asynccontextmanager
async def checking_for_edits(job: Job) -> AsyncIterator[None]:
    """Goes around the download of the job's page."""
    responses = job.session.responses
    if job.bulk or responses is None or not expects_edits(job.settings):
        yield
        return
    assets = responses.local_assets(job.url.origin)
    is_checked = len(assets) <= MAX_CHECKED
    checks = [asyncio.create_task(_is_same(job, each)) for each in assets if is_checked]
    try:
        yield
        if not (is_checked and all(await asyncio.gather(*checks))):
            responses.clear()
            job.session.resources.clear()
            job.session.edits += 1
    finally:
        for check in checks:
            check.cancel()


async def _is_same(job: Job, asset: Asset) -> bool:
    try:
        now = await job.client.get(asset.url, "script", store=False, headers=asset.conditions)
    except FetchError:
        return False
    return now.status == 304 or (now.ok and hash(now.body) == asset.body_hash)
