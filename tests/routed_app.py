"""A client-rendered site with a router of its own."""

import json

from sites import SENTENCES

NAMES = ["home", "one", "two", "three", "four", "five"]

# Each calls `draw` with the name of the page that the address now stands for.
ROUTERS = {
    "hash": ("#/", "onhashchange = route"),
    "any link": (
        "/",
        """onclick = event => {
            event.preventDefault(); history.pushState(null, '', event.target.href); route() }""",
    ),
    "back button": ("/", "onpopstate = route"),
    "none": ("/", ""),
}


def serve(site, router="hash", after="", draw="main.innerHTML = html", names=NAMES):
    """`after` runs once a page is drawn. Each start of the app asks for /start."""
    prefix, listen = ROUTERS[router]
    links = "".join(f'<a href="{prefix}{name}">{name}</a>' for name in names[1:])
    script = f"""
        fetch('/start');
        async function route() {{
            const name = (location.hash || location.pathname).split('/')[1] || 'home';
            const reply = await fetch('/text/' + name);
            const html = reply.ok ? await reply.text() : '<h1>404 - Not found</h1>';
            document.title = name;
            {draw};
            {after};
        }}
        menu.innerHTML = {json.dumps(links)};
        {listen}; route();
    """
    shell = f"<nav id=menu></nav><main id=main></main><script>{script}</script>"
    site.add("/start", "", "text/plain")
    site.add("/", shell)
    for name in NAMES:
        site.add(f"/{name}", shell)
        site.add(f"/text/{name}", text_of(name))
    return shell


def text_of(name):
    return f"<h1>{name}</h1>" + "".join(f"<p>In {name}: {each}</p>" for each in SENTENCES)
