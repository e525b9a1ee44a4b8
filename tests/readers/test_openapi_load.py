import pytest

from browserfetch.errors import TooLarge
from browserfetch.readers.openapi.load import load_description, load_part, might_be_description


@pytest.mark.parametrize(
    "text",
    [
        '{"openapi":"3.0.0","paths":{"/a":{}}}',
        '\ufeff{"paths": {"/a": {}},\r\n\t"swagger" : "2.0"}',
        '{"x": "' + "y" * 100_000 + '", "paths": {"/a": {}}, "openapi": "3.1.0"}',
        "\ufeff# comment\r\n---\r\npaths:\r\n  /a: {}\r\nopenapi: 3.1.0\r\n",
        "swagger: 2.0\npaths: {/a: {}}",
        "'openapi': '3.0.3'\npaths: {/a: {}}",
    ],
    ids=range(6),
)
def test_a_description_however_it_was_saved(text):
    assert load_description(text)["paths"] == {"/a": {}}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"dependencies": {"openapi": "3.0.0"}}',
        '{"swagger": "2.0"}',
        "openapi: 3.0.0\npaths: [",
        "Write openapi: 3.0.0 at the top.",
        "openapi: 3.0.0\n\0\ud800",
    ],
)
def test_something_else(text):
    assert load_description(text) is None


def test_the_quick_check_wants_a_version():
    assert not might_be_description('{"url": "openapi.json", "swagger": true}')


def test_yaml_is_read_as_a_viewer_reads_it():
    text = "200: [NO, on, 2020-01-02, 12:30, 007, '1', 1, 1.5, True, ~, !!python/name:os.system x]"
    assert load_part(text) == {
        "200": ["NO", "on", "2020-01-02", "12:30", "007", "1", 1, 1.5, True, None, "x"]
    }


def test_aliases_and_merges():
    assert load_part("a: &a {x: 1, y: 1}\nb: {<<: *a, y: 2}\nc: *a") == {
        "a": {"x": 1, "y": 1},
        "b": {"x": 1, "y": 2},
        "c": {"x": 1, "y": 1},
    }


def test_an_alias_inside_itself_makes_no_cycle():
    assert load_part("a: &a [*a]") == {"a": [None]}


def test_prose_stays_text():
    assert load_part("Some *words*\n\nMore") == "Some *words*\n\nMore"


@pytest.mark.parametrize("shape", ["[*a{0}, *a{0}, *a{0}]", "{{<<: [*a{0}, *a{0}], k{0}: *a{0}}}"])
def test_an_alias_bomb(shape):
    levels = "".join(f"a{n + 1}: &a{n + 1} {shape.format(n)}\n" for n in range(40))
    with pytest.raises(TooLarge, match="aliases"):
        load_description("openapi: 3.0.0\npaths: {}\na0: &a0 {k: v}\n" + levels)


@pytest.mark.parametrize("depth", [300, 100_000])
@pytest.mark.parametrize("start", ['{"openapi": "3.0.0", "x": ', "{openapi: 3.0.0, x: "])
def test_deep_nesting(start, depth):
    with pytest.raises(TooLarge, match="nested"):
        load_description(start + "[" * depth + "]" * depth + "}")
