"""What a search replies, from pages in an index, with no network."""

from contextlib import closing

import pytest
from sites import PROSE

from browserfetch import Page
from browserfetch.document.excerpt.query import Question
from browserfetch.document.excerpt.terms import language_of
from browserfetch.readers.html.read import read_html
from browserfetch.searching.reply import Extent, compose
from browserfetch.searching.rows import Visit, entries_of, language_of_page
from browserfetch.searching.store import Store

ROOT = "https://docs.example/"
SPOOLER = {
    "Queue": "<p>The queue keeps jobs alive until they are printed. Set keep alive to 0 to stop it.",
    "Limits": "<p>A job that fails gets retries, at most 5.",
    "Billing": "<p>You get your money back for spoilt sheets.",
    "Toner": "<p>Replace the cartridge when the density drops. Shake the cartridge first.",
    "Trays": "<p>A jam in the duplex unit is cleared from the rear door.",
    **{f"Note {n}": f"<p>Remark {n} is about the queue and its jobs." for n in range(12)},
}
GERMAN = {
    "Zeit": "<p>Die Zeitzonen werden mit tzconf gesetzt, wenn die Uhr nicht stimmt.",
    "Platten": "<p>Eine Festplatte wird mit lock gesperrt, und das ist die Verschlüsselung.",
    "Karten": "<p>Die Netzwerkkarte wird mit ifup gestartet, und sie ist dann auf dem Bus."
    "<h2>Begriffe</h2><p>Ein Netzwerk verbindet Rechner.",
    "Fragen": "<p>Wie ich es auch drehe, wie ich es auch wende: wie es ist, so ist es.",
}


def visit(title, html, lang):
    url = ROOT + title.lower().replace(" ", "-")
    read = read_html(f"<html {lang}><title>{title}</title><h1>{title}</h1>{html}", url)
    names = ("title", "content", "outline", "anchors", "metadata")
    parts = {name: getattr(read, name) for name in names}
    page = Page(url=url, requested_url=url, status=200, content_type="text/html", **parts)
    entries = entries_of(page)
    return Visit(url, url, "read", title, "1", entries, language=language_of_page(page))


def search(pages, query, keywords="", size=4000, lang="", warned=(), **extent):
    with closing(Store()) as store:
        store.save(visit(title, html, lang) for title, html in pages.items())
        held = [p._replace(state="in part") if p.title in warned else p for p in store.pages("")]
        extent = Extent(len(pages), **{"is_settled": True} | extent)
        return compose(store, held, Question(query, keywords), extent, size)


def titles(found):
    return [each.title for each in found.passages]


@pytest.mark.parametrize(
    ("question", "absent", "is_declined"),
    [
        ("Does the queue keep jobs in innodb_pool?", "innodb_pool", False),
        ("What is innodb_pool for a queue?", "innodb_pool", True),
        ("Does the queue speak SFTP?", "speak, SFTP", True),
        ("Does the queue take `zebra` jobs?", "zebra", True),
        ("Can jobs go through Twilio?", "go, through, Twilio", True),
        ("How do I define GraphQL jobs?", "define, GraphQL", True),
        ("kubernetes helm queue", "kubernetes, helm", False),
        ("Zebra jobs keep the queue alive", "Zebra", False),
        ("DOES THE QUEUE KEEP ZEBRA JOBS?", "ZEBRA", False),
        ("Does The Queue Keep Zebra Jobs?", "Zebra", False),
        ("Can I get a Refund for jobs?", "Refund", False),
        ("Are REFUNDS given for jobs?", "REFUNDS", False),
        ("How many retries are allowed?", "allowed", False),
        ("How many retries are allowed inside Podman?", "allowed, inside, Podman", False),
        ("Twilio says the duplex unit has a jam", "Twilio, says", False),
        ("Why does send_fax leave a jam in the duplex unit?", "send_fax, leave", False),
        ("Wie ändere ich die Zeitzone der queue?", None, False),
        ("Does the queue keepAlive for 4096 jobs?", "", False),
        ("erase jobs", "erase", False),
    ],
)
def test_only_a_missing_name_that_is_asked_about_is_declined(question, absent, is_declined):
    found = search(SPOOLER, question)
    status = found.content.partition("\n")[0]
    assert (not found.passages, "no answer" in status) == (is_declined, is_declined)
    if absent is not None:
        assert f"content: {absent}." in status if absent else "content:" not in status


