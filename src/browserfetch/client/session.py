"""Several calls that share cookies, connections and warm tabs, as a browser's window does."""

import os

from browserfetch.client.calls import Calls


class Session(Calls):
    """Made by `Fetcher.session`. Nothing passes between it and any other session or fetch."""

    async def save(self, path: str | os.PathLike[str]) -> None:
        """Writes its cookies and storage as a Playwright storage state that only you can read."""
        self._pipeline.logins.save(path)
