"""What the files of a crawl's folder say. No I/O."""

import posixpath
from collections.abc import Mapping, Sequence
from urllib.parse import quote, unquote

import yaml

from browserfetch.crawling.links import as_destination, rewrite_links
from browserfetch.crawling.manifest import Saved
from browserfetch.crawling.scope import place_of
from browserfetch.reading.characters import one_line
from browserfetch.reading.links import Resolver
from browserfetch.reading.markdown.outline import front_matter
from browserfetch.reading.markdown.syntax import Markdown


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


def with_local_links(content: str, base: str, file: str, files: Mapping[str, str]) -> str:
    """`files` has the file of each page's key. A link to anything else becomes absolute."""
    resolve = Resolver(base)

    def relink(target: str, is_image: bool) -> str:
        place = place_of(target, base)
        if place is None:
            return target
        if is_image or place.key not in files:
            return resolve(target)
        anchor = f"#{place.anchor}" if place.anchor else ""
        if files[place.key] == file and anchor:
            return anchor
        return (
            quote(posixpath.relpath(f"/{files[place.key]}", posixpath.dirname(f"/{file}"))) + anchor
        )

    return rewrite_links(content, relink)


def with_web_links(text: str, saved: Saved, urls: Mapping[str, str]) -> str:
    """The content of a page's file, with the links to other files leading to the site again."""

    def relink(target: str, _: bool) -> str:
        path, mark, anchor = target.partition("#")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(saved.file), unquote(path)))
        url = urls.get(name if path else saved.file)
        return target if url is None else url if "#" in url else url + mark + anchor

    content = text.removeprefix(front_matter(text))
    return (rewrite_links(content, relink) if saved.markdown else content).strip("\n")


def heading(pages: Sequence[Saved], start_url: str) -> str:
    first = pages[0] if pages else None
    title = _text(first.title if first else "") or _text(start_url)
    summary = _text(first.description or "") if first else ""
    return f"# {title}\n\n" + (f"> {Markdown().paragraph(summary)}\n\n" if summary else "")


def index(pages: Sequence[Saved], start_url: str) -> str:
    """llms.txt."""
    lines = [
        f"- [{_text(page.title) or _text(page.file)}]({quote(page.file)})"
        + (f": {_text(page.description)}" if page.description else "")
        for page in pages
    ]
    return heading(pages, start_url) + "## Pages\n\n" + "\n".join(lines) + "\n"


def section(saved: Saved, content: str) -> str:
    """One page of llms-full.txt."""
    return f"---\n\nSource: <{as_destination(saved.url)}>\n\n{content}\n\n"


def _text(text: str) -> str:
    return Markdown().text(one_line(text), in_link=True)