@pytest.mark.parametrize(
    ("extent", "told"),
    [
        ({"left_out": 2}, "17 pages; 2 left out by exclude or robots.txt."),
        ({"failed": 1}, "17 pages; 1 could not be read in full."),
        ({"unread": 3, "is_settled": False}, "17 pages of at least 20; each search reads further."),
        (
            {"unread": 3, "is_settled": False, "is_reading": True},
            "17 pages of at least 20; reading goes on, so ask again.",
        ),
    ],
)
def test_part_of_a_site_is_never_said_to_have_no_answer(extent, told):
    found = search(SPOOLER, "Does the queue speak SFTP?", **extent)
    assert found.content.startswith(f"[Searched {told}") and "no answer" not in found.content
    assert found.passages and not found.complete


def test_a_few_pages_with_warnings_withhold_passages_but_deny_nothing():
    pages = SPOOLER | {f"More {n}": "<p>More." for n in range(5)}
    found = search(pages, "Does the queue speak SFTP?", warned=["Trays"], failed=1)
    assert not found.passages and found.next_best and "no answer" not in found.content


def test_a_folder_is_not_the_whole_site():
    assert search(SPOOLER, "jam").content.startswith("[Searched the whole site, 17 pages.]")
    found = search(SPOOLER, "jam", folder="/v2/")
    assert found.content.startswith("[Searched all 17 pages under /v2/.]")


def test_keywords_find_what_the_question_does_not():
    assert "Toner" not in titles(search(SPOOLER, "My pages come out pale"))
    assert titles(search(SPOOLER, "My pages come out pale", "cartridge density"))[0] == "Toner"
    assert "Toner" in titles(search(SPOOLER, "My sheets come out pale", "cartridge density"))


@pytest.mark.parametrize("keywords", ["cartridge density shake", "GraphQL max_depth"])
def test_wrong_keywords_cost_little_and_decline_nothing(keywords):
    found = search(SPOOLER, "What about a jam?", keywords)
    assert titles(found)[0] == "Trays" and "content:" not in found.content


def test_a_word_that_recurs_in_one_place_outweighs_a_scattered_one():
    def parts(*words):
        return "".join(f"<h2>Part {n}</h2><p>{word} w{n}." for n, word in enumerate(words))

    pages = {
        "Asides": parts(*["Another", "Dull", "Dull", "Dull"] * 5),
        "Notes": parts(*["Dull"] * 15, *["Stapler"] * 6),
    }
    assert "Stapler" in search(SPOOLER | pages, "another stapler").passages[0].content


@pytest.mark.parametrize(
    "question", ["Wie richte ich den Drucker ein?", "Wie richte ich ihn ein, den Drucker?"]
)
def test_a_german_verb_is_joined_to_its_particle(question):
    pages = GERMAN | {
        "Anfang": "<p>Den Drucker kann man mit lpadmin einrichten, und das ist alles.",
        "Absicht": "<p>Der Drucker richtet sich nach dem Papier, und das ist gut.",
    }
    assert titles(search(pages, question, lang="lang=de"))[:2] == ["Anfang", "Absicht"]


def test_later_passages_get_shorter_quotes():
    pages = {
        f"Part {n}": "<p>" + " ".join(f"Zebra w{n}x{k} is y{n}x{k} here." for k in range(25))
        for n in range(8)
    }
    sizes = [len(each.content) for each in search(pages, "zebra", size=8000).passages]
    assert sizes[0] == sizes[1] > sizes[2] > sizes[3] > sizes[5] == sizes[7] > 150


@pytest.mark.parametrize("size", [200, 700, 1200, 1500, 4000])
def test_the_next_best_sections_follow_within_the_length(size):
    pages = {
        f"Part {n}": f"<h2 id=s>Step</h2><p>Zebra. {' '.join(f'w{n}x{k}' for k in range(80))}"
        for n in range(30)
    }
    found = search(pages, "zebra", size=size)
    assert found.passages and len(found.content) <= size and (found.next_best or size < 1200)
    assert not {each.url for each in found.passages} & {each.url for each in found.next_best}
    for each in found.next_best:
        assert each.text.endswith(" > Step") and f" <{each.url}>" in found.content


def test_a_passage_has_its_title_first_and_an_id_that_outlasts_a_change():
    def best(number):
        return search({"Limits": f"<h2 id=r>Retries</h2><p>At most {number}."}, "retries").passages[
            0
        ]

    old, new = best(5), best(6)
    assert old.headings == ["Limits", "Retries"]
    assert old.id == new.id != "" and old.hash != new.hash


@pytest.mark.parametrize("lang", ["lang=de-AT", "lang=en", ""])
@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Wie ändere ich die Zeitzone?", "tzconf"),
        ("Wie richte ich eine Festplattenverschlüsselung ein?", "lock"),
        ("Wie starte ich das Netzwerk neu, nach einem Stromausfall?", "ifup"),
    ],
)
def test_german_is_searched_as_german(question, answer, lang):
    found = search(GERMAN, question, lang=lang)
    assert answer in "".join(it.content for it in found.passages if it.title == titles(found)[0])


