"""Undoing a crawl from the admin, and scheduling no more of a site than was added."""

import time
from urllib.parse import unquote

import pytest

from indexer.admin import crawls, removals
from indexer.admin.backup import back_up, new_name
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.jobs import queue, schedules
from indexer.lifecycle.runs import save_visits
from indexer.model.visit import Outcome
from tests.support.commands import run
from tests.support.crawls import begin, crawl, make_due, pages_of
from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, link, parsed, text_of
from tests.support.product import ORIGIN

pytestmark = pytest.mark.slow


@pytest.fixture
def crawled_twice(scavo):
    crawl(scavo, pages_of("/", "/edited", "/gone", "/closed"))
    changes = {"/edited": page("Edited", "after"), "/new": page("New", "added")}
    crawl(scavo, changes | {"/gone": Outcome.GONE, "/closed": Outcome.CLOSED})
    assert scavo.everything() == {"/", "/edited", "/new"}
    return scavo


def questions(shown):
    return [form.get("data-confirm") for form in shown.cssselect("form[data-confirm]")]


@pytest.mark.parametrize("path", ["/", "/crawls", "/crawls/2", "/sites"])
def test_a_crawl_is_undone_whole_after_a_question(crawled_twice, admin, path):
    shown = admin.see(path)
    assert questions(shown)[0].startswith("Undo the whole crawl of example.org")
    news = text_of(admin.press(shown, "Undo"), ".news")
    assert "Pages put back: 2. Pages that it had added, taken out: 1." in news
    assert crawled_twice.everything() == crawled_twice.found("before") == {"/", "/edited", "/gone"}


def test_an_undone_crawl_is_shown_so_and_is_not_undone_twice(crawled_twice, admin):
    before = admin.see("/crawls/2")
    after = admin.press(before, "Undo this crawl")
    assert "This crawl was undone" in text_of(after)
    assert not questions(after)
    for path in ("/", "/crawls", "/sites"):
        assert text_of(admin.see(path), ".state").startswith("undone")
    assert "It was put back: crawl 2 was undone" in text_of(admin.see("/why", url=f"{ORIGIN}/edited"))
    assert "undone already" in text_of(admin.press(before, "Undo this crawl", 400), "[role=alert]")


def test_closed_pages_are_counted_listed_and_explained(crawled_twice, admin):
    listed = parsed(admin.client.get(link(admin.see("/crawls/2"), "1 closed")))
    assert text_of(listed, "tbody td") == "example.org/closed closed it is closed"
    dashboard = admin.see("/")
    assert [cell.text for cell in dashboard.cssselect("tbody td.number")[:4]] == ["1", "1", "1", "1"]
    assert "1 closed" in text_of(dashboard, "rect title")
    assert "closed to the public" in text_of(admin.see("/why", url=f"{ORIGIN}/closed"))


def test_no_undo_is_offered_for_a_crawl_that_is_old_or_running_or_did_nothing(scavo, admin):
    crawl(scavo, pages_of("/"), started_at=time.time() - 31 * 86400)
    crawl(scavo, pages_of("/"))
    running = begin(scavo, depth=1)
    with scavo.store.writing() as connection:
        save_visits(
            connection, running, [extract(Source(f"{ORIGIN}/a.txt", b"new", content_type="text/plain"))]
        )
    shown = admin.see("/crawls")
    assert not questions(shown)
    token = {"csrf_token": shown.forms[0].fields["csrf_token"]}
    for key, reason in ((1, "more than 30 days old"), (3, "is running"), (4, "There is no crawl 4")):
        assert reason in text_of(parsed(admin.client.post(f"/admin/crawls/{key}/undo", data=token), 400))


def test_the_list_reaches_every_crawl(scavo, admin):
    crawl(scavo, pages_of("/"), start=f"{ORIGIN}/{MARKUP}")
    for number in range(50):
        begin(scavo, f"{ORIGIN}/{number}/")
    first = parsed(admin.client.get(link(admin.see("/"), "All crawls")))
    second = parsed(admin.client.get(link(first, "Next")))
    assert_inert(second)
    assert "onerror" in questions(second)[0]
    assert text_of(admin.see("/crawls", page=10**30)) == text_of(second)
    admin.press(second, "Undo")
    assert not scavo.everything()


def test_undoing_a_held_crawl_ends_its_hold(scavo, admin):
    paths = [f"/{number}" for number in range(30)]
    crawl(scavo, pages_of(*paths))
    crawl(scavo, dict.fromkeys(paths, Outcome.GONE), hold_share=0.3)
    assert "30 pages would change or go" in text_of(admin.see("/holds/1"))
    assert "is held" not in text_of(admin.press("/", "Undo"))
    assert len(scavo.everything()) == 30


def test_an_exclusion_with_a_star_is_listed_explained_and_lifted(scavo, admin):
    scavo.index(pages_of("/courses/", "/courses/?year=1"))
    removals.exclude(scavo.store, scavo.settings, f"{ORIGIN}/courses/?*")
    assert "is excluded" in text_of(admin.see("/why", url=f"{ORIGIN}/courses/?year=1"))
    assert "courses/?*" in text_of(admin.see("/sites"), "td")
    assert "Excluded from crawls" not in text_of(admin.press("/sites", "Allow again"))
    assert not removals.exclusions(scavo.store)


