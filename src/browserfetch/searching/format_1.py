"""Reads indexes of format 1, which held all the start URLs of an origin in one file.

That format did not record which walk had read a page. So a start URL takes the pages that can only
be its own, and its walk reads the others again if it is led to them.
"""

import hashlib
import sqlite3
from contextlib import closing
from itertools import starmap
from pathlib import Path

from browserfetch.crawling.memory import Record
from browserfetch.document.excerpt.terms import language_of
from browserfetch.network.credentials import Credentials
from browserfetch.options import VisitOptions
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url
from browserfetch.results import Page
from browserfetch.searching import rows
from browserfetch.searching.rows import MIGRATED, PAGE_SHIFT, WEEK, LinkText, Row, SiteFacts, Visit
from browserfetch.searching.store import APPLICATION, Store

_PASSAGES = (
    "SELECT p.*, t.* FROM passages AS p JOIN passage_terms AS t ON t.rowid = p.id "
    f"WHERE p.id >= ?1 << {PAGE_SHIFT} AND p.id < ?1 + 1 << {PAGE_SHIFT} ORDER BY p.id"
)
_LINK_TEXTS = "SELECT key, url, title, terms FROM targets JOIN leads ON target = targets.id"


def login_of(pipeline: Pipeline, start: Url, options: VisitOptions) -> str:
    """The login as format 1 spelled it in a file's name."""
    logins = pipeline.logins
    given = Credentials(start, options.headers, options.cookies, pipeline.settings, logins)
    parts = (given.digest, given.headers_for(start), logins.digest(start, logins_only=True))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def sites_in(path: Path) -> list[tuple[SiteFacts, int, int]] | None:
    """Each site with its pages read and missing, or None if the file is not of format 1."""
    with closing(_open(path)) as db:
        marks = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        if marks != (APPLICATION, 1):
            return None
        read = db.execute("SELECT key FROM pages WHERE state IN ('read', 'in part')").fetchall()
        sites = db.execute("SELECT url, prefix, finished, missing FROM sites")
        found = []
        for url, prefix, at, missing in sites:
            count = sum(_is_under(key, prefix) for (key,) in read)
            found.append((SiteFacts(url, prefix, finished=at), count, missing))
        return found


def migrate(path: Path, store: Store, start: str, above: list[str], access: str) -> bool:
    """Copies the pages of the start URL with that key. Returns whether that was all of the file.

    `above` has the keys of the folders that it is in, whose walks are open to it too.
    """
    with closing(_open(path)) as db, store.transaction(write=True):
        sites = {key: rest for key, *rest in db.execute("SELECT * FROM sites")}
        if start not in sites or store.site():
            return False
        url, prefix, listed, unlisted, finished, missing = sites.pop(start)
        is_folder = start.partition("?")[0].rstrip("/") == prefix.rstrip("/")
        others = [site[1] for key, site in sites.items() if not (is_folder and key in above)]

        def is_own(key: str) -> bool:
            return _is_under(key, prefix) and not any(_is_under(key, each) for each in others)

        under = [row for row in db.execute("SELECT * FROM pages") if _is_under(row[1], prefix)]
        pages = [row for row in under if is_own(row[1])]
        read = [row[1] for row in pages if row[5] in ("read", "in part")]
        if not read:
            return False
        failed = sum(row[5] in ("failed", "in part") for row in pages)
        has_all = len(pages) == len(under)
        is_finished = has_all and finished and missing <= failed + unlisted
        link_texts = map(LinkText._make, db.execute(_LINK_TEXTS + " ORDER BY targets.id"))
        store.add_link_texts(text for text in link_texts if is_own(text.key) and not is_finished)
        answered = {name for (name,) in db.execute("SELECT name FROM responses")}
        for id_, key, address, title, version, state, read_at, _, followed in pages:
            old = [*starmap(Row.of_columns, db.execute(_PASSAGES, (id_,)))]
            language = language_of("\n".join(row.content for row in old[:100]))
            entries = rows.with_terms(old, title, language)
            visit = Visit(key, address, state, title, MIGRATED + version, entries, language)
            visit = visit._replace(warnings="REQUEST_FAILED" * (state == "in part"))
            has_links = is_finished or (has_all and followed) or not entries
            links = list[str]() if has_links else None
            store.save([visit._replace(links=links, read_at=read_at, access=access)])
            if entries and f"markdown {key}" not in answered:  # It may have been rendered.
                page = Page(url=address, requested_url=address, status=200, via="browser")
                store.keep_record(key, Record(page=page))
        store.set_listed([target.key for target in store.targets(prefix)], only=True)
        site = SiteFacts(url, prefix, start if start in read else read[0], is_migrated=True)
        due = max(listed, finished) + WEEK if has_all else 0
        siblings = not is_folder and _is_under(start, prefix) and "." not in start[len(prefix) :]
        done = finished if is_finished else 0
        store.note(
            site._replace(siblings=siblings, lists_due=due, unlisted=unlisted, finished=done)
        )
        return not sites


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def _is_under(key: str, prefix: str) -> bool:
    return (key + "/").startswith(prefix)
