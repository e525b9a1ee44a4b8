import io

import pytest

from browserfetch.batching.lists import MAX_LIST_BYTES, read_list
from browserfetch.errors import InvalidOption

A, B = "https://a.example/café", "https://b.example/#/x?y=1,2"


def read(data, column=None):
    return list(read_list(io.BytesIO(data.encode() if isinstance(data, str) else data), column))


@pytest.mark.parametrize(
    "saved",
    [
        f"{A}\n{B}",
        f"\ufeff# To read\r\n\r\n {A} \r\n{B}  # later\r\n",
        f"{A}\r{B}\r".encode("utf-16"),
        f"```\n- {A}\n- \x1b[32m{B}\x1b[0m\n```",
        f'"{A}",\n"{B}",\n',
        f'URL\n{A}\n"{B}"\n',
        f"url\n{A}\n{B}\n",
        f'title,url\n"One, two",{A}\n,\n"Two\nlines","{B}"\n',
        f'#,title,url\n1,One,{A}\n2,Two,"{B}"\n',
        f'title,url\n#1 tip,{A}\n# a comment\nTwo,"{B}"\n',
        f"sep=;\nOur links;\n\nName;Page URL\nOne;{A}\nName;Page URL\nTwo;{B}\n",
        f"{A}\tOne\n{B}\tTwo\n",
        f"Seite;Titel\n{A};Eins\n{B};Zwei\n",
        f"Title;Link;Image URL\nOne;{A};https://c.example/1\nTwo;{B};https://c.example/2\n",
        f"Domain;Landing page;Visits\na.example;{A};3\nb.example;{B};4\n",
        f"Address;Homepage\n1 High St.;{A}\n2 Low St.;{B}\n",
        f"Bild;Seite\nhttps://c.example/1.png;{A}\nhttps://c.example/2.jpg;{B}\n",
        f"title;url\n# 1 tip;{A}\n# a comment; with; more\n# 2 tip;{B}\n",
        f"# of visits;url\n3;{A}\n4;{B}\n",
        f"# 1 tip\t{A}\nTwo\t{B}\n",
        f"url;title\n{A};One\n# https://c.example;Not now\n{B};Two\n",
        f"# Exported, with links\n{A}\n{B}\n",
        f"# From; https://c.example\ntitle;url\nOne;{A}\nTwo;{B}\n",
        f"image_url|url\nhttps://c.example|{A}\nhttps://c.example|{B}\n",
    ],
)
def test_a_list_as_people_save_it(saved):
    assert read(saved) == [A, B]


def test_a_first_url_without_a_scheme_is_no_heading():
    assert read(f"One\ta.example\nTwo\t{B}\n") == ["a.example", B]


def test_a_byte_order_mark_does_not_spoil_a_quoted_heading():
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        assert read(f'\ufeff"a, b",url\nOne,{A}\n'.encode(encoding)) == [A]


def test_an_endless_list_is_refused_at_the_limit():
    class Endless:
        given = 0

        def read(self, size):
            self.given += size
            return b"\n" * size

    with pytest.raises(InvalidOption, match="Split it"):
        next(read_list(pipe := Endless()))
    assert pipe.given < 1.1 * MAX_LIST_BYTES


def test_a_column_by_name():
    assert read(f"old url,new url\n{A},{A}/new\n", " New URL") == [f"{A}/new"]


@pytest.mark.parametrize(
    ("saved", "says"),
    [
        ("# Nothing\n", "no URL"),
        (f"old url,new url\n{A},{A}\n", "--column"),
        (f"Old,New\n{A}?a,{A}\n", "--column"),
        (f"Website,Profile URL\nc.example,{A}\n", "--column"),
        (f"Domain,Landing page\nc.example,{A}\n", "--column"),
        (f"{A},One\n{A},Two\n", "Line 1 .* several columns"),
        (f"title,url\nOne,{B}\n", "Line 2 .* double quotes"),
        (f"{B}\n{A} {A}\n", "Line 2 .* more than a URL"),
        (f'url,title\n{A},"One\n{A}2,Two\n', "CSV"),
        (f"{B}\n{A}\n".encode("cp1252"), "Line 2 .* UTF-8"),
        (f'["{A}"]', "not plain"),
        pytest.param("x" * 1_000_001, "longer than", id="one endless line"),
        (b"PK\x03\x04\x14\x00", "not plain"),
    ],
)
def test_a_doubtful_list_is_refused_with_the_cause(saved, says):
    with pytest.raises(InvalidOption, match=says):
        read(saved)