def test_a_restore_tells_what_stays_hidden(scavo, admin):
    scavo.index(pages_of("/", "/old/a", "/staff/pay"))
    back_up(scavo.store, new_name(scavo.home))
    removals.exclude(scavo.store, scavo.settings, f"{ORIGIN}/old/")
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}/staff/"\ncrawl.public = false\n')
    admin.press("/maintenance", "Restore")
    run(scavo, "worker", "--until-idle")
    report = text_of(admin.see("/jobs/1"), "pre")
    assert "scavo.toml stays as it was" in report
    assert f"{ORIGIN}/old/ stays excluded" in report
    assert admin.client.application.test_client().get("/healthz").json == {"pages": 1}


def offered(admin):
    """The schedule links of the list of sites: what each says, and what it fills in."""
    links = admin.see("/sites").cssselect("a[href$='#schedules']")
    return {
        each.text_content(): unquote(each.get("href")).partition("?url=")[2].partition("#")[0]
        for each in links
    }


def test_scheduling_and_refreshing_a_site_added_as_a_folder_keep_to_that_folder(scavo, serve, admin):
    site = serve({"/": page("Home", links=["/docs/"]), "/docs/": page("Docs", links=["/"])})
    scavo.crawl(f"{site.origin}/docs/")
    site.pages |= {"/docs/": page("Docs", links=["/", "/docs/new"]), "/docs/new": page("New")}
    admin.press(parsed(admin.client.get(link(admin.see("/sites"), "Set one for /docs/"))), "Schedule")
    admin.press("/sites", "Refresh what is due")
    make_due(scavo)
    run(scavo, "worker", "--until-idle")
    assert [job.state for job in queue.recent_jobs(scavo.store)] == ["done", "done"]
    assert scavo.everything() == {"/docs/", "/docs/new"}
    assert offered(admin) == {"every day for /docs/": f"{site.origin}/docs/"}


def test_each_folder_is_offered_as_it_was_added(scavo, admin):
    crawl(scavo, pages_of("/docs/", "/docs/api/"), "http://www.example.org/docs/")
    crawl(scavo, pages_of("/docs/api/"), f"{ORIGIN}/docs/api/")
    crawl(scavo, pages_of("/blog/start"), f"{ORIGIN}/blog/start", depth=2)
    crawl(scavo, pages_of("/deleted/"), f"{ORIGIN}/deleted/")
    removals.remove(scavo.store, scavo.settings, f"{ORIGIN}/deleted/", subtree=True)
    crawl(scavo, pages_of("/"), depth=0, force=True)
    begin(scavo, explore=True)
    assert offered(admin) == {
        "Set one for /docs/": f"{ORIGIN}/docs/",
        "Set one for /blog/start": f"{ORIGIN}/blog/start&depth=2",
    }
    admin.press(parsed(admin.client.get(link(admin.see("/sites"), "/blog/start"))), "Schedule")
    assert [each.arguments["depth"] for each in schedules.schedules(scavo.store)] == ["2"]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [(["/a/b/one", "/a/b/c/two"], "/a/b/"), (["/only"], "/only&depth=0"), (["/a/one", "/b/two"], "/")],
)
def test_a_site_on_which_no_crawl_started_is_offered_as_narrowly_as_its_pages_allow(
    scavo, admin, paths, expected
):
    scavo.index(pages_of(*paths))
    assert list(offered(admin).values()) == [ORIGIN + expected]


def test_a_deleted_site_does_not_come_back_by_its_schedule_unless_that_is_undone(scavo, admin):
    crawl(scavo, pages_of("/docs/", "/docs/a"), f"{ORIGIN}/docs/")
    schedules.set_schedule(scavo.store, f"{ORIGIN}/docs/", "day")
    make_due(scavo)
    schedules.enqueue_due(scavo.store)
    deleted = admin.press("/sites", "Delete this site")
    assert not schedules.schedules(scavo.store)
    assert [job.state for job in queue.recent_jobs(scavo.store)] == ["cancelled"]
    admin.press(deleted, "Undo")
    assert offered(admin) == {"every day for /docs/": f"{ORIGIN}/docs/"}
    assert [found.state for found in crawls.crawls(scavo.store)] == ["done"]


def test_a_deleted_branch_does_not_come_back_by_its_sites_schedule(scavo, serve):
    site = serve({"/": page("Home", links=["/old/a", "/old/b"]), "/old/a": page("A"), "/old/b": page("B")})
    scavo.index({f"{site.origin}/old/a": page("A")})
    schedules.set_schedule(scavo.store, site.url, "day")
    removals.remove(scavo.store, scavo.settings, f"{site.origin}/old/", subtree=True)
    make_due(scavo)
    run(scavo, "worker", "--until-idle")
    assert scavo.everything() == {"/"}
