"""browserfetch behind the HTTP client that you have. Needs `httpx`. Usage: fallback.py URL"""

import sys

import browserfetch


def read(client, url):
    """`client` is a `requests.Session()`, or an `httpx.Client(follow_redirects=True)`."""
    response = client.get(url, timeout=30)
    if response.status_code != 403:  # Some sites answer only a browser.
        response.raise_for_status()
        kind = response.headers.get("Content-Type")
        page = browserfetch.convert(response.content, kind, str(response.url))
        if all(each.code != "NOT_RENDERED" for each in page.warnings):
            return page
    return browserfetch.fetch(url)


if __name__ == "__main__":
    import httpx

    with httpx.Client(follow_redirects=True) as client:
        print(read(client, sys.argv[1]).content)
