"""Unpacks a response as Scrapy does, but fails one that is cut short. Scrapy would pass on the part that it got."""

import asyncio
import gzip
import zlib
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO

import brotli  # type: ignore[import-untyped]
import zstandard
from scrapy import Request
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.http import Response

from crawler.fetch.errors import CutShortError, header
from crawler.fetch.request_state import state_of

_PIECE = 16 << 10
_LARGE = 1 << 20
"""Bytes. A smaller body is checked sooner than a thread could take it over."""


class WholeBodyCompressionMiddleware(HttpCompressionMiddleware):
    async def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if (encodings := header(response, "Content-Encoding")) is None:
            return response
        encoding = encodings.rpartition(",")[2].strip().lower()
        unpacked = await super().process_response(request, response)  # which also enforces the size limit
        is_whole = _IS_WHOLE.get(encoding)
        if (
            is_whole is None
            or not isinstance(unpacked, Response)
            or not _should_hold_a_body(request, response)
        ):
            return unpacked
        # A gzip stream ends with the size of its contents, which spares most pages a second pass.
        if is_whole is _is_whole_gzip and response.body[-4:] == len(unpacked.body).to_bytes(4, "little"):
            return unpacked
        is_large = len(unpacked.body) > _LARGE
        has_ended = await asyncio.to_thread(is_whole, response.body) if is_large else is_whole(response.body)
        if not (response.body and has_ended):
            raise CutShortError(f"its {encoding} body is cut short")
        return unpacked


def _should_hold_a_body(request: Request, response: Response) -> bool:
    if request.method == "HEAD" or response.status not in (200, 203) or "download_stopped" in response.flags:
        return False
    return bool(response.body) or state_of(request).entry is not None  # an empty robots.txt is a valid one


def _is_whole_gzip(body: bytes) -> bool:
    try:
        gzip.GzipFile(fileobj=BytesIO(body)).read()
    except EOFError:
        return False
    except gzip.BadGzipFile:
        pass  # some servers add a line after the stream's end, or get its checksum wrong
    return True


def _is_whole_deflate(body: bytes) -> bool:
    for window_bits in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # with zlib's header, or without it
        decoder = zlib.decompressobj(window_bits)
        with suppress(zlib.error):
            decoder.decompress(body)
            return decoder.eof
    return False


def _is_whole_brotli(body: bytes) -> bool:
    try:
        brotli.decompress(body)
    except brotli.error:
        return False
    return True


def _is_whole_zstd(body: bytes) -> bool:
    """Whether its last frame ends. It is fed in pieces, since each frame's end copies what follows it."""
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    for start in range(0, len(body), _PIECE):
        piece = body[start : start + _PIECE]
        while piece:
            if frame.eof:
                frame = decompressor.decompressobj()
            frame.decompress(piece)
            piece = frame.unused_data
    return frame.eof


_IS_WHOLE: dict[str, Callable[[bytes], bool]] = {
    "gzip": _is_whole_gzip,
    "x-gzip": _is_whole_gzip,
    "deflate": _is_whole_deflate,
    "br": _is_whole_brotli,
    "zstd": _is_whole_zstd,
}
