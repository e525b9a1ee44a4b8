"""The site that the stored formats were made from. Its host is fixed, as their names hold it."""

import httpx2
from sites import PROSE

from browserfetch import Fetcher, Policy, Settings

PUBLIC = {
    "/": ("Welcome", "The club meets on Fridays.", ["/docs/"]),
    "/docs/": ("Handbook", "Start here.", ["fees", "hours"]),
    "/docs/fees": ("Fees", "A ticket costs 40 crowns.", []),
    "/docs/hours": ("Hours", "The doors open at nine.", []),
    "/notes/9f8e7d6c/": ("Note", "The bonus is 7,300.", []),
}
PRIVATE = {
    "/docs/": ("Handbook", "Hello, member.", ["fees", "hours", "pay"]),
    "/docs/pay": ("Pay", "The salary is 91,000.", []),
}


class Club:
    def __init__(self):
        self.asked, self.is_up = [], True

    def fetcher(self, cache_dir):
        """It has no browser, so every request ends here and none opens a socket."""
        client = httpx2.AsyncClient(transport=httpx2.MockTransport(self.answer))
        return Fetcher(
            Policy(allow_private=["club.test", "wiki.test"]),
            Settings(cache_dir=cache_dir, chromium="no-such-browser"),
            resolver=lambda _: ["127.0.0.1"],
            http_client=client,
        )

    def answer(self, request):
        self.asked.append(request.url.path)
        is_invited = request.url.params.get("share") == "K3Y77secret"
        is_member = is_invited or "id=ada" in request.headers.get("cookie", "")
        found = (PUBLIC | PRIVATE if is_member else PUBLIC).get(request.url.path)
        if found is None or not self.is_up:
            return httpx2.Response(404 if self.is_up else 501)
        title, text, links = found
        listed = "".join(f"<p>Read <a href={link}>{link}</a> as well." for link in links)
        headers = {"Set-Cookie": "id=ada; Path=/"} if is_invited else {}
        html = f"<title>{title}</title><main><h1>{title}</h1><p>{text}{PROSE}{listed}</main>"
        return httpx2.Response(200, html=html, headers=headers | {"ETag": f'"{len(html)}"'})
