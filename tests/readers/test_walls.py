"""Walls in front of a page, and documents that go on at another address."""

import pytest

from browserfetch.readers.html.read import read_html

PROSE = "<p>Each job waits in its queue until a worker is free to take it.</p>" * 30
OPEN = "<h1>Horaires</h1><p>La boutique est ouverte du mardi au samedi, de neuf heures à midi.</p>"
ASKS = "<p>Nous et nos partenaires utilisons des cookies pour mesurer l'audience de ce site.</p>"
ANSWERS = "<button>Tout accepter</button><button>Tout refuser</button>"


@pytest.mark.parametrize(
    ("html", "code"),
    [
        (
            "<h1>Un instant, vérification</h1><div class=g-recaptcha data-sitekey=k></div>",
            "BOT_CHECK",
        ),
        (
            "<p>画像の文字を入力してください。</p><form><img src=/captcha><input name=c></form>",
            "BOT_CHECK",
        ),
        (
            "<meta name=robots content=noindex><p>Подтвердите, что вы не робот.</p>"
            "<form><input name=a><button>Далее</button></form>",
            "BOT_CHECK",
        ),
        (
            "<h1>Bitte melden Sie sich an</h1><form><input><input type=password></form>",
            "LOGIN_WALL",
        ),
        (
            "<h1>Bitte melden Sie sich an</h1><form><input><input type=password>"
            "<div class=h-captcha></div></form>",
            "LOGIN_WALL",
        ),
        ("<h1>Accedi al tuo account</h1><form><input autocomplete=username></form>", "LOGIN_WALL"),
        ("<h1>Solo para miembros</h1><a href='/login?next=/a'>Entrar</a>", "LOGIN_WALL"),
        (f"<h1>Avant de continuer</h1>{ASKS}<form>{ANSWERS}</form>", "CONSENT_WALL"),
        (f"<h1>Le Journal</h1><div role=dialog>{ASKS}{ANSWERS}</div>", "CONSENT_WALL"),
        (
            f"<h1>Avant de continuer</h1>{ASKS}<p>Vous pourrez changer d'avis à tout moment, en bas "
            f"de chaque page du site, sans frais.</p><form action=/consent><button>Oui</button></form>",
            "CONSENT_WALL",
        ),
        (f"{OPEN}<div>{ASKS}{ANSWERS}</div>", None),
        (f"{PROSE}<div>{ASKS}{ANSWERS}</div>", None),
        (f"<h1>Cookies</h1>{ASKS * 3}", None),
        (f"<h1>Cookies</h1>{ASKS}<button>Imprimer</button>", None),
        (f"{OPEN}<form><input><textarea></textarea><div class=g-recaptcha></div></form>", None),
        (f"{OPEN}<div class=grecaptcha-badge><iframe src=/recaptcha/anchor></iframe></div>", None),
        (f"{OPEN}<footer><form action=/login><input></form></footer>", None),
        (f"{OPEN}<form action=/search><input name=q></form><a href=/login>Connexion</a>", None),
    ],
)
def test_walls_are_known_by_their_markup(html, code):
    warnings = read_html(html, "https://example.com/").warnings
    assert [each.code for each in warnings] == ([code] if code else [])


@pytest.mark.parametrize(
    ("here", "link", "following"),
    [
        ("/story", "<link rel=next href='?page=2'>", "/story?page=2"),
        (
            "/story?page=2",
            "<a href='?page=1'>1</a><a href='?page=3#top'>Weiter</a>",
            "/story?page=3",
        ),
        ("/story/", "<a rel=next href=2/>Suite</a>", "/story/2/"),
        ("/story/2/", "<p><a href=../>1</a> 2 <a href=../3/>3</a></p>", "/story/3/"),
        ("/story.html", "<p>1 <a href=story-2.html>2</a></p>", "/story-2.html"),
        ("/t/9/page-2", "<a href=page-3>次へ</a>", "/t/9/page-3"),
        ("/blog/", "<a href=page/2/>Older</a>", "/blog/page/2/"),
        ("/view?t=7", "<a href='?t=7&start=15'>2</a>", "/view?t=7&start=15"),
        ("/list", "<a rel=next href='?after=x9'>More</a>", "/list?after=x9"),
        ("/guide/install.html", "<link rel=next href=usage.html>", None),
        ("/guide/chapter-2.html", "<a rel=next href=chapter-3.html>Next</a>", None),
        ("/guide/", "<a rel=next href=intro/>Next</a>", None),
        ("/issues/7", "<a rel=next href=8>Next issue</a>", None),
        ("/?p=7", "<a rel=next href='?p=8'>Next post</a>", None),
        ("/story?page=3", "<a href='?page=2'>2</a>", None),
        ("/story", "<a href='/other?page=2'>2</a>", None),
        ("/story", "<a href='?comment-page=2'>2</a>", None),
        ("/story", "<a rel=next href='//other.example/story?page=2'>2</a>", None),
        ("/story", "<a rel=next href='http://[?page=2'>2</a>", None),
    ],
)
def test_next_url(here, link, following):
    document = read_html(link + PROSE, f"https://example.com{here}")
    assert document.next_url == (following and f"https://example.com{following}")
    assert [each.code for each in document.warnings] == (["MORE_PAGES"] if following else [])
