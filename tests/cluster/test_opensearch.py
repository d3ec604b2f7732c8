"""Reaching and writing the index on OpenSearch, and what happens when that goes wrong."""

import json
from threading import Event
from urllib.parse import quote

import pytest

from indexer.engines.opensearch import client, mapping, matches
from indexer.errors import IndexUnusableError, InputError, ScavoError, UnavailableError
from indexer.indexing.update import compact, rebuild, update, update_during_crawl
from indexer.model.visit import Outcome, Visit
from indexer.search.request import Request
from indexer.search.searcher import Searcher
from indexer.store import outbox
from indexer.store.database import Store
from indexer.store.outbox import Change
from tests.support.gate import PASSWORD, USER, Gate
from tests.support.loopback import page, prose
from tests.support.opensearch import OpenSearch
from tests.support.product import ORIGIN, Product

PAGES = {f"/{n}": page(f"Notice {n}", f"late fees of kind{n}") for n in range(12)}


@pytest.fixture
def alias(index_url):
    return index_url.rpartition("/")[2]


@pytest.fixture
def gate(opensearch, tmp_path):
    with Gate(opensearch, tmp_path / "ca.pem") as gate:
        yield gate
        gate.shutdown()


def settings_for(gate, alias, password=PASSWORD, trusting=True):
    url = f"https://{USER}:{quote(password, safe='')}@127.0.0.1:{gate.server_port}/{alias}"
    return f'[index]\nurl = "{url}"\ntimeout = 60\n' + f'ca_file = "{gate.ca_file}"\n' * trusting


@pytest.fixture
def gated(scavo, gate, alias, monkeypatch):
    monkeypatch.setattr(client, "_PAUSES", (0, 0, 0))
    scavo.configure(settings_for(gate, alias))
    scavo.index(PAGES)
    return scavo


def outbox_of(scavo):
    with Store(scavo.home) as store, store.reading() as connection:
        return outbox.pending(connection, Change.DOCUMENTS).keys


def indexes_of(opensearch, alias):
    return set(opensearch.call("GET", f"/{alias}*/_alias"))


def test_the_commands_work_through_tls_and_a_password_which_they_never_show(gated, gate, alias):
    assert "Notice 3" in gated.scavo("search", "kind3").stdout
    shown = gated.scavo("status").stdout
    assert "Searchable pages: 12" in shown
    assert f"Index: https://scavo@127.0.0.1:{gate.server_port}/{alias} " in shown
    assert not gated.home.index_path.exists()


def test_faulty_credentials_or_certificates_are_named_without_the_password(gated, gate, alias):
    for settings, message in [
        (settings_for(gate, alias, password="mistaken"), "does not accept the user and password"),
        (settings_for(gate, alias, trusting=False), "is not trusted .* `index.ca_file`"),
        (settings_for(gate, alias).replace("ca.pem", "absent.pem"), "Cannot use .*absent.pem"),
        (
            settings_for(gate, alias).replace(f":{gate.server_port}/", f":{gate.behind}/"),
            "does not speak TLS",
        ),
    ]:
        gated.configure(settings)
        with pytest.raises(ScavoError, match=message) as raised:
            gated.search("fees")
        assert not isinstance(raised.value, UnavailableError)
        assert "mistaken" not in str(raised.value)
        assert "index@" not in str(raised.value)


