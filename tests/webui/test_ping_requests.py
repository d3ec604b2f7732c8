"""Which pings are queued: by `/api/refresh` with a token, and by `/indexnow` with a key."""

import time

import pytest
from msgspec import json

from indexer.admin import removals
from indexer.admin.status import status
from indexer.admin.why import why
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import update
from indexer.lifecycle.rules import adopt_settings
from indexer.lifecycle.runs import save_reached
from indexer.model.visit import NOWHERE
from indexer.sources import indexnow
from indexer.store import pings
from indexer.store.crawl_runs import CrawlRun, CrawlState
from indexer.store.revisits import Reach
from indexer.urls.identity import page_id
from tests.support.loopback import page
from tests.support.people import with_token
from tests.support.product import ORIGIN
from tests.support.pushing import push

DOCS, KEY = f"{ORIGIN}/docs/", "0123456789abcdef"


def crawled(scavo, start, root=None, **options):
    """Stores the start as a crawl with these options would. A complete one has a root."""
    adopt_settings(scavo.store, scavo.settings)
    visit = extract(Source(start, page(start, "text").encode(), "text/html"))
    with scavo.store.writing() as connection:
        run = CrawlRun.begin(connection, "site", start, json.encode({"start": start, **options}).decode())
        save_reached(connection, run, [(page_id(start), visit, Reach(root or NOWHERE))])
        run.end(connection, CrawlState.DONE)
    update(scavo.store, scavo.settings)


def taken(scavo):
    """What a run for the site would fetch now."""
    with scavo.store.writing() as connection:
        return set(pings.take(connection, ORIGIN, 1000).values())


def check_keys(scavo, is_valid):
    with scavo.store.writing() as connection:
        for key in pings.keys_of(connection, ORIGIN):
            pings.note_check(connection, key, is_valid)


@pytest.fixture
def docs(scavo):
    crawled(scavo, DOCS, DOCS)


@pytest.fixture
def program(app):
    return with_token(app, "write")


def test_only_addresses_that_a_crawl_could_have_reached_are_queued(scavo, docs, program):
    crawled(scavo, f"{ORIGIN}/news/", max_pages=5, exclude=["/old/"])
    crawled(scavo, f"{ORIGIN}/alone/page", depth=0)
    crawled(scavo, f"{DOCS}removed", DOCS)
    removals.remove(scavo.store, scavo.settings, f"{DOCS}removed", subtree=False)
    removals.exclude(scavo.store, scavo.settings, f"{DOCS}excluded/")
    push(scavo, "/docs/pushed", "text")
    good = [f"{ORIGIN}/{path}" for path in ("docs/new", "news/new", "alone/page")]
    paths = ("", "docs-old/a", "docs/../a", "docs/..%2Fa", "docs/..;/a", "news/old/a", "alone/other")
    bad = [f"{ORIGIN}/{path}" for path in (*paths, "docs/removed", "docs/excluded/a", "docs/pushed")]
    bad += [
        "https://other.example/docs/a",
        f"{ORIGIN}:8443/docs/a",
        "http://example.org/docs/a",
        "file:///docs/",
    ]

    answer = program.post("/api/refresh", json={"urls": bad + good})

    assert (answer.status_code, answer.json["queued"]) == (207, 3)
    assert [each["url"] for each in answer.json["refused"]] == bad
    assert status(scavo.home, scavo.settings, scavo.store).pings == 3
    assert "it was pinged" in why(scavo.store, scavo.searcher, good[0]).verdict
    assert taken(scavo) == set(good)


def test_a_refresh_needs_a_write_token_for_the_site(app, scavo, docs, visitor):
    clients = visitor, with_token(app, "read"), with_token(app, "write", "https://other.example/")
    assert [each.post("/api/refresh", json={"urls": [DOCS]}).status_code for each in clients] == [
        401,
        403,
        403,
    ]
    assert not taken(scavo)


