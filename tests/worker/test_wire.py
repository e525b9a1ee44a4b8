import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browserfetch.document.model import Document
from browserfetch.errors import HttpStatus
from browserfetch.readers.html.read import read_html
from browserfetch.results import Image, Link, Metadata
from browserfetch.worker.child import Reply
from browserfetch.worker.wire import decode, encode

TEXT = st.text(st.characters(), max_size=3) | st.just("long " * 30 + "\ud83d\ude00")
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT | st.binary()
)


@given(
    st.recursive(
        SCALARS | st.frozensets(SCALARS, max_size=1) | st.sets(SCALARS, max_size=1),
        lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(SCALARS, inner),
        max_leaves=8,
    )
)
def test_plain_values_come_back_as_they_were(value):
    assert repr(decode(encode([value, value]))) == repr([value, value])


def test_records_and_errors_come_back_as_they_were():
    document = Document("Text", metadata=Metadata(author="A"), links=[Link(url="u")])
    image = Image(data=b"\xff\0", media_type="image/png", width=1, height=2)
    reply = decode(encode(Reply((document, image), HttpStatus("No.", 429, "Wait", 2.5))))
    assert reply.value == (document, image)
    assert (type(reply.error), str(reply.error), reply.error.retry_after) == (
        HttpStatus,
        "No.",
        2.5,
    )


def test_a_document_keeps_its_layout():
    document = read_html(
        "<h1>One</h1><p>See <a href=/two>two</a>.<pre>3</pre>", "https://a.example"
    )
    layout = decode(encode(document)).layout
    assert layout == document.layout and layout.links[0].target == "https://a.example/two"
    assert layout.frames[0].fence == "```"


def test_what_was_shared_stays_shared():
    value = {"text": "a" * 1000}
    value["self"] = value
    for _ in range(40):
        value = [value, value]
    message = encode(value)
    assert len(message) < 2000
    value = decode(message)
    for _ in range(40):
        assert value[0] is value[1]
        value = value[0]
    assert value["self"] is value


@pytest.mark.parametrize(
    "message",
    [
        ["pathlib:Path"],
        ["browserfetch.worker.pool:Future"],
        ["browserfetch.worker.wire:decode"],
        ["browserfetch.worker.wire:_Decoder"],
        ["browserfetch.settings:Settings"],
        ["browserfetch.__main__:main"],
        ["browserfetch.readers.missing:Thing"],
        ["browserfetch.document.model:Document", "content", "and no other field"],
        ["rows", "browserfetch.document.model:Document", ["content"]],
        ["rows", "browserfetch.document.layout:Part", ["code", 0]],
        ["rows", "browserfetch.document.layout:Part", ["code", 0, 1, 0, ["ref", 0], 0]],
        ["tuple", ["ref", 0]],
        ["ref", 7],
        [],
        [1],
    ],
)
def test_anything_but_data_is_refused(message):
    with pytest.raises(ValueError, match=r"message|itself"):
        decode(json.dumps(message).encode())
