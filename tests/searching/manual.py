"""A small manual: a front page, an index, some topics, and many pages that say nothing."""

from sites import PROSE

TOPICS = {
    "retries": "<p>A failed upload is retried three times. For example:<pre>retries = 3</pre>",
    "limits": "<dl><dt id=MAX-DEPTH>max_depth<dd>Jobs that may wait. The default is 512.</dl>",
    "colours": "<p>Output is tinted on a terminal, not in a file. See <a href=retries>the other page</a>.",
}


class Manual:
    def __init__(self, site, filler=40):
        self.site, self.url = site, f"{site.url}/docs/"
        names = [*(f"note-{n}" for n in range(filler)), "retries", "colours"]
        links = "".join(f"<li><a href={name}>{name.title()}</a>" for name in names)
        self.put(
            "", "Spooler", f"<ul>{links}</ul><p><a href=terms>Index</a> <a href=/blog>Blog</a>"
        )
        self.put("terms", "Index", "<p>max_depth setting, <a href=limits#MAX-DEPTH>Queues</a>")
        for n in range(filler):
            self.put(f"note-{n}", f"Note {n}", f"<p>Remark number {n}.")
        for name, html in TOPICS.items():
            self.put(name, name.title(), html)

    def put(self, name, title, html):
        body = f"<title>{title}</title><main><h1 id=top>{title}</h1>{html}<h2>Shelves</h2>{PROSE}"
        etag = f'"{hash(body)}"'

        def answer(request):
            if request.headers.get("If-None-Match") == etag:
                request.reply(status=304, headers={"ETag": etag})
            else:
                request.reply(body, headers={"ETag": etag})

        self.site.add(f"/docs/{name}", answer)

    def asked(self):
        """The paths since this was last called."""
        paths = [each.path for each in self.site.seen]
        self.site.seen.clear()
        return paths
