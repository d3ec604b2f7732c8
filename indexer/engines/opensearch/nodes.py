"""Sends a request to the cluster's nodes in turn, until one answers."""

import ssl
import time
from contextlib import suppress
from itertools import count
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool, make_headers
from urllib3.exceptions import HTTPError

from indexer.certificates import client_context
from indexer.config.index import IndexSettings
from indexer.errors import ScavoError

_CONNECTIONS = 16
"""So many to each node are kept open."""
_AWAY = (502, 503, 504)
_SHUNNED_SECONDS = 60
"""For so long, a node that has failed is asked only after all others."""


class Response(NamedTuple):
    status: int
    body: bytes


class Nodes:
    """Safe to share between threads. A faulty address raises ValueError."""

    def __init__(self, settings: IndexSettings) -> None:
        url = urlsplit(settings.url)
        trust = _trusting(settings.ca_file) if url.scheme == "https" else None
        self._pools = [
            HTTPSConnectionPool(
                node.hostname or "", node.port or 443, maxsize=_CONNECTIONS, ssl_context=trust
            )
            if trust
            else HTTPConnectionPool(node.hostname or "", node.port or 80, maxsize=_CONNECTIONS)
            for node in (url, *(urlsplit(f"//{node}") for node in settings.nodes))
        ]
        credentials = f"{unquote(url.username)}:{unquote(url.password or '')}" if url.username else None
        self._headers = make_headers(basic_auth=credentials, basic_auth_encoding="utf-8")
        self._turns = count()
        self._shunned_until: dict[HTTPConnectionPool, float] = {}

    def send(self, method: str, path: str, body: bytes | None, content_type: str, timeout: float) -> Response:
        """Raises urllib3's error, or gives the answer, of the last node if all fail."""
        first, moment = next(self._turns) % len(self._pools), time.monotonic()
        in_turn = self._pools[first:] + self._pools[:first]
        *others, last = sorted(in_turn, key=lambda pool: max(moment, self._shunned_until.get(pool, moment)))
        headers = self._headers | {"content-type": content_type}

        def ask(pool: HTTPConnectionPool) -> Response:
            answer = pool.urlopen(method, path, body, headers, retries=False, redirect=False, timeout=timeout)
            return Response(answer.status, answer.data)

        for pool in others:
            with suppress(HTTPError):
                if (response := ask(pool)).status not in _AWAY:
                    return response
            self._shunned_until[pool] = time.monotonic() + _SHUNNED_SECONDS
        return ask(last)


def _trusting(ca_file: str) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file) if ca_file else client_context()
    except OSError as error:
        problem = "it holds no certificate in PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise ScavoError(f"Cannot use {ca_file}, which `index.ca_file` names: {problem}.") from None
