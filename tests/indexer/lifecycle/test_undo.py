"""Removing pages, and taking back a removal or a whole crawl."""

import pytest

from indexer.admin import removals
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import update
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.runs import save_visits
from indexer.model.visit import Outcome, Visit
from indexer.store import versions
from indexer.store.crawl_runs import CrawlRun
from tests.support.commands import run
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN


def crawl(scavo, answers, **facts):
    """Saves {path: a title, or None for a page that is gone} as a crawl that is not held. Returns its id."""
    visits = [
        extract(Source(ORIGIN + path, page(title, prose(path)).encode(), "text/html"))
        if title
        else Visit(ORIGIN + path, Outcome.GONE, "HTTP 404 Not Found", 404)
        for path, title in answers.items()
    ]
    with scavo.store.writing() as connection:
        run = CrawlRun.begin(connection, "site", f"{ORIGIN}/")
        run.note(connection, **facts)
        save_visits(connection, run, visits)
    finalize(scavo.store, run, (), hold_share=1)
    update(scavo.store, scavo.settings)
    return run.id


def titles(scavo):
    hits = scavo.search("not nowordatall", mode="boolean", fold=0).hits
    return {hit.url.removeprefix(ORIGIN): hit.title for hit in hits}


FIRST = {"/edited": "First", "/gone": "First", "/same": "First"}


def test_a_crawl_is_undone_whole(scavo):
    crawl(scavo, FIRST)
    second = crawl(scavo, {"/edited": "Second", "/gone": None, "/same": "First", "/new": "Second"})
    said = run(scavo, "undo", "--crawl", second)
    assert said == "Pages put back: 2. Pages that it had added, taken out: 1.\n"
    assert titles(scavo) == FIRST
    assert "undone" in run(scavo, "crawls")


def test_an_undo_can_be_undone(scavo):
    crawl(scavo, FIRST)
    run(scavo, "undo", "--crawl", crawl(scavo, {"/edited": "Second", "/new": "Second"}))
    run(scavo, "undo", removals.removals(scavo.store)[0].id)
    assert titles(scavo) == FIRST | {"/edited": "Second", "/new": "Second"}


@pytest.mark.parametrize("newest_first", [True, False])
def test_two_bad_crawls_are_undone_in_either_order(scavo, newest_first):
    crawl(scavo, FIRST)
    second = crawl(scavo, {"/edited": "Second", "/gone": None, "/new": "Second"})
    third = crawl(scavo, {"/edited": "Third", "/gone": "Third", "/new": "Third"})
    for crawl_id in sorted([second, third], reverse=newest_first):
        run(scavo, "undo", "--crawl", crawl_id)
    assert titles(scavo) == FIRST


def test_undoing_a_crawl_keeps_what_a_later_one_found(scavo):
    crawl(scavo, FIRST)
    second = crawl(scavo, {"/edited": "Second"})
    crawl(scavo, {"/edited": "Third"})
    assert "a later crawl has changed them: 1." in run(scavo, "undo", "--crawl", second)
    assert titles(scavo)["/edited"] == "Third"


def test_undo_puts_nothing_into_an_excluded_branch(scavo):
    crawl(scavo, {"/hr/pay": "Pay", "/hr/leave": "Leave", "/news": "News"})
    removal = removals.remove(scavo.store, scavo.settings, f"{ORIGIN}/hr/pay", subtree=False)
    run(scavo, "exclude", f"{ORIGIN}/hr/")
    assert "Still out of searches" in run(scavo, "undo", removal.id)
    assert titles(scavo) == {"/news": "News"}
    assert "is excluded" in run(scavo, "why", f"{ORIGIN}/hr/pay")


@pytest.mark.parametrize("typed", ["/team/", "/team/index.html"])
def test_a_removed_page_is_not_found_under_its_other_spelling(scavo, typed):
    team = page("Team", prose("team"))
    scavo.index({"/team/": team, "/team/index.html": team, "/news": page("News", prose("news"))})
    run(scavo, "remove", ORIGIN + typed)
    assert scavo.everything() == {"/news"}


def test_an_old_schedule_enters_a_branch_whose_exclusion_was_lifted(scavo):
    pages = {"/hr/pay": "Pay", "/hr/leave": "Leave"}
    crawl(scavo, pages)
    run(scavo, "remove", f"{ORIGIN}/hr/leave")
    run(scavo, "exclude", f"{ORIGIN}/hr/")
    run(scavo, "exclude", f"{ORIGIN}/hr/", "--lift")
    crawl(scavo, pages, ordered_at=1)
    assert titles(scavo) == {"/hr/pay": "Pay"}


def test_a_deletion_holds_after_it_can_no_longer_be_undone(scavo):
    crawl(scavo, {"/hr/pay": "Pay", "/news": "News"})
    removal = removals.remove(scavo.store, scavo.settings, f"{ORIGIN}/hr/", subtree=True)
    with scavo.store.writing() as connection:
        connection.exec_driver_sql(f"UPDATE removals SET at = at - {versions.REMOVED_DAYS + 1} * 86400")
        versions.expire(connection, removal.at)
    crawl(scavo, {"/hr/new": "New", "/news": "News"}, ordered_at=1)
    assert titles(scavo) == {"/news": "News"}
    assert "Nothing has been removed" in run(scavo, "undo")
    assert "There is no removal" in run(scavo, "undo", removal.id, status=2)
