"""Screenshots as one picture at a URL, which is how Firecrawl's and Jina Reader's clients get them.

Those clients send no token for the download, so the name is the secret: random, and never logged.
Pictures are in this process's memory, for a while and up to a size.
"""

import base64
import io
import secrets
from itertools import pairwise

import PIL.Image
from cachetools import TTLCache
from fastapi import APIRouter, Request, Response

from browserfetch.errors import TooLarge
from browserfetch.results import Image, Screenshot
from browserfetch.service.replies import NotFound, own_origin

KEEP_SECONDS = 3600
MAX_BYTES = 128 * 1024 * 1024


class Pictures:
    def __init__(self, max_bytes: int = MAX_BYTES, seconds: float = KEEP_SECONDS) -> None:
        self._kept: TTLCache[str, Image] = TTLCache(
            max_bytes, seconds, getsizeof=lambda image: len(image.data)
        )
        self.router = APIRouter(include_in_schema=False)
        self.router.api_route("/pictures/{name}", methods=["GET", "HEAD"])(self._download)

    def url_of(self, image: Image, request: Request) -> str:
        if len(image.data) > self._kept.maxsize:
            raise TooLarge("The picture is too large to keep. /v1/screenshot gives it as tiles.")
        name = f"{secrets.token_urlsafe(24)}.{image.media_type.removeprefix('image/')}"
        self._kept[name] = image
        return f"{own_origin(request)}/pictures/{name}"

    async def _download(self, name: str) -> Response:
        if (image := self._kept.get(name)) is None:
            raise NotFound("The picture has expired, or another replica has it. Take it again.")
        # The client may show it in a page of its own.
        headers = {"Cross-Origin-Resource-Policy": "cross-origin"}
        return Response(image.data, headers=headers, media_type=image.media_type)


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"


def missing_tiles(shot: Screenshot) -> list[str]:
    """The warning for a picture that does not reach the end of its page."""
    if shot.next_tile is None:
        return []
    shown = f"This shows {shot.next_tile} of {shot.total_tiles} tiles."
    return [f"TRUNCATED: {shown} /v1/screenshot gives the rest."]


def joined(tiles: list[Image], quality: int | None = None) -> Image:
    """Tiles of a web page overlap and know their place; a PDF's pages go one below another.

    With a `quality` it is a JPEG.
    """
    if len(tiles) == 1 and quality is None:
        return tiles[0]
    tops = [0]
    for above, tile in pairwise(tiles):
        step = round((tile.top - above.top) * tile.scale)
        tops.append(tops[-1] + (step if 0 < step < above.height else above.height))
    width, height = max(tile.width for tile in tiles), tops[-1] + tiles[-1].height
    whole, file = PIL.Image.new("RGB", (width, height), "white"), io.BytesIO()
    for tile, top in zip(tiles, tops, strict=True):
        with PIL.Image.open(io.BytesIO(tile.data)) as picture:
            whole.paste(picture, (0, top))
    kind = "png" if quality is None else "jpeg"
    whole.save(file, kind, compress_level=3, quality=quality or 0)
    return Image(data=file.getvalue(), media_type=f"image/{kind}", width=width, height=height)
