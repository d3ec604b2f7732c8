"""A site's page, crawling a site again, deleting and allowing, and what jobs and schedules say of themselves."""

from contextlib import contextmanager

import pytest

from indexer.admin import directory, removals
from indexer.jobs import queue, schedules
from indexer.jobs.wakeup import worker_file
from indexer.model.visit import Outcome
from indexer.processes.file_locks import file_lock
from indexer.store import jobs
from tests.support.commands import run
from tests.support.crawls import crawl, make_due, pages_of
from tests.support.loopback import page, redirect, urlset
from tests.support.pages import MARKUP, assert_inert, hits, link, parsed, text_of
from tests.support.product import ORIGIN


def queued(scavo):
    return [(job.task, job.arguments) for job in reversed(queue.recent_jobs(scavo.store))]


def follow(admin, shown, text):
    return parsed(admin.client.get(link(shown, text)))


def test_a_sites_page_shows_its_health_and_nothing_of_its_neighbour(scavo, admin):
    scavo.configure(f"[[site]]\nurl = '{ORIGIN}/law/'\nname = '''{MARKUP} '''")
    answers = {"/law/": page("Law", "the school", ["lost", "/art/lost"]), "/art/": page("Art", "the studio")}
    crawl(
        scavo, answers | {"/law/lost": Outcome.GONE, "/art/lost": Outcome.GONE, "/art/slow": Outcome.FAILED}
    )
    schedules.set_schedule(scavo.store, f"{ORIGIN}/law/", "week", "04:00", on="Friday")
    shown = follow(admin, admin.see("/sites"), MARKUP)
    assert_inert(shown)
    assert text_of(shown, ".figures").startswith("1 searchable page 0 could not be read 1 broken link")
    assert text_of(shown, "#broken td") == "example.org/law/lostit is gone example.org/law/"
    assert "every week on Friday at 04:00" in text_of(shown)
    assert "/art/" not in text_of(shown)


@pytest.mark.parametrize("path", ["/sites", f"/site?url={ORIGIN}/", f"/tree?url={ORIGIN}/"])
def test_a_site_is_crawled_again_from_its_starts_with_their_limits(scavo, admin, path):
    crawl(scavo, pages_of("/docs/", "/docs/a"), f"{ORIGIN}/docs/", max_pages=50, exclude=("/old/", "?"))
    crawl(scavo, pages_of("/blog/start"), f"{ORIGIN}/blog/start", depth=2)
    admin.press(path, "Recrawl")
    assert queued(scavo) == [
        ("site", {"start": f"{ORIGIN}/docs/", "max_pages": "50", "exclude": "/old/,?"}),
        ("site", {"start": f"{ORIGIN}/blog/start", "depth": "2"}),
    ]


@pytest.mark.slow
def test_a_refresh_with_nothing_due_says_so_and_a_recrawl_finds_the_change(scavo, serve, admin):
    site = serve({"/": page("Home", "before")})
    site.pages["/sitemap.xml"] = urlset(site.url)
    scavo.crawl(site.url)
    site.pages["/"] = page("Home", "after")
    admin.press("/sites", "Refresh what is due")
    run(scavo, "worker", "--until-idle")
    shown = admin.see("/jobs/1")
    assert "No page was due" in text_of(shown)
    admin.press(shown, "Recrawl now")
    run(scavo, "worker", "--until-idle")
    assert scavo.found("after") == {"/"}


def test_allowing_a_folder_again_brings_its_pages_back_and_crawls_for_the_rest(scavo, admin):
    crawl(scavo, pages_of("/", "/old/a", "/old/b", "/old/deleted"))
    removals.remove(scavo.store, scavo.settings, f"{ORIGIN}/old/deleted", subtree=False)
    admin.press(admin.see("/tree", url=f"{ORIGIN}/old/"), "Exclude")
    news = text_of(admin.press("/sites", "Allow again"), ".news")
    assert "Pages put back: 2. Job 1 crawls the site" in news
    assert scavo.everything() == {"/", "/old/a", "/old/b"}
    assert queued(scavo) == [("site", {"start": f"{ORIGIN}/"})]
    assert "exclude" not in run(scavo, "why", f"{ORIGIN}/old/a").splitlines()[1]