def test_a_refresh_takes_what_webhooks_send(scavo, docs, program):
    nested = {
        "post": {"current": {"url": f"{DOCS}4"}, "previous": {"url": f"{DOCS}5"}, "link": "https://cdn/x"}
    }
    for request in (
        {"query_string": {"url": f"{DOCS}1"}},
        {"data": {"url": f"{DOCS}2"}},
        {"data": f'{{"url": "{DOCS}3#top"}}', "content_type": "application/x-www-form-urlencoded"},
        {"json": nested},
        {"json": [f"{DOCS}6"]},
    ):
        assert program.post("/api/refresh", **request).status_code == 202
    for body in ({}, {"urls": []}, {"urls": DOCS}, {"urls": [1]}, {"title": DOCS}, 3):
        assert program.post("/api/refresh", json=body).status_code == 400
    assert taken(scavo) == {f"{DOCS}{n}" for n in range(1, 7)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_refused_address_in_a_plain_list_is_named(scavo, docs, program, encoding):
    body = json.encode([f"{DOCS}a", "https://other.example/"]).decode().encode(encoding)
    answer = program.post("/api/refresh", data=body, content_type="application/x-www-form-urlencoded")
    assert (answer.status_code, [each["index"] for each in answer.json["refused"]]) == (207, [1])
    assert taken(scavo) == {f"{DOCS}a"}


def test_a_page_that_is_pinged_while_it_is_fetched_is_fetched_again(scavo, docs, program):
    for _ in range(2):
        program.post("/api/refresh", json={"urls": [DOCS]})
        assert taken(scavo) == {DOCS}
    program.post("/api/refresh", json={"urls": [DOCS]})
    with scavo.store.writing() as connection:
        pings.finish(connection, [page_id(DOCS)])
    assert taken(scavo) == {DOCS}


def submit(visitor, *urls, **keys):
    return visitor.post("/indexnow", json={"host": "example.org", "key": KEY, "urlList": urls} | keys)


def test_indexnow_pings_wait_until_their_key_is_found(scavo, docs, visitor):
    assert visitor.get("/indexnow", query_string={"url": f"{DOCS}a", "key": KEY}).status_code == 202
    assert not taken(scavo)
    check_keys(scavo, is_valid=True)
    assert visitor.get("/IndexNow", query_string={"url": f"{DOCS}b", "key": KEY}).status_code == 200
    assert submit(visitor, f"{DOCS}c", f"{ORIGIN}/outside").status_code == 200
    assert taken(scavo) == {DOCS + name for name in "abc"}


def test_a_key_that_was_not_found_is_refused_and_may_be_tried_again_later(scavo, docs, visitor, monkeypatch):
    submit(visitor, f"{DOCS}a")
    check_keys(scavo, is_valid=False)
    assert submit(visitor, f"{DOCS}b").status_code == 403
    later = time.time() + 61
    monkeypatch.setattr(pings, "now", lambda _: later)
    assert submit(visitor, f"{DOCS}c").status_code == 202
    check_keys(scavo, is_valid=True)
    assert taken(scavo) == {f"{DOCS}c"}


def test_when_no_address_is_taken_the_status_tells_the_cause(docs, app):
    program, unknown, pushed = with_token(app, "write"), "https://other.example/", f"{DOCS}pushed"
    program.put("/api/documents", json={"url": pushed, "text": "Snow"})
    cases = [unknown], [pushed], [pushed, unknown], [unknown, "docs/a"]
    statuses = [program.post("/api/refresh", json={"urls": urls}).status_code for urls in cases]
    assert statuses == [404, 409, 404, 400]


def test_indexnow_answers_with_the_statuses_of_the_protocol(scavo, visitor):
    assert submit(visitor, DOCS).status_code == 403
    scavo.configure('[[site]]\nurl = "https://staff.example.org/"\ncrawl.public = false')
    crawled(scavo, DOCS, DOCS)
    crawled(scavo, "https://staff.example.org/", "https://staff.example.org/")
    answers = {
        400: [
            visitor.get("/indexnow"),
            visitor.post("/indexnow", data="{"),
            submit(visitor),
            submit(visitor, "docs/a"),
            submit(visitor, DOCS, key=None),
        ],
        403: [
            submit(visitor, "https://other.example/", host="other.example"),
            submit(visitor, "https://staff.example.org/", host="staff.example.org"),
            submit(visitor, f"{ORIGIN}/outside"),
        ],
        422: [
            submit(visitor, DOCS, key="short"),
            submit(visitor, DOCS, key="../../../../etc"),
            submit(visitor, DOCS, host="other.example"),
            submit(visitor, DOCS, "https://other.example/docs/"),
            submit(visitor, DOCS, keyLocation=f"https://other.example/{KEY}.txt"),
            submit(visitor, DOCS, keyLocation=f"{DOCS}uploads/{KEY}.txt"),
            submit(visitor, DOCS, keyLocation=f"{DOCS}echo?text={KEY}.txt"),
            submit(visitor, DOCS, keyLocation=f"{ORIGIN}/anything.txt"),
        ],
        202: [
            submit(visitor, DOCS, keyLocation=f"{DOCS}my-key.txt"),
            submit(visitor, DOCS, host="Example.org"),
        ],
    }
    for expected, given in answers.items():
        assert [(each.status_code, each.is_json) for each in given] == [(expected, True)] * len(given)


def test_trying_many_keys_is_stopped_and_spares_the_valid_one(scavo, docs, visitor):
    submit(visitor, DOCS)
    check_keys(scavo, is_valid=True)
    answers = [submit(visitor, DOCS, key=f"wrong-key-{n}") for n in range(indexnow.CHECKS_A_MINUTE + 1)]
    assert [each.status_code for each in answers[-2:]] == [202, 429]
    assert answers[-1].headers["Retry-After"] == "60"
    assert submit(visitor, DOCS).status_code == 200


def test_a_key_has_only_so_many_pages_fetched_in_a_minute(scavo, docs, visitor, monkeypatch):
    moment = time.time() // 60 * 60 + 30
    for module in (pings, indexnow):
        monkeypatch.setattr(module, "now", lambda _: moment)
    monkeypatch.setattr(indexnow, "MAX_ITEMS", 200)
    for _ in range(3):  # pages that wait already cost nothing
        assert submit(visitor, *(f"{DOCS}{n}" for n in range(150))).status_code == 202
    assert submit(visitor, f"{DOCS}more", keyLocation=f"{DOCS}{KEY}.txt").status_code == 202
    assert submit(visitor, *(f"{DOCS}{n}" for n in range(150, 300))).status_code == 429
    check_keys(scavo, is_valid=True)
    assert len(taken(scavo)) == indexnow.PAGES_A_MINUTE
