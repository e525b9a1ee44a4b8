"""What the files of a crawl's folder say. No I/O."""

import json
import posixpath
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from urllib.parse import quote, unquote

import yaml

from browserfetch.crawling.manifest import Saved
from browserfetch.crawling.scope import page_url
from browserfetch.document.characters import one_line
from browserfetch.document.links import as_destination, with_targets
from browserfetch.document.model import Document
from browserfetch.document.syntax import escape, escape_line_starts
from browserfetch.readers.links import Resolver
from browserfetch.readers.markdown import front_matter, layout_of, outline_of
from browserfetch.results import Page, document_of


def page_file(saved: Saved, content: str) -> str:
    """It has no date, so that a page that has not changed gives the same bytes."""
    fields = {
        "url": saved.url,
        "title": one_line(saved.title),
        "description": one_line(saved.description or "") or None,
        "warnings": saved.warnings or None,
    }
    told = {name: value for name, value in fields.items() if value is not None}
    head = yaml.safe_dump(told, allow_unicode=True, sort_keys=False, width=float("inf"))
    return f"---\n{head}---\n\n{content.rstrip()}\n"


def slugs_of(page: Page) -> dict[str, str]:
    """For each id of a page, the anchor of its heading in a file. A viewer knows no others."""
    headings = outline_of(document_of(page).laid_out())
    starts = [each.start for each in headings]
    places = page.anchors | {each.anchor: each.start for each in reversed(page.outline)}
    under = {name: bisect_right(starts, at) - 1 for name, at in places.items()}
    own = {each.anchor: each.anchor for each in headings}
    return own | {name: headings[index].anchor for name, index in under.items() if index >= 0}


def with_local_links(
    content: str,
    base: str,
    file: str,
    files: Mapping[str, str],
    slugs: Mapping[str, Mapping[str, str]] = {},
) -> str:
    """`files` has the file of each page's key. A link to anything else becomes absolute.

    `slugs` has `slugs_of` for files. A link to an id that its file lacks leads to the file's top.
    """
    resolve = Resolver(base)

    def relink(target: str, is_image: bool) -> str:
        place = page_url(target, base)
        if place is None:
            return target
        if is_image or place.key not in files:
            return resolve(target)
        anchor = place.anchor
        if (known := slugs.get(files[place.key])) is not None:
            anchor = known.get(anchor) or known.get(unquote(anchor), "")
        anchor = anchor and f"#{anchor}"
        if files[place.key] == file and anchor:
            return anchor
        return (
            quote(posixpath.relpath(f"/{files[place.key]}", posixpath.dirname(f"/{file}"))) + anchor
        )

    return relinked(content, relink)


def with_web_links(text: str, saved: Saved, urls: Mapping[str, str]) -> str:
    """The content of a page's file, with the links to other files leading to the site again."""

    def relink(target: str, _: bool) -> str:
        path, mark, anchor = target.partition("#")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(saved.file), unquote(path)))
        url = urls.get(name if path else saved.file)
        return target if url is None else url if "#" in url else url + mark + anchor

    content = text.removeprefix(front_matter(text))
    return (relinked(content, relink) if saved.markdown else content).strip("\n")


def page_from(text: str, saved: Saved, urls: Mapping[str, str]) -> Page:
    """What can be known of a page from its file alone."""
    content = with_web_links(text, saved, urls)
    headings = outline_of(layout_of(content)) if saved.markdown else []
    return Page(
        url=saved.url,
        requested_url=saved.url,
        status=200,
        content_type="text/markdown" if saved.markdown else "text/plain",
        title=saved.title,
        content=content,
        outline=[each.model_copy(update={"on_page": False}) for each in headings],
    )


def heading(pages: Sequence[Saved], start_url: str) -> str:
    first = pages[0] if pages else None
    title = _text(first.title if first else "") or _text(start_url)
    summary = _text(first.description or "") if first else ""
    return f"# {title}\n\n" + (f"> {escape_line_starts(summary)}\n\n" if summary else "")


def index(pages: Sequence[Saved], start_url: str) -> str:
    """llms.txt."""
    lines = [
        f"- [{_text(title)}]({quote(page.file)})"
        + (f": {_text(page.description)}" if page.description else "")
        for page, title in zip(pages, _distinct_titles(pages), strict=True)
    ]
    return heading(pages, start_url) + "## Pages\n\n" + "\n".join(lines) + "\n"


def _distinct_titles(pages: Sequence[Saved]) -> list[str]:
    """An app may give every page one title. Then its heading names a page, or else its file too."""
    counts = Counter(page.title for page in pages)
    titles = [(counts[p.title] == 1 and p.title) or p.heading or p.title or p.file for p in pages]
    counts = Counter(titles)
    return [t if counts[t] == 1 else f"{t} ({p.file})" for p, t in zip(pages, titles, strict=True)]


def chunk_lines(page: Page) -> Iterator[str]:
    # In ASCII, since readers of JSON lines may also split at U+2028.
    return (json.dumps(chunk.model_dump()) + "\n" for chunk in page.chunks())


def section(saved: Saved, page: Page) -> str:
    """One page of llms-full.txt."""
    content = page.content.strip("\n")
    if saved.markdown:
        content = with_local_links(content, page.url, saved.file, files={})
    return f"---\n\nSource: <{as_destination(saved.url)}>\n\n{content}\n\n"


def relinked(markdown: str, relink: Callable[[str, bool], str]) -> str:
    return with_targets(Document(markdown, layout=layout_of(markdown)), relink).content


def _text(text: str) -> str:
    return escape(one_line(text), in_link=True)
