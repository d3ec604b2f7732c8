"""Zstandard at its fastest level, for the store and the index."""

from threading import local

from zstandard import ZstdCompressor, ZstdDecompressor


class _Contexts(local):
    """One pair for each thread. Making a context costs more than compressing a small text."""

    def __init__(self) -> None:
        self.compressor, self.decompressor = ZstdCompressor(level=1), ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def decompress(data: bytes | memoryview) -> bytes:
    return _contexts.decompressor.decompress(data)
