from fastapi import FastAPI, Request, Response
from starlette.testclient import TestClient

from browserfetch.results import Image
from browserfetch.service.pictures import Pictures
from browserfetch.service.replies import NotFound


def keep(pictures, data, **headers):
    raw = [(b"host", b"testserver"), *((k.encode(), v.encode()) for k, v in headers.items())]
    image = Image(data=data, media_type="image/png", width=1, height=1)
    return pictures.url_of(image, Request({"type": "http", "headers": raw}))


def statuses(pictures, *urls):
    (app := FastAPI()).include_router(pictures.router)
    app.add_exception_handler(NotFound, lambda _, error: Response(None, error.http_status))
    with TestClient(app) as client:
        return [client.get(url).status_code for url in urls]


def test_the_oldest_go_when_there_is_no_room():
    pictures = Pictures(max_bytes=10)
    urls = [keep(pictures, b"same") for _ in range(3)]
    assert statuses(pictures, *urls) == [404, 200, 200]


def test_they_expire():
    pictures = Pictures(seconds=0)
    assert statuses(pictures, keep(pictures, b"a")) == [404]


def test_behind_a_proxy_that_ends_tls():
    url = keep(Pictures(), b"a", **{"x-forwarded-proto": "https"})
    assert url.startswith("https://testserver/pictures/")
