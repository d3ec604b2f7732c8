"""`/metrics`, as Prometheus's own parser reads it."""

import os
import signal
from urllib.request import Request, urlopen

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from indexer.admin import tokens
from indexer.admin.metrics import Metric, Sample, as_text
from tests.support.people import with_token
from tests.support.product import wait_for
from tests.webui.programs_site import fill
from tests.webui.two_sites import add_site


def samples(text):
    """By the name, without its prefix, and then the values of the labels in the order of their names."""
    return {
        (each.name.removeprefix("scavo_"), *(each.labels[name] for name in sorted(each.labels))): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }


def test_searches_are_counted_and_timed_by_channel_and_outcome(scavo, app, visitor):
    fill(scavo)
    for address in ("/api/search?q=fees", "/api/search?q=zoo", "/api/search?mode=x", "/search?q=fees", "/"):
        visitor.get(address)
    search = {"name": "search", "arguments": {"query": "fees"}}
    visitor.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search})
    assert visitor.get("/metrics").status_code == 401
    found = samples(with_token(app, "read").get("/metrics").text)
    counted = {key[1:]: value for key, value in found.items() if key[0] == "searches_total" and value}
    assert counted == {("ok", "api"): 2, ("refused", "api"): 1, ("ok", "page"): 1, ("ok", "mcp"): 1}
    assert found["search_seconds_bucket", "+Inf", "api"] == found["search_seconds_count", "api"] == 3
    assert found["search_seconds_sum", "api"] > 0
    assert (found["pages",], found["site_pages", "other.example.net"]) == (5, 2)
    assert found["index_bytes",] > 0
    assert 0 <= found["index_age_seconds",] < 3600


def test_a_search_is_counted_however_it_is_sent(scavo, app, visitor):
    fill(scavo)
    assert visitor.get("/search/?q=fees").status_code == 200
    assert visitor.post("/cgi-bin/htsearch", data={"words": "fees"}, follow_redirects=True).status_code == 200
    assert samples(with_token(app, "read").get("/metrics").text)["searches_total", "ok", "page"] == 2


def test_a_token_for_one_site_learns_nothing_from_another(scavo, app, visitor):
    physics = add_site(scavo, "https://example.org/physics/", "physics", "photon")
    own = with_token(app, "read", physics.site)
    alone = own.get("/metrics").text
    add_site(scavo, "https://example.org/zoology/", "zoology", "zebra")
    visitor.get("/api/search?q=zebra")
    assert own.get("/metrics").text == alone
    mine, everything = samples(alone), samples(with_token(app, "read").get("/metrics").text)
    assert mine["last_crawl_state", physics.site, "held"] == 1
    assert (mine["jobs", "queued"], mine["held_pages",]) == (1, 30)
    assert (everything["jobs", "queued"], everything["held_pages",]) == (2, 60)
    assert everything["waiting", "pings"] == 0


def test_searches_that_fail_are_still_reported_while_the_index_is_unusable(scavo, app, visitor, serve):
    fill(scavo)
    scavo.configure(f'[index]\nurl = "{serve().origin}/scavo"')  # a server that is no OpenSearch
    assert visitor.get("/api/search?q=fees").status_code == 503
    found = samples(with_token(app, "read").get("/metrics").text)
    assert (found["up", "index"], found["up", "store"], found["searches_total", "error", "api"]) == (0, 1, 1)


def test_any_text_can_be_a_label():
    label = 'a "b" \\n\nü'
    assert samples(as_text([Metric("x", "About.", [Sample(2**40, {"site": label})])])) == {
        ("x", label): 2**40
    }


@pytest.mark.slow
def test_counts_are_summed_over_the_processes_and_outlast_them(scavo):
    fill(scavo)
    headers = {"Authorization": f"Bearer {tokens.add_token(scavo.home, 'prometheus', 'read')}"}

    def get(path):
        with urlopen(Request(address + path, headers=headers)) as answer:
            return answer.read().decode()

    with scavo.start("webui", "--port", "0", "--processes", "2", "--no-worker") as server:
        try:
            address, parent = server.stdout.readline().split()[-1], psutil.Process(server.pid)
            for total in (40, 80):
                wait_for(lambda: len(parent.children()) == 2)
                for _ in range(40):
                    get("api/search?q=fees")
                assert {samples(get("metrics"))["searches_total", "ok", "api"] for _ in range(6)} == {total}
                for child in (children := parent.children()):
                    os.kill(child.pid, signal.SIGKILL)
                wait_for(lambda old=frozenset(children): old.isdisjoint(parent.children()))
        finally:
            server.terminate()
