"""Every word of a page ends in exactly one place: the content, or the ledger of what was left out."""

import random
import re
from itertools import count
from pathlib import Path

import pytest

from browserfetch import to_markdown
from browserfetch.readers import html as package
from browserfetch.readers.html.read import read_html
from browserfetch.readers.html.removals.omissions import Omissions

URL = "https://example.com/"

# In these, @ is a word that occurs nowhere else, and % is a sentence of such words.
LEAVES = [
    "@",
    "<p>% % %</p>",
    "<p>% <a href=/a/@@>@</a> <b>@</b> <code>@</code></p>",
    "<h2>@<a class=headerlink href='#top'>¶</a></h2>",
    "<ul><li><a href=/one>@</a><li><a href=/two>@</a><li><a href=/three>@</a></ul>",
    "<table><caption>@</caption><tr><th>@<th>@<tr><td>@<td><svg><title>@</title></svg></table>",
    "<dl><dt class=sig>@(@)<dd>%</dl>",
    "<pre><button>@</button><span hidden>@</span>@\n  @</pre>",
    "<table><tr><td>1<td><code>@</code><tr><td>2<td><code>@</code></table>",
    "<p>@ <math><mi>@</mi><annotation encoding=application/x-tex>@</annotation></math></p>",
    "<span class=katex><span class=katex-html><span>@</span></span></span>",
    "<svg width=300 height=200><text>@</text><text>@</text><desc>@</desc></svg>",
    "<svg width=16 height=16><text>@</text></svg>",
    "<svg width=400 height=300><foreignObject><p>%</p><p>@</p></foreignObject></svg>",
    "<canvas width=400 height=300 aria-label=Sales>@</canvas>",
    "<canvas><table><tr><th>@<th>@<tr><td>@<td>@</table></canvas>",
    "<video src=/a.mp4>@ <a href=/a.mp4>@</a></video>",
    "<label>@ <select><option>@<option selected>@</select></label>",
    "<label>Size <select name=size><option>@<option>@</select></label>",
    "<p><label>@ <textarea>@</textarea></label></p>",
    "<label>@ <input type=checkbox checked></label><progress value=1 max=2>@</progress>",
    "<button>@</button> <button>@</button>",
    "<i class=material-icons>@</i>",
    "<ruby>@<rp>(</rp><rt>@</rt></ruby>",
    "<div><div role=tablist><b role=tab>@</b> <b role=tab>@</b></div>"
    "<div role=tabpanel>%</div><div role=tabpanel hidden>%</div></div>",
    "<p>%<sup><a href='#n'>1</a></sup></p><ol><li id=n>% <a class=backref href='#r'>@</a></ol>",
    "<div class=warning><p class=title>@</p><p>%</p></div>",
    "<div style='white-space:pre-wrap'>@\n@</div>",
]
BOXES = [
    *(f"<{tag}>{{}}</{tag}>" for tag in ("div", "section", "article", "nav", "aside", "footer")),
    *(f"<div class={name}>{{}}</div>" for name in ("sidebar", "share", "menu", "comments")),
    "<form>{}</form>",
    "<div hidden>{}</div>",
    "<div class=sr-only>{}</div>",
    "<div role=dialog>{}</div>",
    "<details><summary>@</summary>{}</details>",
    "<blockquote>{}</blockquote>",
    "<figure>{}<figcaption>@</figcaption></figure>",
]
HEADS = ["", "<meta property=og:type content=article>", "<meta property=og:type content=product>"]
WORD = re.compile(r"q[a-j]+z")


def random_page(chance):
    def part(depth):
        if not depth or chance.random() < 0.5:
            return chance.choice(LEAVES)
        return chance.choice(BOXES).format(parts(depth - 1))

    def parts(depth):
        return " ".join(part(depth) for _ in range(chance.randint(1, 4)))

    main = chance.choice(["<main>{}</main>", "<div>{}</div>"]).format(f"<h1>@</h1>{parts(3)}")
    markup = f"<body>{parts(1)}{main}{parts(1)}".replace("%", "@ @ @ @ @.").replace("/@@", "/b")
    numbers = count(10)
    words = (f"q{str(n).translate(str.maketrans('0123456789', 'abcdefghij'))}z" for n in numbers)
    return chance.choice(HEADS) + re.sub("@", lambda _: next(words), markup)


@pytest.mark.parametrize("seed", range(3))
def test_written_and_omitted_add_up_to_the_page(seed):
    chance = random.Random(seed)
    for _ in range(60):
        html, ledger = random_page(chance), Omissions()
        options = {"main_content": chance.random() < 0.8, "format": "text"}
        document = read_html(html, URL, omissions=ledger, **options)
        # A figure's label may quote a description that is never drawn, and so is in the ledger.
        described = WORD.findall(" ".join(re.findall("<desc>.*?<", html)))
        written = set(WORD.findall(document.content)).difference(described)
        omitted = WORD.findall(" ".join(each.text for each in ledger.removed))
        tooltips = WORD.findall(" ".join(re.findall("<title>.*?<", html)))
        assert written | {*omitted, *tooltips} == set(WORD.findall(html)), html
        assert written.isdisjoint(omitted) and len(omitted) == len(set(omitted)), html
        total = sum(each.length for each in document.omitted)
        assert total == sum(each.length for each in ledger.removed) >= sum(map(len, omitted))


def test_to_markdown_gives_the_content_of_a_full_reading():
    chance = random.Random(7)
    for html in (random_page(chance) for _ in range(30)):
        assert to_markdown(html, URL) == read_html(html, URL).content


def test_no_pass_has_another_way_to_remove_text():
    ways = re.compile(r"\.(?:decompose|replace_with|unwrap|strip_tags)\(|\.inner_html =")
    files = Path(package.__file__).parent.rglob("*.py")
    assert [path.name for path in files if ways.search(path.read_text("utf-8"))] == ["tree.py"]


def test_decoration_is_counted_and_not_quoted():
    html = "<h1>Queues<a class=headerlink href='#q'>¶</a></h1><p>Each job waits for a worker.</p>"
    assert [each.model_dump() for each in read_html(html, URL).omitted] == [
        {"reason": "decoration", "length": 1, "preview": None}
    ]
