import pytest
from checks import fails

from browserfetch.network.proxies import Forwarder

INNER = b"GET http://other.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n"
LOGIN = [("Proxy-Authorization", "Basic b3Vycw==")]


@pytest.mark.parametrize("step", [1, 1000])
def test_each_request_names_the_judged_host_and_a_body_stays_a_body(step):
    head = b" HTTP/1.1\r\nHost: a.test\r\nContent-Length: %d\r\n" % len(INNER)
    sent = (b"POST //b.test/?q" + head + b"Proxy-Authorization: theirs\r\n\r\n" + INNER) * 2
    forward = Forwarder("a.test", 80, LOGIN)
    written = b"".join(forward(sent[at : at + step]) for at in range(0, len(sent), step))
    login = b"Proxy-Authorization: Basic b3Vycw==\r\n\r\n"
    assert written == (b"POST http://a.test//b.test/?q" + head + login + INNER) * 2


@pytest.mark.parametrize(
    "sent",
    [
        INNER,
        b"GET @other.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: other.test\r\n\r\n",
        b"GET / HTTP/1.0\r\n\r\n",
        b"CONNECT other.test:443 HTTP/1.1\r\nHost: a.test\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: a.test\r\nUpgrade: websocket\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n" + INNER,
        b"\x16\x03\x01\x02\x00",
    ],
)
def test_nothing_else_gets_to_the_proxy(sent):
    with fails("CONNECTION_FAILED", "refuses CONNECT to port 80"):
        Forwarder("a.test", 80, LOGIN)(sent)
