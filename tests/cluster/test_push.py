"""Pushed documents and pings on PostgreSQL and OpenSearch, through nodes that share nothing else."""

import json
from contextlib import ExitStack
from urllib.request import Request, urlopen

import pytest

from indexer.admin import tokens
from indexer.extract.extractor import extract
from indexer.lifecycle.pushes import save_pushed
from indexer.sources.push_documents import PushedDocument, source_of
from tests.cluster.test_web_nodes import proxy
from tests.support.loopback import page, star
from tests.support.product import ORIGIN, Product, wait_for
from tests.support.pushing import push
from webui.http.connections import MAX_BODY_BYTES


@pytest.fixture
def operator(tmp_path, database, index_url, monkeypatch):
    monkeypatch.setenv("SCAVO_STORE_URL", database)
    monkeypatch.setenv("SCAVO_INDEX_URL", index_url)
    product = Product(tmp_path / "operator")
    product.configure("[index]\nreplicas = 0\n")
    product.scavo("status")
    return product


@pytest.fixture
def start_node(operator, tmp_path):
    with ExitStack() as stack:
        yield lambda name, *options: stack.enter_context(
            Product(tmp_path / name).serving("--processes=1", *options)
        )


def call(url, method="GET", body=None, token=None, padding=0):
    data = None if body is None else json.dumps(body).encode() + b" " * padding
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with urlopen(Request(url, data, headers, method=method)) as answer:
        return json.load(answer)


def total(address, query, token=None):
    return call(f"{address}api/search?mode=all&q={query}", token=token)["total"]


def test_what_is_pushed_through_the_proxy_shows_on_every_node(operator, start_node):
    token = tokens.add_token(operator.home, "cms", "write")
    nodes = [start_node(name, "--no-worker") for name in "ab"]
    documents = [
        {"url": f"{ORIGIN}/{n}", "title": f"Kettle {n}", "text": "boils", "fields": {"colour": colour}}
        for n, colour in enumerate(["Red", "Red", "Amber"])
    ]
    with proxy(*nodes) as address:
        path = f"{address}api/documents"
        assert call(f"{path}?wait=1", "PUT", documents, token, padding=MAX_BODY_BYTES)["indexed"]
        for node in nodes:
            wait_for(lambda: (total(node, "amber"), total(node, "boils&colour=Red")) == (1, 2))  # noqa: B023
        call(path, "PUT", documents[0] | {"private": True}, token)
        call(f"{path}?url={ORIGIN}/1", "DELETE", token=token)
    assert [(total(node, "boils"), total(node, "boils", token)) for node in nodes] == [(1, 2)] * 2


def test_the_leader_fetches_pings_and_indexes_what_a_lost_node_had_stored(operator, start_node, serve):
    site = serve(star(6))
    operator.crawl(site.url)
    token = tokens.add_token(operator.home, "cms", "write")
    start_node("leader")
    other = start_node("other", "--no-worker")

    site.pages |= {
        "/new": page("New", "snowfall"),
        "/told": page("Told", "hailstorm"),
        "/the-key-1.txt": "the-key-1",
    }
    del site.pages["/p1"]
    call(f"{other}api/refresh", "POST", {"urls": [f"{site.url}new", f"{site.url}p1"]}, token)
    call(f"{other}indexnow?url={site.url}told&key=the-key-1")
    wait_for(lambda: [total(other, word) for word in ("snowfall", "hailstorm", "word1")] == [1, 1, 0])

    with operator.store.writing() as connection:
        save_pushed(
            connection, [extract(source_of(PushedDocument(ORIGIN, text="orphan"), operator.settings))]
        )
    wait_for(lambda: total(other, "orphan"))


def test_documents_move_to_the_cluster_as_they_are(scavo, database, index_url):
    push(scavo, "/a", "open", fields={"shelf": "top"})
    push(scavo, "/b", "secret", private=True)
    scavo.scavo("move", "--store", database, "--index", index_url)
    moved = Product(scavo.home.path)
    moved.index({"/a": page("Crawled", "other")})
    assert moved.everything() == moved.found("open top") == {"/a"}
    assert moved.found("secret", private=True) == {"/b"}
