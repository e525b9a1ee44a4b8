"""Unfolds a loaded page and takes it as HTML, with its frames written in."""

import json
import math
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, NamedTuple

import anyio
from playwright.async_api import Error, Response

from browserfetch.browser.failures import DATA, name_some
from browserfetch.browser.readiness import settle
from browserfetch.browser.visit import Visit
from browserfetch.browser.world import Hung, Navigated, ScriptFailed, World
from browserfetch.document.characters import one_line
from browserfetch.errors import Timeout
from browserfetch.options import MAX_REPEAT, USUAL_REPEAT, spell_action
from browserfetch.readers.html.pagination import more_button, more_pages, shortfall
from browserfetch.results import WarningCode

MIN_UNFOLD_SECONDS = 15
"""Unfolding may take half of the timeout if that is more, and all of it to turn pages."""
VIEWER_SECONDS = 5
MAX_FRAMES_READ = 30
MAX_FRAME_DEPTH = 4

_FRAME = re.compile(r'<iframe data-bf-frame="(\d+)" src="([^"]*)" title="[^"]*"></iframe>')
_PDF_ADDRESS = re.compile(r"https?:[^?#]*\.pdf(?:[?#]|$)", re.IGNORECASE)
_REMARKS: dict[str, tuple[WarningCode, str]] = {
    "editor": ("TRUNCATED", "A code editor on the page gave only the lines that were in view."),
    "sideways": ("TRUNCATED", "A list on the page draws only the columns that are in view."),
    "rows": ("TRUNCATED", "A list on the page draws only the rows that are in view."),
    "history": ("FEED_CUT", "A pane keeps loading older entries, so its start was not read."),
    "panes": ("TRUNCATED", "The page has so many scrolling panes that some were not scrolled."),
    "cut": ("TRUNCATED", "The page has too many elements, so only its start was read."),
    "frames": ("TRUNCATED", f"Only {MAX_FRAMES_READ} frames, {MAX_FRAME_DEPTH} deep, were read."),
    "frame": ("NOT_SETTLED", "A frame of the page did not finish loading and may be missing."),
    "replaced": ("NOT_SETTLED", "A timer replaced the page's content, which was read as it was."),
    "motion": ("NOT_SETTLED", "Some words kept changing, as when they are typed or scrambled."),
    "canvas": ("LITTLE_TEXT", "The page is drawn on a canvas. A screenshot will show it."),
    "loading": ("NOT_SETTLED", "The page still says that it is loading. wait_for may help."),
}
MAX_PAYLOADS = 40

_DATA_TYPE = re.compile(r"json|ya?ml|openapi|text/plain|octet-stream|^$")
_NOT_DATA = re.compile(r"\.(md|txt|wasm|woff2?|png|jpe?g)$")
# Some servers write the description into the script that starts the viewer.
_SET_UP_SCRIPT = re.compile(r"/(swagger-(ui-)?init\w*|[\w.-]*(openapi|spec))\.js$", re.IGNORECASE)


class ShownPdf(NamedTuple):
    url: str
    is_all: bool
    """Whether the page has next to nothing else."""