def refusing_pages(status, times):
    """The first so many requests that hold pages are refused whole, or but for their last page, by turns."""
    turns = iter(range(times))

    def meddle(path, body, forward):
        if b'"packed"' not in body or "_bulk" not in path or (turn := next(turns, None)) is None:
            return forward(body)
        error = {"type": "refused", "reason": "no room"}
        if turn % 2:
            return status, {"error": error}
        lines = body.splitlines(keepends=True)
        taken = forward(b"".join(lines[-2:]))[1]["items"]
        return 200, {"items": [{"index": {"status": status, "error": error}}] * (len(lines) // 2 - 1) + taken}

    return meddle


def test_writes_that_the_server_is_too_busy_for_are_made_again(gated, gate):
    gate.meddle = refusing_pages(429, times=3)
    gated.index({f"/new{n}": page(f"New {n}", "fresh") for n in range(5)})
    assert gated.search("fresh").total == 5
    assert not outbox_of(gated)


@pytest.mark.parametrize(("status", "kind"), [(429, UnavailableError), (400, ScavoError)])
def test_a_refused_write_stays_in_the_outbox(gated, gate, status, kind):
    gate.meddle = refusing_pages(status, times=99)
    with pytest.raises(kind, match="no room"):
        gated.index({f"/new{n}": page(f"New {n}", "fresh") for n in range(5)})
    assert len(outbox_of(gated)) == 5
    assert gated.search("fresh").total == 0
    gate.mend()
    assert update(gated.store, gated.settings) == 17
    assert gated.search("fresh").total == 5


def test_there_is_one_writer_and_one_that_was_overtaken_overwrites_nothing(gated, gate):
    gated.save({"/0": page("Changed", "anew")})
    with Store(gated.home) as store, store.lock("index"):
        assert update_during_crawl(gated.store, gated.settings) == 0
    delayed = []

    def remember(path, body, forward):
        delayed.extend([(path, body)] * (b'"packed"' in body))
        return forward(body)

    gate.meddle = remember
    update(gated.store, gated.settings)
    gate.mend()
    gated.index({"/0": Visit(ORIGIN + "/0", Outcome.GONE)})
    ((path, body),) = delayed
    writing = client.server_of(gated.searcher.settings().index)
    late = writing.ask("POST", path, list(map(json.loads, body.splitlines())))
    assert late["items"][-1]["index"]["status"] == 409


def test_a_rebuild_switches_the_alias_and_leaves_nothing_behind(gated, gate, opensearch, alias):
    before, state, meanwhile = indexes_of(opensearch, alias), gated.searcher.index().state, set()
    assert state == Searcher(gated.home).index().state

    def search_then_fail(path, body, forward):
        if "_refresh" in path:
            meanwhile.add(Searcher(gated.home).search(Request("fees")).total)
        return (503, {}) if meanwhile and "-scavo-" in path else forward(body)

    gate.meddle = search_then_fail
    with pytest.raises(UnavailableError):
        rebuild(gated.store, gated.settings)
    gate.mend()
    assert meanwhile == {12}
    assert len(indexes_of(opensearch, alias)) == 2
    assert gated.searcher.index().state == state

    gated.save({"/0": Visit(ORIGIN + "/0", Outcome.GONE)})
    assert compact(gated.store, gated.settings) == 11
    (after,) = indexes_of(opensearch, alias)
    assert after not in before
    assert gated.searcher.index().state != state
    assert opensearch.call("GET", f"/{alias}/_count?q=word:kind0")["count"] == 0


def test_an_index_with_other_fields_is_built_again(gated):
    gated.configure(
        gated.home.settings_file.read_text() + f'[[site]]\nurl = "{ORIGIN}"\ntext.fields.who.selector = "b"'
    )
    gated.index({"/new": page("New", "by <b>Ada</b>")})
    assert gated.found("who:ada") == {"/new"}


def test_an_index_of_another_format_asks_for_a_rebuild(gated, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(mapping, "FORMAT", "later")
        with pytest.raises(IndexUnusableError, match="scavo rebuild"):
            gated.search("fees")


def test_an_index_that_is_someone_elses_is_left_alone(scavo, opensearch, index_url, alias):
    opensearch.call("PUT", f"/{alias}-orders", {"aliases": {alias: {}}})
    scavo.configure(f'[index]\nurl = "{index_url}"')
    with pytest.raises(ScavoError, match="Scavo did not make"):
        scavo.index(PAGES)
    assert indexes_of(opensearch, alias) == {f"{alias}-orders"}


def test_a_late_or_partial_answer_is_neither_shown_nor_cached(gated, gate):
    for flaw in [{"timed_out": True}, {"_shards": {"total": 2, "successful": 1, "failed": 0}}]:

        def spoil(path, body, forward, flaw=flaw):
            status, answer = forward(body)
            if b'"sort"' in body:
                answer["responses"][0] |= flaw
            return status, answer

        gate.meddle = spoil
        with pytest.raises(UnavailableError, match="only part of it answered"):
            gated.search("fees")
    gate.mend()
    assert len(gated.search("fees").hits) == 10


def test_a_server_that_does_not_answer_is_unavailable_while_the_settings_are_not(gated, gate):
    gated.configure(gated.home.settings_file.read_text().replace("timeout = 60", "timeout = 0.2"))
    released = Event()
    gate.meddle = lambda *_: (released.wait(30), (503, {}))[1]
    with pytest.raises(UnavailableError, match="does not answer"):
        gated.search("fees")
    assert gated.searcher.settings().index.timeout == 0.2
    released.set()


def test_the_facets_of_a_few_matches_are_counted_without_the_server(gated, gate, monkeypatch):
    def facets_and_requests():
        bodies = []
        gate.meddle = lambda path, body, forward: (bodies.append(body), forward(body))[1]
        facets = searcher.search(Request("fees", mode="all", facets=True)).facets
        return facets, len(bodies)

    gated.index({"/it": page("Avviso", "fees", lang="it")})
    gated.index({"/hidden": page("Hinweis", "fees", lang="de")}, private=True)
    searcher = Searcher(gated.home, cached_hits=0)
    facets_and_requests()  # the searcher learns the word's variants
    among_fetched, requests = facets_and_requests()
    assert among_fetched["language"] == {"en": 12, "it": 1}
    assert requests == 3  # the index's state, the count and the pages
    monkeypatch.setattr(matches, "MIN_CANDIDATES", 5)
    on_server, requests = facets_and_requests()
    assert on_server == among_fetched
    assert requests > 3


def test_results_past_the_deepest_are_refused(gated, monkeypatch):
    monkeypatch.setattr(matches, "MAX_WINDOW", 10)
    assert gated.search("fees", page=10**9).hits == []
    with pytest.raises(InputError, match="Only the first 10 results"):
        gated.search("fees", page=2, sort="title")


def test_search_goes_on_when_a_data_node_stops_if_there_is_a_replica(opensearch, alias, tmp_path):
    """The node that stops is not the cluster manager: of two, the one left would be no quorum."""
    opensearch.call("PUT", "/_cluster/settings", {"transient": {"cluster.routing.rebalance.enable": "none"}})
    with OpenSearch(join=opensearch) as second:
        safe, bare = Product(tmp_path / "safe"), Product(tmp_path / "bare")
        for product, name, replicas in [(safe, f"{alias}-safe", 1), (bare, f"{alias}-bare", 0)]:
            product.configure(
                f'[index]\nurl = "{second.origin}/{name}"\nnodes = ["127.0.0.1:{opensearch.port}"]\n'
                f"shards = 4\nreplicas = {replicas}\ntimeout = 60"
            )
            product.index(PAGES)
        # The stamp is to stay readable, so that it is the search that meets the missing shard.
        (kept,) = opensearch.call("GET", f"/{alias}-bare/_search_shards?routing=stamp")["shards"][0]
        for shard in opensearch.call("GET", f"/_cat/shards/{alias}-bare?format=json"):
            target = opensearch.name if int(shard["shard"]) == kept["shard"] else second.name
            if shard["node"] != target:
                move = {"index": shard["index"], "shard": shard["shard"], "from_node": shard["node"]}
                opensearch.call(
                    "POST", "/_cluster/reroute", {"commands": [{"move": move | {"to_node": target}}]}
                )
                opensearch.call("GET", "/_cluster/health?wait_for_no_relocating_shards=true&timeout=100s")
        opensearch.call("GET", f"/_cluster/health/{alias}-safe?wait_for_active_shards=8&timeout=100s")
        assert bare.search("fees").total == safe.search("fees").total == 12

        second.stop()
        assert [safe.found(f"late kind{n}") for n in range(12)] == [{path} for path in PAGES]
        safe.index({"/new": page("New", "late news")})
        assert safe.search("late").total == 13
        assert bare.searcher.index().state
        with pytest.raises(UnavailableError):
            bare.search("late")


def limiting_requests(limit):
    return lambda path, body, forward: (413, {}) if len(body) > limit else forward(body)


def test_a_request_that_is_too_large_is_sent_in_parts(gated, gate):
    gate.meddle = limiting_requests(20_000)
    gated.index({f"/new{n}": page(f"New {n}", "fresh " + prose(n)) for n in range(40)})
    assert gated.search("fresh", fold=0).total == 40
    assert not outbox_of(gated)


@pytest.mark.parametrize("indexing", [update, rebuild])
def test_a_page_that_is_too_large_is_named_and_the_rest_is_indexed(gated, gate, caplog, indexing):
    gate.meddle = limiting_requests(50_000)
    huge = " ".join(prose(n) for n in range(300))
    gated.save({"/0": page("Huge", huge), "/new": page("New", "fresh")})
    indexing(gated.store, gated.settings)
    assert f"{ORIGIN}/0 cannot be found, since it is too large" in caplog.text
    assert gated.everything() == PAGES.keys() - {"/0"} | {"/new"}
    assert not outbox_of(gated)


def test_a_crawl_names_a_page_that_is_too_large(gated, gate, serve):
    gate.meddle = limiting_requests(50_000)
    huge = " ".join(prose(n) for n in range(300))
    site = serve({"/": page("Home", '<a href="/huge">fresh</a>'), "/huge": page("Huge", huge)})
    assert "/huge cannot be found, since it is too large" in gated.crawl(site.url)
    assert gated.found("fresh") == {"/"}
