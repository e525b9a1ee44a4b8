"""Which hosts a response may set a cookie for."""

import pytest
from clients import fetches


@pytest.mark.parametrize(
    ("host", "domain", "neighbour", "is_sent"),
    [
        ("a.github.io", "github.io", "b.github.io", False),
        ("a.github.io", ".GitHub.IO", "b.github.io", False),
        ("a.co.uk", "co.uk", "b.co.uk", False),
        ("a.xn--55qx5d.cn", "xn--55qx5d.cn", "b.xn--55qx5d.cn", False),
        ("a.s3.amazonaws.com", "amazonaws.com", "b.s3.amazonaws.com", False),
        ("10.1.0.1", "0.1", "10.2.0.1", False),
        ("www.a.co.uk", "a.co.uk", "docs.a.co.uk", True),
        ("a.github.io", "a.github.io", "docs.a.github.io", True),
        ("www.corp.test", "corp.test", "docs.corp.test", True),
    ],
)
async def test_a_cookie_stays_within_its_site(site, host, domain, neighbour, is_sent):
    onward = f"http://{neighbour}:{site.port}/echo"
    site.add("/", status=302, headers={"Location": onward, "Set-Cookie": f"a=1; Domain={domain}"})
    async with fetches() as made:  # Every connection goes to loopback.
        made.names |= {host: ["10.0.0.1"], neighbour: ["10.0.0.1"]}
        await made.get(f"http://{host}:{site.port}/")
    assert site.requests("/echo")[0].headers["Cookie"] == ("a=1" if is_sent else None)
