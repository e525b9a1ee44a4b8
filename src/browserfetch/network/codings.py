"""Undoes a Content-Encoding piece by piece, and knows whether the stream came to its end.

A body that ends with its connection, or that a proxy cut and framed anew, shows the cut nowhere
else. No piece is much over a megabyte, so the reader can stop a bomb at its own limit.
"""

import sys
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from browserfetch.network.download import split_list

MAX_CODINGS = 5
_PIECE = 1024 * 1024
_STEP = 16 * 1024
"""Input is fed in steps, since a decompressor copies what is left of it at each member's end."""


class Undecodable(Exception):
    """The bytes are not what the Content-Encoding says."""


class Decoder:
    def __init__(self, content_encoding: str) -> None:
        names = [each for each in split_list(content_encoding.lower()) if each != "identity"]
        if len(names) > MAX_CODINGS:
            raise Undecodable
        # Like Chromium, pass over a name such as "utf-8" or "none", which servers do send.
        self._stages = [_CODINGS[name]() for name in reversed(names) if name in _CODINGS]

    @property
    def finished(self) -> bool:
        return all(stage.finished for stage in self._stages)

    def decode(self, data: bytes) -> Iterable[bytes]:
        pieces: Iterable[bytes] = [data]
        for stage in self._stages:
            pieces = stage.pipe(pieces)
        return pieces


class _Coding:
    finished = False
    error: type[Exception] = zlib.error

    def pipe(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        try:
            for piece in pieces:
                for start in range(0, len(piece), _STEP):
                    yield from self.decode(piece[start : start + _STEP])
        except self.error as error:
            raise Undecodable from error

    def decode(self, data: bytes) -> Iterator[bytes]:
        raise NotImplementedError


class _Zlib(_Coding):
    """A coding whose first two bytes say how to read it."""

    def __init__(self) -> None:
        self._stream: Any = None
        self._held = b""
        self._members = 0
        self._ignoring = False

    def window_bits(self, start: bytes, is_first: bool) -> int | None:
        """zlib's `wbits` for a stream with this start, or None for junk after the end."""
        raise NotImplementedError

    def decode(self, data: bytes) -> Iterator[bytes]:
        data, self._held = self._held + data, b""
        while data and not self._ignoring:
            if self._stream is None:
                if len(data) < 2:
                    self._held = data
                    self.finished = self.finished and data != b"\x1f"
                    return
                bits = self.window_bits(data[:2], self._members == 0)
                if bits is None:
                    self._ignoring = self.finished = True
                    return
                self._stream, self.finished = zlib.decompressobj(bits), False
                self._members += 1
            while piece := self._stream.decompress(data, _PIECE):
                yield piece
                if self._stream.eof:
                    break
                data = self._stream.unconsumed_tail
            data = self._stream.unused_data
            if self._stream.eof:
                self._stream, self.finished = None, True


class _Gzip(_Zlib):
    def window_bits(self, start: bytes, is_first: bool) -> int | None:
        return zlib.MAX_WBITS | 16 if is_first or start == b"\x1f\x8b" else None


class _Deflate(_Zlib):
    def window_bits(self, start: bytes, is_first: bool) -> int | None:
        if not is_first:
            return None
        # Servers send it both with and without the zlib header of RFC 1950.
        wrapped = start[0] & 0x0F == 8 and int.from_bytes(start) % 31 == 0
        return zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS


class _Brotli(_Coding):
    def __init__(self) -> None:
        import brotli  # type: ignore[import-untyped]

        self._stream, self.error = brotli.Decompressor(), brotli.error

    def decode(self, data: bytes) -> Iterator[bytes]:
        while piece := self._stream.process(data, output_buffer_limit=_PIECE // 2):
            yield piece
            data = b""
        self.finished = self._stream.is_finished()


class _Zstd(_Coding):
    def __init__(self) -> None:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        self._new_frame, self.error = zstd.ZstdDecompressor, zstd.ZstdError
        self._frame = self._new_frame()

    def decode(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._frame.eof:
                self._frame = self._new_frame()
            yield self._frame.decompress(data, _PIECE)
            while not (self._frame.needs_input or self._frame.eof):
                yield self._frame.decompress(b"", _PIECE)
            data, self.finished = self._frame.unused_data, self._frame.eof


_CODINGS: dict[str, type[_Coding]] = {
    "gzip": _Gzip,
    "x-gzip": _Gzip,
    "deflate": _Deflate,
    "br": _Brotli,
    "zstd": _Zstd,
}
