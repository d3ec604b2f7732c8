"""Fills a data folder with everything that a site can have, for tests of what one site's owner learns of another."""

from typing import NamedTuple

from msgspec import json

from crawler.options import Options
from indexer.admin import accounts, crawls, mends, removals, tokens, tuning
from indexer.admin.checks import set_check
from indexer.admin.pin_states import pin_key
from indexer.admin.query_log import count_spooled, spool, spool_click
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import update
from indexer.jobs import queue, schedules
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.pushes import save_pushed
from indexer.lifecycle.runs import save_visits
from indexer.model.visit import Outcome, Visit
from indexer.sources.push_documents import PushedDocument, source_of
from indexer.store.crawl_runs import CrawlRun
from indexer.store.query_log import Click, Found, Search
from indexer.store.revisits import Reach, note_reached_by
from indexer.urls.identity import page_id
from indexer.urls.subtrees import typed_subtree
from tests.support.loopback import page, prose


class Site(NamedTuple):
    site: str
    page: str
    private_page: str
    pushed: str
    excluded: str
    owner: str
    token: str
    invitation: str
    job: int
    crawl: int
    hold: int
    removal: int
    pin: str
    word: str


def _crawl(scavo, start, visits, hold_share):
    with scavo.store.writing() as connection:
        run = CrawlRun.begin(connection, "site", start, json.encode(Options(start=start)).decode())
        save_visits(connection, run, visits)
        note_reached_by(connection, run.id, [(page_id(visit.url), Reach(start)) for visit in visits])
    finalize(scavo.store, run, (), hold_share)
    return run.id


def add_site(scavo, site, name, word):
    """Its address and names hold `name`, its texts and queries `word`, and its private page `word` + "secret"."""
    home, store = scavo.home, scavo.store
    owner = accounts.add_account(home, f"{name}-owner", "owner", [site])
    tokens.add_token(home, f"{name}-cms", "write", [site])
    paths = ["", "news", "old/a", *(f"{word}/{number}" for number in range(30))]
    htmls = {
        site + path: page(
            f"{word} {path}", f"Welcome {word} {prose(number, 20)}", links=[f"{site}{word}-lost"]
        )
        for number, path in enumerate(paths)
    }
    visits = [extract(Source(url, html.encode(), "text/html")) for url, html in htmls.items()]
    visits.append(Visit(f"{site}{word}-lost", Outcome.GONE, "not found", 404))
    crawl = _crawl(scavo, site, visits, hold_share=1.0)
    _crawl(
        scavo, site, [Visit(url, Outcome.GONE, "not found", 404) for url in list(htmls)[3:]], hold_share=0.3
    )
    scavo.save({f"{site}staff": page(f"Welcome {word}secret", f"Welcome {word}secret")}, private=True)
    with store.writing() as connection:
        pushed = PushedDocument(url=f"{site}record", title=f"{word} record", text=f"Welcome {word}")
        save_pushed(connection, [extract(source_of(pushed, scavo.settings))])
    update(store, scavo.settings)
    removal = removals.exclude(store, scavo.settings, f"{site}old/")
    schedules.set_schedule(store, site, "day", "03:00", False)
    tuning.set_pin(home, f"{word} pin", [f"{site}news"])
    set_check(home, f"{word} check", f"{site}missing", 3)
    set_check(home, f"{word} own check", f"{site}news", 3, site)
    mends.pin_page(home, f"{word} own pin", f"{site}news", site)
    mends.add_synonym(home, "dues", word, site)
    search = Search(f"{word} query", typed_subtree(site))
    spool(home, search, Found.NOTHING)
    spool_click(home, Click(search._replace(query=word), f"{site}news", 1))
    count_spooled(home, store)
    return Site(
        site=site,
        page=f"{site}news",
        private_page=f"{site}staff",
        pushed=f"{site}record",
        excluded=f"{site}old/",
        owner=owner,
        token=f"{name}-cms",
        invitation=accounts.password_link(
            home, accounts.add_account(home, f"new-{len(word)}", "reader")
        ).split("=")[1],
        job=queue.enqueue(store, "site", queue.crawl_arguments(site)),
        crawl=crawl,
        hold=max(hold.id for hold in crawls.holds(store)),
        removal=removal.id,
        pin=pin_key(scavo.settings.pin[-1]),
        word=word,
    )