@pytest.mark.slow
def test_a_reopened_exploration_shows_what_is_excluded_and_lets_it_in_when_ticked(scavo, serve, admin):
    site = serve({"/": page("Home", links=["/law/a", "/art/b"]), "/law/a": page("A"), "/art/b": page("B")})
    law, art = f"{site.origin}/law/", f"{site.origin}/art/"
    admin.press("/sites", "Explore first", url=site.url)
    run(scavo, "worker", "--until-idle")
    admin.press("/jobs/1", "Index what is ticked", keep=[law])
    run(scavo, "worker", "--until-idle")
    assert [box.get("value") for box in admin.see("/jobs/1").cssselect("[name=keep][checked]")] == [law]
    admin.press("/jobs/1", "Index what is ticked", keep=[law, art])
    assert "exclude" not in run(scavo, "why", f"{art}b")
    run(scavo, "worker", "--until-idle")
    assert scavo.everything() == {"/", "/law/a", "/art/b"}


def test_a_folder_of_one_page_can_be_excluded(scavo, admin):
    scavo.index(pages_of("/", "/archive/"))
    admin.press(admin.see("/tree", url=ORIGIN), "Exclude from crawls", where="archive")
    assert (scavo.everything(), removals.exclusions(scavo.store)) == ({"/"}, [f"{ORIGIN}/archive/"])


def test_deleting_a_site_asks_first_and_can_be_undone_after_many_other_removals(scavo, admin):
    others = {f"https://other.example/{number}": page(f"Other {number}") for number in range(11)}
    scavo.index(pages_of("/", "/a") | others)
    sites = admin.see("/sites")
    assert "Delete example.org/ with its 2 pages" in sites.cssselect("[value=delete-branch]")[0].get(
        "data-confirm"
    )
    admin.press(sites, "Delete this site", where=ORIGIN)
    for url in others:
        removals.remove(scavo.store, scavo.settings, url, subtree=False)
    listed = follow(admin, admin.see("/sites"), "All that can be undone")
    admin.client.post(listed.forms[-1].action, data=listed.forms[-1].fields)
    assert scavo.everything() == {"/", "/a"}


def test_a_hold_suggests_keeping_the_pages_and_its_approval_can_be_undone(scavo, admin):
    paths = [f"/{number}" for number in range(12)]
    crawl(scavo, pages_of(*paths))
    crawl(scavo, dict.fromkeys(paths, Outcome.GONE), hold_share=0.3)
    shown = admin.see("/holds/1")
    assert text_of(shown, ".primary") == "Keep the pages as they are"
    assert "12 pages" in shown.cssselect("[value=approve]")[0].get("data-confirm")
    approved = admin.press(shown, "Approve")
    assert not scavo.everything()
    assert text_of(approved, ".news button") == "Undo"
    admin.press(approved, "Undo")
    assert len(scavo.everything()) == 12


def test_each_site_is_plotted_on_its_own_scale(scavo, admin):
    crawl(scavo, pages_of(*(f"/{number}" for number in range(60))))
    for paths in (["/a", "/b"], ["/c", "/d"]):
        crawl(scavo, pages_of(*paths), "https://small.example/", origin="https://small.example")
    small, large = admin.see("/").cssselect(".trends li")
    assert [text_of(each, "bdi, .number") for each in (small, large)] == ["small.example 4", "example.org 60"]
    assert [bar.get("height") for bar in small.cssselect("rect")] == ["75.0", "150.0"]


@contextmanager
def idle_worker(scavo):
    with file_lock(worker_file(scavo.home), wait=False):
        yield


def test_a_queued_job_says_what_it_waits_for(scavo, admin):
    scavo.configure("[web.jobs]\nparallel = 1")
    first = queue.find_job(scavo.store, queue.enqueue(scavo.store, "site", {"start": f"{ORIGIN}/"}))
    assert "It waits for a worker." in text_of(admin.see("/jobs/1"))
    with scavo.store.writing() as connection:
        jobs.move(connection, first, jobs.JobState.RUNNING)
    causes = [
        ("refresh", {"start": "example.org"}, "job 1, which is at work on the same site"),
        ("rebuild", {"start": f"{ORIGIN}/law/"}, "job 1, which is at work on the same site"),
        ("site", {"start": "other.example"}, "another crawl to end"),
        ("restore", {"file": "old.zip"}, "the other jobs to end"),
        ("compact", {}, "a restore"),
    ]
    with idle_worker(scavo):
        for task, arguments, cause in causes:
            key = queue.enqueue(scavo.store, task, arguments)
            for shown in (
                text_of(admin.see("/jobs"), "tbody tr:first-child"),
                run(scavo, "jobs", "show", key),
            ):
                assert f"It waits for {cause}" in shown


