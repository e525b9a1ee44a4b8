"""Generated Markdown, rendered to HTML and read back, has the same structure."""

import html
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from browserfetch.readers.html.read import read_html
from browserfetch.readers.html.shell import survey
from browserfetch.readers.html.tree import names

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SEEDED = settings(max_examples=100, derandomize=True, deadline=None, database=None)

WORD = st.text("abcXY019é日", min_size=1, max_size=6)
LOOKALIKES = [
    *"\\`*_<>&~[]()!#-+=|:.",
    *("**", "__", "~~", "```", "---", "1.", "2)", "<b>", "</p>", "&amp;", "&#35;", "<!--"),
    *("[a](b)", "![a](b)", "[a]:", "[x]", "<a@b.c>", "<1@b.c>", "snake_case", " ", "a", "1"),
]
TRICKY = (
    st.lists(st.sampled_from(LOOKALIKES), min_size=1, max_size=5).map("".join).filter(str.strip)
)
TEXT = TRICKY.map(lambda text: re.sub(r"[^\w ]|_", r"\\\g<0>", " ".join(text.split())))
WORDS = st.lists(WORD | TEXT, min_size=1, max_size=3).map(" ".join)
CODE = st.text("ab_*<>&[]` ", min_size=1, max_size=6).map(lambda text: " ".join(text.split()))
SPAN = st.one_of(
    WORDS,
    WORDS.map("*a {} b*".format),
    WORDS.map("**a {} b**".format),
    WORDS.map("~~a {} b~~".format),
    WORDS.map("[{}](https://example.com/a_(b))".format),
    WORD.map("![{}](https://example.com/a.png)".format),
    CODE.filter(bool).map("x ``````` {} ```````".format),
)
LINE = st.lists(SPAN, min_size=1, max_size=4).map(" ".join)
HEADING = st.builds("{} {}".format, st.sampled_from(["#", "###", "######"]), WORDS)
FENCE = st.builds(
    "~~~{}\nstart\n{}\nend\n~~~".format,
    st.sampled_from(["", "python", "c++"]),
    st.text("ab `#*<&\n\t1", max_size=30),
)
TABLE = st.integers(2, 3).flatmap(
    lambda width: st.lists(st.lists(SPAN, min_size=width, max_size=width), min_size=2, max_size=4)
)


def table(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def item(marker, text):
    return marker + text.replace("\n", "\n" + " " * len(marker))


def containers(blocks):
    body = st.lists(blocks, min_size=1, max_size=3).map("\n\n".join)
    items = st.lists(st.builds("{}\n\n{}".format, LINE, body) | LINE, min_size=1, max_size=3)
    return st.one_of(
        body.map(lambda text: "> " + text.replace("\n", "\n> ")),
        items.map(lambda texts: "\n".join(item("- ", text) for text in texts)),
        st.builds(
            lambda start, texts: "\n".join(item(f"{start}. ", text) for text in texts),
            st.integers(0, 12),
            items,
        ),
    )


LEAF = st.one_of(
    LINE, st.builds("{}\\\n{}".format, LINE, LINE), HEADING, FENCE, TABLE.map(table), st.just("***")
)
DOCUMENT = st.lists(st.recursive(LEAF, containers, max_leaves=6), min_size=1, max_size=4)


def structure(markdown):
    """The HTML, less the paragraphs that tell a loose list from a tight one."""
    return (
        re.sub(r"\n*(?:</?p>\n*)+", "\n", PARSER.render(markdown))
        .replace(">\n", ">")
        .replace("\n<", "<")
    )


@SEEDED
@given(DOCUMENT.map(lambda blocks: "\n\n".join(["Start", *blocks])))
def test_markdown_survives_a_round_trip(source):
    document = read_html(PARSER.render(source), "https://example.com/", main_content=False)
    assert structure(document.content) == structure(source)
    for heading in document.outline:
        assert "#" * heading.level + " " in document.content[heading.start :].partition("\n")[0]


@SEEDED
@given(st.lists(TRICKY, min_size=1, max_size=4))
def test_text_stays_text_however_elements_split_it(pieces):
    spans = "".join(f"<span>{html.escape(piece)}</span>" for piece in pieces)
    rendered = PARSER.render(read_html(f"<p>{spans}</p>", "").content)
    assert rendered == f"<p>{html.escape(' '.join(''.join(pieces).split()))}</p>\n"


TAGS = sorted(
    names(
        "a b table tr td th ul ol li pre code h1 h2 dl dd dt blockquote details summary svg math "
        "select option template slot nav main aside button label div p img br form "
        "noscript frameset sup"
    )
)
ATTRIBUTES = [
    *("", "hidden", "id=a", "href=#a", "href=//[", "role=tab", "role=tabpanel", "role=table"),
    *("role=row", "role=heading", "aria-controls=a", "colspan=0", "rowspan=0", "start=-1"),
    *("class=katex", "class=sidebar", "class=tabs for=a", "class=linenos", "class=blob-code"),
    *("shadowrootmode=open", "data-bf='pre mono row'", "class=math", "src", "hidden id=S:0"),
]
SOUP = st.lists(
    st.builds("<{} {}>".format, st.sampled_from(TAGS), st.sampled_from(ATTRIBUTES))
    | st.sampled_from(TAGS).map("</{}>".format)
    | st.sampled_from(["text", "1", " ", "\n", "&#1;", "\0", "\x9b", "\ud800", "\U000e0041"])
    | st.just("<!-- -->"),
    max_size=40,
).map("".join)


@SEEDED
@given(SOUP, st.booleans(), st.sampled_from(["markdown", "text", "html"]))
def test_any_markup_gives_clean_text(soup, rendered, format):
    survey(soup, "https://example.com/")
    document = read_html(soup, "https://example.com/", rendered=rendered, format=format)
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\U000e0041]", document.content)
    assert all(h.start + h.length <= len(document.content) for h in document.outline)
