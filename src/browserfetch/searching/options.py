"""The options of `search`, `index` and `map`, declared once. Flags and tool schemas follow."""

from typing import Any

from pydantic import Field, field_validator

from browserfetch.crawling.options import CrawlOptions, as_in
from browserfetch.errors import InvalidOption
from browserfetch.options import Options, Pairs, joined_words, validate

MAX_QUERY = 1_000


def checked_query(query: object) -> str:
    from browserfetch.document.excerpt.query import operators  # The stemmer is slow to import.

    if not isinstance(query, str) or not (any(map(str.isalnum, query)) or operators(query)):
        raise InvalidOption("query needs a word to look for, such as: How are retries set?")
    if len(query) > MAX_QUERY:
        raise InvalidOption(f"query is longer than {MAX_QUERY:,} characters. Ask one thing.")
    return query.strip()


class SiteOptions(Options):
    """These three decide what a site shows, so each choice of them has an index of its own."""

    ignore_robots_txt: bool = as_in(CrawlOptions, "ignore_robots_txt")
    headers: Pairs = as_in(CrawlOptions, "headers")
    cookies: Pairs = as_in(CrawlOptions, "cookies")

    @field_validator("headers", "cookies", mode="before")
    @classmethod
    def _none_is_default(cls, value: Any) -> Any:
        return {} if value is None else value

    def for_crawl(self, **changes: Any) -> CrawlOptions:
        shared = {name: value for name, value in self if name in CrawlOptions.model_fields}
        return validate(CrawlOptions, shared | changes)


class SearchOptions(SiteOptions):
    max_length: int = Field(default=4_000, ge=200, description="Most characters to return.")
    timeout: float = Field(default=30, gt=0, le=3600, description="Seconds for the whole call.")
    keywords: str | None = Field(
        default=None, max_length=MAX_QUERY, description="Words that the answer might use."
    )
    fresh: bool = Field(
        default=False,
        description="Ask the site again about what is quoted, however lately it was read.",
    )

    @field_validator("keywords", mode="before")
    @classmethod
    def _one_string(cls, value: Any) -> Any:
        return joined_words(value)


class MapOptions(SiteOptions):
    max_links: int | None = Field(default=None, ge=1, description="Most pages to list.")
    timeout: float = as_in(SearchOptions, "timeout")


class IndexOptions(SiteOptions):
    exclude: tuple[str, ...] = as_in(CrawlOptions, "exclude")
    max_pages: int = as_in(CrawlOptions, "max_pages")
    per_host: int = as_in(CrawlOptions, "per_host")
    delay: float = as_in(CrawlOptions, "delay")
    load_each: bool = as_in(CrawlOptions, "load_each")
    timeout: float = as_in(CrawlOptions, "timeout")

    @field_validator("exclude", mode="before")
    @classmethod
    def _as_a_crawl_reads_it(cls, value: Any) -> Any:
        return CrawlOptions(exclude=value).exclude
