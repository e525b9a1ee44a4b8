"""The options of a crawl, declared once. The command's flags derive from these."""

import copy
from functools import partial
from typing import Any, Literal

from pydantic import Field, field_validator

from browserfetch.options import Action, FetchOptions, Options, Pairs, validate


def as_in(model: type[Options], name: str, description: str | None = None) -> Any:
    """A field as another model declares it."""
    field = copy.copy(model.model_fields[name])
    field.description = description or field.description
    return field


_as_in_fetch = partial(as_in, FetchOptions)


class CrawlOptions(Options):
    include: tuple[str, ...] = Field(
        default=(), description="Only paths that match; one that starts with / may be anywhere."
    )
    exclude: tuple[str, ...] = Field(default=(), description="Leave out paths that match.")
    max_pages: int = Field(default=10_000, ge=1, description="Stop after this many pages.")
    depth: int | None = Field(
        default=None, ge=0, description="Only pages within this many links of the start."
    )
    sitemaps: bool = Field(default=True, description="Also find pages in sitemaps and llms.txt.")
    per_host: int = Field(default=4, ge=1, description="Most pages at once, up to concurrency.")
    delay: float = Field(default=0, ge=0, le=60, description="Least seconds between two pages.")
    ignore_robots_txt: bool = Field(default=False, description="Fetch what robots.txt disallows.")
    load_each: bool = Field(
        default=False, description="Load every page of an app anew, instead of moving within it."
    )
    chunks: bool = Field(
        default=False, description="Also write the pages as chunks, in JSON lines."
    )
    full_text: bool = Field(default=True, description="Write llms-full.txt into the folder.")
    login_url: str | None = Field(
        default=None, repr=False, description="Page to log in at; by default the start page."
    )
    login_actions: list[Action] = _as_in_fetch("actions", "Steps that log in, once, at login_url.")

    render: Literal["auto", "always", "never"] = _as_in_fetch("render")
    main_content: bool = _as_in_fetch("main_content")
    selector: str | None = _as_in_fetch("selector")
    exclude_selector: str | None = _as_in_fetch("exclude")
    wait_for: str | None = _as_in_fetch("wait_for")
    wait_for_text: str | None = _as_in_fetch("wait_for_text")
    actions: list[Action] = _as_in_fetch("actions")
    timeout: float = _as_in_fetch("timeout", "Seconds for each page.")
    headers: Pairs = _as_in_fetch("headers")
    cookies: Pairs = _as_in_fetch("cookies")

    @field_validator("include", "exclude", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return () if value is None else (value,) if isinstance(value, str) else value

    @field_validator("include", "exclude")
    @classmethod
    def _globs(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        patterns = tuple(each.strip() for each in patterns if each.strip())
        if any(each.startswith("^") or each.endswith("$") for each in patterns):
            raise ValueError("give a pattern such as /blog or *.pdf, not a regular expression")
        return patterns

    @field_validator("login_url")
    @classmethod
    def _blank_is_unset(cls, url: str | None) -> str | None:
        return (url and url.strip()) or None

    @field_validator("login_actions", mode="before")
    @classmethod
    def _none_is_default(cls, value: Any) -> Any:
        return [] if value is None else value

    @property
    def logs_in(self) -> bool:
        return bool(self.login_url or self.login_actions)

    def accepts(self, url: str) -> bool:
        """A further test of each URL, for front ends whose patterns are not globs."""
        return True

    def for_login(self) -> FetchOptions:
        """The login page gets none of the options for the site's pages, such as `selector`."""
        shared = self.model_dump(include={"timeout", "headers", "cookies"})
        return validate(FetchOptions, shared | {"actions": self.login_actions, "fresh": True})

    def for_pages(self) -> FetchOptions:
        shared = {name: value for name, value in self if name in FetchOptions.model_fields}
        del shared["max_pages"]  # A crawl's counts its pages, and a fetch's those of one pager.
        return validate(FetchOptions, shared | {"exclude": self.exclude_selector, "fresh": True})
