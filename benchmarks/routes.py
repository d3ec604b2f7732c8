"""What visitors, scripts and assistants ask a running server for, one request at a time, in the default mode."""

import json
import random
import shutil
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from statistics import median, quantiles
from urllib.parse import urlencode, urlsplit

from benchmarks.bench import SCAVO, Bench, ready_text, run, serving
from benchmarks.querying import queries
from indexer.config.home import Home
from indexer.model.document import Document

_REQUESTS = 200
_SEARCHES = {
    "the API": "/api/search?",
    "with facets": "/api/search?facets=1&",
    "with passages": "/api/search?passages=3&",
    "the search page": "/search?",
    "a tab of it": "/search?collection=news&",
    "the page inside another": "/embed/results?",
    "htsearch": "/cgi-bin/htsearch?",
}
_AS_ONE_TYPES = {"completion": "/api/suggest?", "the dialog": "/embed/dialog?", "the box": "/embed/box?"}

Call = tuple[str, object]
"""A path, and the JSON to post or None."""


def routes(bench: Bench) -> Iterator[str]:
    for site in bench.sites("pg", "rust", "handbook"):
        home = Home(bench.scratch("home"))
        shutil.copytree(bench.crawled(site).path, home.path, dirs_exist_ok=True)
        cost = run([*SCAVO, "enrich", "--quick"], home.path)
        yield f"{site}: the quick stage {cost.seconds:.0f} s, {cost.megabytes:.0f} MB"
        for name, calls in _calls(list(ready_text(home, 3000))).items():
            with serving(home) as (address, _):  # a new server, so that no case finds another's answers
                yield f"{site}: {name} {_spread(address, calls)}"


def _calls(pages: list[Document]) -> dict[str, list[Call]]:
    texts, chance = list(dict.fromkeys(queries(pages, 1, _REQUESTS))), random.Random(0)
    typed = dict.fromkeys(text[: chance.randint(2, len(text) + 1)] for text in texts)
    calls: dict[str, list[Call]] = {}
    for cases, asked in ((_SEARCHES, texts), (_AS_ONE_TYPES, typed)):
        for name, path in cases.items():
            parameter = "words" if name == "htsearch" else "q"
            calls[name] = [(path + urlencode({parameter: text}), None) for text in asked]
    urls = [page.record.urls[0] for page in pages[:_REQUESTS]]
    calls["one page"] = [(f"/api/page?{urlencode({'url': url})}", None) for url in urls]
    calls["MCP's search"] = [_tool("search", query=text) for text in texts]
    calls["MCP's fetch"] = [_tool("fetch", id=url) for url in urls]
    return calls


def _tool(name: str, **arguments: str) -> Call:
    parameters = {"name": name, "arguments": arguments}
    return "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}


def _spread(address: str, calls: list[Call]) -> str:
    connection, times = HTTPConnection(urlsplit(address).netloc), []
    for path, body in calls:
        started = time.perf_counter()
        if body is None:
            connection.request("GET", path)
        else:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        response.read()
        times.append((time.perf_counter() - started) * 1000)
        assert response.status in (200, 400), path  # one letter as part of a word may stand for too many
    middle, slow = median(times[1:]), quantiles(times[1:], n=20)[-1]
    return f"median {middle:.1f} ms, p95 {slow:.1f} ms, longest {max(times[1:]):.0f} ms, the first {times[0]:.0f} ms"