@pytest.mark.parametrize(
    ("noun", "is_name"),
    [
        ("Kubernetes-Ingress", True),
        ("Twilio", True),
        ("Hochgeschwindigkeitsdrucker", False),
        ("Zeitzohne", False),
        ("Expandierung", False),
        ("Entität", False),
        ("Ingress", False),
    ],
)
def test_a_german_capital_makes_a_name_only_of_a_word_with_no_known_part(noun, is_name):
    found = search(GERMAN, f"Wie richte ich einen {noun} für die Uhr ein?", lang="lang=de")
    assert ("no answer" in found.content) is is_name


@pytest.mark.parametrize(
    ("question", "title"),
    [("如何修改时区？", "zh"), ("用紙を変えるにはどうすればいいですか？", "ja")],
)
def test_chinese_and_japanese_rank_by_their_content_words(question, title):
    pages = {
        "zh": "<p>时区由 tzconf 设置。",
        "zh questions": "<p>如何安装？如何升级？如何删除？",
        "ja": "<p>用紙は paperconf で設定します。",
        "ja questions": "<p>困ったときにはどうすればいいですか？",
    }
    assert titles(search(pages, question))[0] == title


@pytest.mark.parametrize(
    ("query", "title"),
    [("->>", "Text"), ("What does -> do?", "Field"), ("what is ||?", "Join"), ("`%`", "Rest")],
)
def test_an_operator_can_be_searched_for(query, title):
    pages = {
        "Field": "<p><code>-></code> gives a field.",
        "Text": "<pre>select doc->>'a'</pre>",
        "Join": "<table><tr><th>Sign<th>Does<tr><td><code>||</code><td>joins</table>",
        "Rest": "<p><b>Note:</b> <code>%</code> is the remainder, 100% of the time...",
    }
    assert titles(search(pages, query)) == [title]


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        ("Ein Satz.", "DE_ch", "de"),
        (
            "This is the text of a page that was never put into the language that it has.",
            "fr",
            "en",
        ),
        ("Le fichier est dans un dossier, et il ne peut pas être lu par les autres.", None, "fr"),
        ("os.path de en la " * 2 + "x = y " * 50, None, "en"),
        ("", "../x", "en"),
    ],
)
def test_a_language_is_the_declared_one_unless_the_text_shows_another(text, declared, language):
    assert language_of(text, declared) == language


@pytest.mark.parametrize("query", ["get_tray", "What does get_tray do?"])
@pytest.mark.parametrize(
    "entry", ["<li><a href={0}>{0}</a>", "<h3>{0}</h3><p>{0}: see <a href={0}>its page</a>."]
)
async def test_an_exact_name_leads_to_its_own_page_past_a_large_index(fetcher, site, query, entry):
    names = [*(f"get_tray_{n}" for n in range(600)), "get_tray"]
    for name in names:
        text = f"<p>Returns what the sensor says. {'Also see get_tray. ' * (name != 'get_tray')}"
        site.add(f"/{name}", f"<title>{name} | Spooler</title><h1>{name}</h1>{text}{PROSE}")
    site.add("/az", f"<title>A to Z</title><h1>A to Z</h1>{''.join(map(entry.format, names))}")
    url = site.add("/", f"<h1>Spooler</h1>{PROSE}<a href=az>A to Z</a>")
    found = await fetcher.search(url, query, timeout=100)
    assert found.passages[0].url.partition("#")[0] == f"{url}get_tray"


async def test_keywords_steer_a_first_search(fetcher, site):
    names = [*(f"note-{n}" for n in range(60)), "cartridge"]
    for name in names:
        site.add(f"/{name}", f"<h1>{name}</h1><p>All about {name}.")
    url = site.add("/", PROSE + "".join(f"<li><a href={name}>{name}</a>" for name in names))
    found = await fetcher.search(url, "My notes are pale", keywords="toner cartridge", timeout=100)
    assert f"{url}cartridge" in [each.url.partition("#")[0] for each in found.passages]


async def test_a_map_matches_links_in_the_language_of_the_site(fetcher, site):
    links = "".join(f"<li><a href={n}>{it}</a>" for n, it in enumerate(["Uhren", "Anmeldungen"]))
    for n in range(2):
        site.add(f"/{n}", f"<html lang=de><h1>Teil {n}</h1><p>Inhalt {n}.")
    url = site.add("/", f"<html lang=de>{GERMAN['Zeit']}<ul>{links}</ul>")
    assert (await fetcher.map(url, "Anmeldung", timeout=100))[0].url == f"{url}1"