def test_a_turn_that_a_paused_job_blocks_is_told_of(scavo, admin):
    schedules.set_schedule(scavo.store, f"{ORIGIN}/", "week")
    for _ in range(2):
        make_due(scavo)
        schedules.enqueue_due(scavo.store)
        if queue.find_job(scavo.store, 1).state == "queued":
            queue.apply_action(scavo.store, 1, "pause")
    pages = [admin.see(path) for path in ("/", "/jobs", "/jobs/1", f"/site?url={ORIGIN}")]
    for shown in (*map(text_of, pages), run(scavo, "jobs")):
        assert "was skipped, because this job is paused" in shown
    assert "skipped" not in text_of(admin.press("/jobs/1", "Resume"))


@pytest.mark.parametrize("typed", [{"depth": "2", "max_pages": "500"}, {"only_due": "on"}])
def test_a_saved_schedule_opens_with_its_values(scavo, admin, typed):
    typed |= {"url": "example.org/law/", "every": "week", "on": "Thursday", "at": "22:15"}
    listed = admin.press("/jobs", "Schedule", **typed)
    assert "every week on Thursday at 22:15" in text_of(listed, "#schedules td")
    (before,) = schedules.schedules(scavo.store)
    opened = follow(admin, listed, "Change")
    assert typed.items() <= dict(opened.forms[-1].form_values()).items()
    admin.press(opened, "Save the schedule")
    (after,) = schedules.schedules(scavo.store)
    assert (after.task, after.arguments, after.next_at) == (before.task, before.arguments, before.next_at)


@pytest.mark.slow
@pytest.mark.parametrize(("listed", "folder"), [("/physics", "/science/phys/"), ("/3.12", "/3.12/")])
def test_a_directory_entry_has_its_own_pages_after_a_redirect(scavo, serve, admin, visitor, listed, folder):
    site = serve({listed: redirect(folder, 301), folder: page("Own", "lesson one")})
    scavo.index({f"{site.origin}/other": page("Other", "lesson two")})
    key = directory.add_category(scavo.home, 0, "Science")
    admin.press(f"/directory/{key}", "Add the site", site=site.origin + listed)
    run(scavo, "worker", "--until-idle")
    assert hits(parsed(visitor.get(f"/search?q=lesson&category={key}"))) == [site.origin + folder]


@pytest.mark.slow
def test_a_directory_entry_that_redirects_temporarily_says_where_to(scavo, serve, admin, visitor):
    site = serve({"/physics/": redirect("/phys/", 302), "/phys/": page("Own", "lesson one")})
    key = directory.add_category(scavo.home, 0, "Science")
    admin.press(f"/directory/{key}", "Add the site", site=f"{site.origin}/physics/")
    run(scavo, "worker", "--until-idle")
    shown = admin.see(f"/directory/{key}")
    assert f"it redirects temporarily to {site.origin}/phys/" in text_of(shown, ".entry summary")
    admin.press(shown, "Add the site", site=f"{site.origin}/phys/")
    run(scavo, "worker", "--until-idle")
    assert hits(parsed(visitor.get(f"/search?q=lesson&category={key}"))) == [f"{site.origin}/phys/"]


def test_an_address_that_no_file_can_have_is_refused(scavo, admin):
    scavo.index({"/law/a": page("A")})
    refusal = admin.press(f"/tree?url={ORIGIN}/law/", "Exclude from crawls", 400, url="file:///a%00")
    assert "is not the address of a file" in text_of(refusal, "[role=alert]")


def test_a_long_hold_says_that_it_lists_only_some_pages(scavo, admin, monkeypatch):
    monkeypatch.setattr("webui.admin.crawls._SHOWN", 4)
    paths = [f"/law/{number}" for number in range(10)]
    crawl(scavo, pages_of(*paths))
    crawl(scavo, dict.fromkeys(paths, Outcome.GONE), hold_share=0.3)
    assert "These are 4 of 10." in text_of(admin.see("/holds/1"))