class Snapshots:
    def __init__(self, visit: Visit, max_pages: int = 1) -> None:
        self._visit, self._max_pages = visit, max_pages
        self._frames_read = 0
        self._glancing = False

    async def unfold(self) -> None:
        self._visit.interceptor.may_navigate = False
        with self._visit.interruptible_wait():
            await self._unfold(self._visit.world)

    async def take(self, *, glance: bool = False) -> str:
        """A glance warns of nothing that unfolding may yet mend."""
        visit = self._visit
        visit.interceptor.may_navigate = False
        if visit.cut_short:
            await visit.world.stop_scripts()
        self._glancing, self._frames_read = glance, 0
        try:
            html, stage = await self._take(visit.world)
        except (Navigated, Hung):
            visit.cut_short = visit.cut_short or "it changed while it was being read"
            await visit.world.stop_scripts()
            html, stage = await self._take(visit.world)
        if stage == "blank" and visit.cut_short and not glance:
            raise Timeout(
                f"The page had shown nothing when it was given up, since {visit.cut_short}. "
                "A longer timeout may help."
            )
        self._warn_of_script(stage)
        return await self._with_frames(visit.world, html, 1)

    async def take_if_short(self, most: int) -> str:
        """For a screenshot: without frames, and only with the warnings that bear on an image."""
        visit = self._visit
        visit.interceptor.may_navigate = False
        if visit.cut_short:
            await visit.world.stop_scripts()
        with suppress(Navigated, ScriptFailed):
            if taken := await visit.world.call("snapshotIfShort", most):
                seen = ("loading", "replaced", "countdown")
                self._warn_of([each for each in taken["remarks"] if each.startswith(seen)])
                self._warn_of_script(taken["stage"])
                return str(taken["html"])
        return ""

    async def shown_pdf(self) -> ShownPdf | None:
        """The PDF that a script draws on the page, or that the page is only a frame around."""
        visit = self._visit
        with visit.interruptible_wait(), suppress(Error, Navigated, ScriptFailed):
            if not (viewer := await visit.world.call("findViewer")):
                return None
            if viewer["frame"] is not None:
                await self._await_frame(viewer["frame"])
            loaded = {each.url: each for each in visit.traffic.responses if _is_pdf(each)}
            if len(loaded) == 1:
                [(url, response)] = loaded.items()
                is_drawn = response.request.resource_type in DATA
                return ShownPdf(url, viewer["isAll"]) if is_drawn or viewer["isAll"] else None
            # The headless shell does not ask for an embedded file that it has no plug-in for.
            url = viewer["url"].partition("#")[0]
            if url and viewer["isAll"] and (_PDF_ADDRESS.match(url) or "pdf" in viewer["type"]):
                return ShownPdf(url, is_all=True)
        return None

    async def _await_frame(self, number: int) -> None:
        """A viewer in a frame asks for its file only once it has started."""
        visit = self._visit
        with anyio.move_on_after(VIEWER_SECONDS), suppress(Hung):
            if world := await visit.frames.enter(visit.world, number):
                await settle(world, visit.traffic)

    async def skip_viewer(self) -> None:
        await self._visit.world.call("skipViewer")

    async def outer_html(self) -> str:
        """With scripts and styles, but no frames or shadow roots. Empty if it cannot be had."""
        with suppress(Navigated, Hung, ScriptFailed):
            return str(await self._visit.world.call("outerHtml"))
        return ""

    def _warn_of_script(self, stage: str) -> None:
        if stage != "content" and (error := self._visit.script_error):
            self._visit.warn("REQUEST_FAILED", f"A script of the page failed: {error}")

    async def _take(self, world: World) -> tuple[str, str]:
        taken = await world.call("snapshot") or {"html": "", "stage": "blank", "remarks": []}
        if not self._glancing:
            self._warn_of(taken["remarks"])
            self._warn_of_panels(taken.get("unopened", []))
            for each in taken.get("shortfalls", []):
                self._warn_of_shortfall(**each)
        return taken["html"], taken["stage"]

    def _warn_of(self, remarks: list[str]) -> None:
        for remark in remarks:
            kind, _, detail = remark.partition(":")
            if kind == "feed":
                self._warn_of_feed()
            elif kind == "more":
                self._warn_of_button(detail)
            elif kind == "countdown":
                self._visit.warn("NOT_SETTLED", f"The page was read before it moved to {detail}.")
            else:
                self._visit.warn(*_REMARKS[remark])

    def _warn_of_panels(self, names: list[str]) -> None:
        if labels := [json.dumps(each, ensure_ascii=False) for each in names]:
            message = f"These tabs or folded panels could not be opened: {name_some(labels)}."
            self._visit.warn("TRUNCATED", f"{message} A click action may open one.")

    def _warn_of_shortfall(
        self, kind: str, held: int, declared: int | None, **details: Any
    ) -> None:
        """`declared` is None if the page only shows that there is more."""
        if kind == "pages":
            rows = (details["rows"], details["all_rows"]) if "rows" in details else None
            warning = more_pages(held, declared, rows, self._max_pages, turns=details["turns"])
        else:
            warning = shortfall(kind, held, declared)
        self._visit.warn(warning.code, warning.message)

    def _warn_of_feed(self) -> None:
        done = [each.repeat or 0 for each in self._visit.plan.options.actions]
        action = spell_action("scroll", repeat=min(2 * max([USUAL_REPEAT, *done]), MAX_REPEAT))
        message = "The page keeps loading more as it is scrolled, so its end was not read."
        self._visit.warn("FEED_CUT", f"{message} To go on, use the action {action}.")

    def _warn_of_button(self, name: str) -> None:
        if not self._visit.steps.cut:  # That has said how to go on.
            self._visit.warn("FEED_CUT", more_button(one_line(name)).message)

    async def _unfold(self, world: World) -> None:
        visit, traffic = self._visit, self._visit.traffic
        share = max(MIN_UNFOLD_SECONDS, visit.plan.options.timeout / 2)
        ends = math.inf if self._max_pages > 1 else anyio.current_time() + share
        with anyio.CancelScope(deadline=ends), suppress(Navigated, ScriptFailed):
            while True:
                changes = traffic.changes
                left = min(ends, visit.last_call) - anyio.current_time()
                step = await world.call("unfold", left, self._max_pages)
                if step is None:
                    return
                traffic.explain(step.get("losses"))
                at_rest = step["state"] == "ready" and traffic.changes == changes
                if not at_rest and not await settle(world, traffic, first=False):
                    self._warn_of_feed()
        self._visit.warn("FEED_CUT", "Not all of the page could be scrolled through and opened.")

    async def _with_frames(self, world: World, html: str, depth: int) -> str:
        numbers = list(dict.fromkeys(int(found[1]) for found in _FRAME.finditer(html)))
        room = MAX_FRAMES_READ - self._frames_read if depth <= MAX_FRAME_DEPTH else 0
        if len(numbers) > room:
            self._visit.warn(*_REMARKS["frames"])
        self._frames_read += len(numbers[:room])
        read: dict[int, str] = {}

        async def read_frame(number: int) -> None:
            # Half of the reserve is for frames, and the rest for writing the Markdown.
            with anyio.CancelScope(
                deadline=(self._visit.last_call + self._visit.plan.deadline) / 2
            ):
                with suppress(Error, Navigated, Hung, ScriptFailed):
                    read[number] = await self._read_frame(world, number, depth)
                    return
            self._visit.warn(*_REMARKS["frame"])

        async with anyio.create_task_group() as group:
            for number in numbers[:room]:
                group.start_soon(read_frame, number)

        def written(found: re.Match[str]) -> str:
            inner = read.get(int(found[1]))
            return (
                f'<div data-bf="frame" data-src="{found[2]}">{inner}</div>' if inner else found[0]
            )

        return _FRAME.sub(written, html) if numbers else html

    async def _read_frame(self, parent: World, number: int, depth: int) -> str:
        world = await self._visit.frames.enter(parent, number)
        if world is None:
            return ""
        with anyio.CancelScope(deadline=self._visit.last_call) as waiting:
            if not self._visit.cut_short:
                if not await settle(world, self._visit.traffic):
                    self._visit.warn(*_REMARKS["frame"])
                if not self._glancing:
                    await self._unfold(world)
        if waiting.cancelled_caught:
            self._visit.warn(*_REMARKS["frame"])
        html, _ = await self._take(world)
        return await self._with_frames(world, html, depth + 1)


