import json
import re

import pytest
from pydantic import BaseModel, Field

from browserfetch.errors import InvalidOption, ModelFailed, NoMatch
from browserfetch.results import Answer, Page


class Price(BaseModel):
    amount: str = Field(pattern=r"^\d+\.\d\d$")


class Product(BaseModel):
    name: str
    price: Price


LAMP = {"name": "Lamp", "price": {"amount": "12.50"}}


def page(content="The **Lamp** costs\n12.50 euros. It is red."):
    url = "https://example.com/"
    return Page(url=url, requested_url=url, status=200, content=content)


async def test_quotes_are_the_pages_own_words_or_are_dropped(make_model, server, provider):
    reply = {"answer": "12.50", "quotes": ["the lamp costs 12.50 euros", "It is blue.", ""]}
    answer = await make_model(reply, provider=provider).answer(page(), "How much?", None)
    assert answer == Answer(text="12.50", quotes=["The **Lamp** costs\n12.50 euros"])
    assert all(text in server.requests[0]["message"] for text in ("How much?", page().content))


async def test_data_that_does_not_fit_is_asked_for_again(make_model, server, provider):
    model = make_model({"data": {"name": "Lamp"}}, {"data": LAMP}, provider=provider)
    assert (await model.answer(page(), None, Product.model_json_schema())).data == LAMP
    assert "'price' is a required property" in server.requests[1]["message"]


async def test_data_that_never_fits_fails(make_model):
    model = make_model({"data": {"name": "Lamp", "price": {"amount": "cheap"}}})
    with pytest.raises(ModelFailed, match="did not fit output_schema"):
        await model.answer(page(), None, Product.model_json_schema())


async def test_a_page_without_the_data_is_no_match(make_model):
    with pytest.raises(NoMatch):
        await make_model({"data": None}).answer(page(), None, {"type": "object"})


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "thing"},
        {"$schema": 5},
        {"properties": {"a": {"$ref": "#/$defs/missing"}}},
        {"type": "string", "pattern": "("},
        {"patternProperties": {"a": {}}},
        {"const": {1, 2}},
    ],
)
async def test_a_bad_schema_is_refused_before_any_request(make_model, server, schema):
    with pytest.raises(InvalidOption, match="output_schema"):
        await make_model().answer(page(), None, schema)
    assert not server.requests


async def test_a_remote_ref_is_not_fetched(make_model, server):
    with pytest.raises(InvalidOption, match="Nothing is downloaded"):
        await make_model().answer(page(), None, {"$ref": f"{server.url}/schema.json"})


@pytest.mark.parametrize("schema", [{"$ref": "#"}, {"pattern": "^(a|aa)+$"}])
async def test_a_schema_that_would_run_for_ever_is_refused(make_model, schema):
    with pytest.raises(InvalidOption):
        await make_model({"data": "a" * 80 + "!"}).answer(page(), None, schema)


async def test_a_long_page_is_worked_through(make_model, server):
    items = [f"item-{number:03}" for number in range(100)]

    def collector(message):
        return {"data": sorted(set(re.findall(r"item-\d{3}", message)))}

    text = "".join(f"{item} {'filler ' * 12}\n" for item in items)
    schema = {"type": "array", "minItems": 100}
    answer = await make_model(collector, model_window=1000).answer(page(text), None, schema)
    assert answer.data == items
    assert all(
        json.dumps(schema) in each["body"]["messages"][0]["content"] for each in server.requests
    )
    assert not any(
        "item-000 " in e["message"] and "item-099 " in e["message"] for e in server.requests
    )
