"""`python -m benchmarks.tantivy_server INDEX`: the least API over tantivy, behind Scavo's own server."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import Flask, Response, request
from msgspec import json

from benchmarks.querying import tantivy_engine
from webui import server


@contextmanager
def _open_app() -> Iterator[Flask]:
    app, search = Flask(__name__), tantivy_engine(Path(sys.argv[1]))

    @app.get("/api/search")
    def answer() -> Response:
        return Response(json.encode(search(request.args["q"])), content_type="application/json")

    yield app


listener = server.listen("127.0.0.1", 0)
print(f"Search at http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
server.serve(_open_app, listener)