def _is_pdf(response: Response) -> bool:
    media_type = response.headers.get("content-type", "").lower()
    return response.ok and ("/pdf" in media_type or bool(_PDF_ADDRESS.match(response.url)))


async def payloads(visit: Visit) -> AsyncIterator[tuple[str, bytes, bool]]:
    """The downloads that may describe an API, each with its URL and whether it is a script."""
    unanswered = visit.traffic.unanswered()
    found = [each for each in visit.traffic.responses if each.request not in unanswered]
    likely = sorted(filter(_may_describe, found), key=lambda each: "api" not in each.url.lower())
    for response in likely[:MAX_PAYLOADS]:
        body = b""
        with anyio.CancelScope(deadline=visit.last_call):
            try:
                sizes = await response.request.sizes()
                if sizes["responseBodySize"] <= visit.plan.max_bytes:
                    body = await response.body()
            except Error:
                continue
        if 0 < len(body) <= visit.plan.max_bytes:
            yield response.url, body, response.request.resource_type == "script"


def _may_describe(response: Response) -> bool:
    path = response.url.partition("?")[0]
    if response.request.resource_type == "script":
        return bool(_SET_UP_SCRIPT.search(path))
    is_data = response.request.resource_type in ("xhr", "fetch") and response.status == 200
    labelled = _DATA_TYPE.search(response.headers.get("content-type", "").lower())
    return is_data and bool(labelled) and not _NOT_DATA.search(path)
