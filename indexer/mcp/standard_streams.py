"""MCP on standard input and output: one message a line."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from msgspec import json
from msgspec.structs import replace

from indexer.admin import tokens
from indexer.config.home import Home
from indexer.errors import InputError, ScavoError
from indexer.mcp.protocol import MAX_MESSAGE_BYTES, answer
from indexer.model.filters import Access
from indexer.search.page_text import PageText
from indexer.search.request import Request
from indexer.search.results import Results
from indexer.search.searcher import Searcher

TOKEN = "SCAVO_TOKEN"


class FolderPages:
    """The public pages of a data folder, and the private ones that a token opens."""

    def __init__(self, home: Home, token: str, catch_up: Callable[[Searcher], None]) -> None:
        """`catch_up` brings the index in line with today's rules. It runs before each use, since those may change."""
        self._home, self._token, self._catch_up = home, token, catch_up
        self._searcher = Searcher(home)
        self._access()

    def _access(self) -> Access:
        if not self._token:
            return False
        if not (who := tokens.token_caller(self._home, self._searcher.settings().web, self._token)):
            raise InputError(f"The token in {TOKEN} is wrong, or has been revoked.")
        with suppress(ScavoError):  # the data folder may be read-only
            tokens.note_use(self._home, self._token)
        return who.access

    @contextmanager
    def _using(self) -> Iterator[Access]:
        """Whoever runs the command may read why it fails, so every failure becomes the tool's."""
        try:
            self._catch_up(self._searcher)
            yield self._access()
        except ScavoError as error:
            raise InputError(str(error)) from error

    def search(self, parameters: dict[str, list[str]]) -> Results:
        with self._using() as access:
            request = Request.from_parameters(parameters, access)
            return self._searcher.search(
                replace(request, languages=(self._searcher.settings().web.language,))
            )

    def page(self, url: str, offset: int, limit: int) -> PageText | None:
        with self._using() as access:
            return self._searcher.page(url, access, offset, limit)

    def title(self) -> str:
        with suppress(ScavoError):
            return self._searcher.settings().web.title
        return ""

    def hosts(self) -> list[str]:
        """A client lists the tools once, so that must work while the index does not."""
        with suppress(InputError), self._using() as access:
            return self._searcher.catalog(access).hosts
        return []


def take_standard_output() -> BinaryIO:
    """From now on, whatever this process or its children print goes to standard error."""
    sys.stdout.flush()
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return output


def serve(pages: FolderPages, incoming: BinaryIO, outgoing: BinaryIO) -> None:
    """Answers until either stream is closed."""
    with suppress(BrokenPipeError), outgoing:
        for line in _lines(incoming):
            if (message := answer(line, pages).message) is not None:
                outgoing.write(json.encode(message) + b"\n")
                outgoing.flush()


def _lines(incoming: BinaryIO) -> Iterator[bytes]:
    """Of a line that is too long, only enough to tell so."""
    while line := incoming.readline(MAX_MESSAGE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = incoming.readline(MAX_MESSAGE_BYTES)
        if line.strip():
            yield line
