"""The worker with real crawls, schedules, and maintenance."""

import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from zipfile import ZipFile

import pytest

from indexer.admin import crawls, removals
from indexer.admin.backup import backups
from indexer.jobs import queue, schedules
from indexer.jobs.dispatcher import Dispatcher
from indexer.jobs.wakeup import has_worker
from indexer.store import jobs
from indexer.store.database import Store
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.pages import text_of
from tests.support.product import ORIGIN, Product, free_port, scrapyd, wait_for
from webui.app import create_app

CHAIN = 40


@pytest.fixture
def slow_site(serve):
    """A chain of pages that takes its time after the third, until `hurry` is set."""
    hurry = threading.Event()

    def answer(asked):
        number = int(asked.path[1:] or 0)
        hurry.wait(0.4 * (number > 2))
        return page(
            f"Step {number}", f"word{number} of the chain", links=[f"/{number + 1}"] * (number + 1 < CHAIN)
        )

    site = serve({"/": answer} | {f"/{number}": answer for number in range(1, CHAIN)})
    site.hurry = hurry
    return site


@contextmanager
def worker(scavo):
    with scavo.start("indexer", "worker") as process:
        try:
            yield process
        finally:
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=60)[1]


def reaches(scavo, state, key=1):
    wait_for(lambda: queue.find_job(scavo.store, key).state == state)


def goes_on(site):
    asked = max(len(site.paths), 3)
    wait_for(lambda: len(site.paths) > asked)


def test_a_crawl_is_paused_resumed_and_outlives_two_workers(scavo, slow_site):
    assert "waits for" in run(scavo, "jobs", "add", slow_site.url)
    with worker(scavo):
        goes_on(slow_site)
        run(scavo, "jobs", "pause", 1)
        reaches(scavo, "paused")
        assert "level 2: 1 of 1" in run(scavo, "jobs", "show", 1)
        assert "it is paused" in run(scavo, "jobs", "pause", 1, status=2)
        run(scavo, "jobs", "resume", 1)
        goes_on(slow_site)
    assert queue.find_job(scavo.store, 1).state == "queued"
    with worker(scavo) as doomed:
        goes_on(slow_site)
        doomed.kill()
    with worker(scavo):
        wait_for(lambda: has_worker(scavo.store))
        slow_site.hurry.set()
        reaches(scavo, "done")
    assert len(scavo.everything()) == CHAIN
    assert slow_site.paths.count("/1") == 1
    assert len(crawls.crawls(scavo.store)) == 1


@pytest.mark.skipif(not shutil.which("pgrep"), reason="pgrep is absent")
def test_the_server_replaces_a_worker_that_has_died_and_takes_the_last_one_with_it(scavo):
    scavo.index({"/": page("Home")})
    with scavo.start("webui", "--port", "0") as server:
        try:
            wait_for(lambda: has_worker(scavo.store))
            os.kill(
                int(subprocess.check_output(["pgrep", "-P", str(server.pid), "-f", "worker"])), signal.SIGKILL
            )
            assert "The worker ended with status -9" in server.stderr.readline()
            queue.enqueue(scavo.store, "compact")
            reaches(scavo, "done")
        finally:
            server.terminate()
    assert not has_worker(scavo.store)


def test_a_backup_during_a_crawl_restores_and_a_cancelled_crawl_keeps_its_pages(
    scavo, slow_site, admin, tmp_path
):
    scavo.configure('[web]\ntitle = "Campus"')
    admin.press("/sites", "Crawl", url=slow_site.url)
    with worker(scavo):
        goes_on(slow_site)
        run(scavo, "backup", tmp_path / "backup.zip")
        assert "A crawl is running" in run(scavo, "restore", tmp_path / "backup.zip", status=1)
        admin.press("/jobs/1", "Cancel")
        reaches(scavo, "cancelled")
    assert {"/", "/1", "/2"} <= scavo.everything()
    assert crawls.crawls(scavo.store)[0].state == "abandoned"

    elsewhere = Product(tmp_path / "elsewhere")
    run(elsewhere, "restore", tmp_path / "backup.zip")
    assert elsewhere.found("word2") == {"/2"}
    assert elsewhere.searcher.settings().web.title == "Campus"
    assert not queue.recent_jobs(elsewhere.store)
    slow_site.hurry.set()
    run(elsewhere, "restore", tmp_path / "backup.zip")  # the restored crawl is no running one
    elsewhere.crawl(slow_site.url)
    assert len(elsewhere.everything()) == CHAIN


def test_exploring_indexes_nothing_until_the_folders_are_chosen(scavo, serve, admin):
    paths = ["/law/a", "/law/old/b", "/law-old/c", "/art/deep/d"]
    site = serve({"/": page("Home", links=paths)} | {path: page(path, f"Text of {path}") for path in paths})
    admin.press("/sites", "Explore first", url=site.host)
    run(scavo, "worker", "--until-idle")
    assert not scavo.everything()
    assert f"2  {site.origin}/law/\n" in run(scavo, "jobs", "show", 1)
    ticked = [f"{site.origin}/{folder}/" for folder in ("law", "law-old", "art/deep")]
    admin.press("/jobs/1", "Index what is ticked", keep=ticked)
    run(scavo, "worker", "--until-idle")
    assert scavo.everything() == {"/", "/law/a", "/law-old/c"}


def test_reindexing_exploring_from_a_page_and_refreshing_remove_nothing(scavo, serve, admin):
    site = serve(
        {"/": page("Home", links=["/a", "/b"]), "/a": page("A", "before"), "/b": page("B", "beside")}
    )
    scavo.crawl(site.url)
    site.pages |= {"/a": page("A", "after", links=["/1"])}
    site.pages |= {f"/{n}": page(f"Level {n}", f"level{n}", links=[f"/{n + 1}"]) for n in range(1, 5)}
    for path, button, pages in [
        ("/a", "Reindex this page", {"/", "/a", "/b"}),
        ("/a", "Explore three levels", {"/", "/a", "/b", "/1", "/2", "/3"}),
        ("/", "Refresh what is due", {"/", "/a", "/b", "/1", "/2", "/3"}),
    ]:
        admin.press(admin.see("/tree", url=site.origin + path), button)
        run(scavo, "worker", "--until-idle")
        assert queue.recent_jobs(scavo.store)[0].state == "done"
        assert (scavo.found("after"), scavo.everything()) == ({"/a"}, pages)


def test_jobs_that_were_running_when_the_machine_went_down_run_again_but_for_a_restore(scavo, serve):
    queue.enqueue(scavo.store, "site", {"start": serve({"/": page("Home", "welcome")}).url})
    queue.enqueue(scavo.store, "restore", {"file": "old.zip"})
    with Store(scavo.home) as store, store.writing() as connection:
        for job in jobs.latest(connection):
            jobs.move(connection, job, jobs.JobState.RUNNING, started_at=time.time())
    run(scavo, "worker", "--until-idle")
    assert scavo.everything() == {"/"}
    assert "worker stopped before this restore" in run(scavo, "jobs", "show", 2)


def test_a_failed_crawl_says_why(scavo, serve, admin):
    admin.press("/sites", "Crawl", url=serve().url)
    run(scavo, "worker", "--until-idle")
    shown = text_of(admin.see("/jobs/1"))
    assert "failed" in shown
    assert "404" in shown


def test_a_scrapyd_runs_the_crawls_when_one_is_set(scavo, slow_site, tmp_path):
    port = free_port()
    scavo.configure(f'[web.jobs]\nscrapyd = "http://127.0.0.1:{port}"')
    run(scavo, "jobs", "add", slow_site.url)
    run(scavo, "worker", "--until-idle")
    assert "Cannot use the scrapyd" in run(scavo, "jobs", "show", 1)

    with scrapyd(tmp_path, scavo.environment | {"SCAVO_HOME": str(tmp_path / "unused")}) as address:
        scavo.configure(f'[web.jobs]\nscrapyd = ["http://127.0.0.1:{port}", "{address}"]')
        run(scavo, "jobs", "resume", 1)
        with worker(scavo):
            goes_on(slow_site)
            run(scavo, "jobs", "pause", 1)
            reaches(scavo, "paused")
            slow_site.hurry.set()
            run(scavo, "jobs", "resume", 1)
            reaches(scavo, "done")
    assert "Took up crawl 1" in run(scavo, "jobs", "show", 1)
    assert len(scavo.everything()) == CHAIN
    assert list(tmp_path.glob("logs/scavo/site/*.log"))


def test_a_job_on_a_scrapyd_that_has_gone_says_so_and_can_be_cancelled(scavo):
    queue.enqueue(scavo.store, "site", {"start": ORIGIN})
    with Store(scavo.home) as store, store.writing() as connection:
        gone = f"http://127.0.0.1:{free_port()}"
        jobs.move(
            connection, jobs.get(connection, 1), jobs.JobState.RUNNING, started_at=time.time(), runner=gone
        )
    Dispatcher(scavo.home).step()
    assert "Cannot use the scrapyd" in run(scavo, "jobs", "show", 1)
    run(scavo, "jobs", "cancel", 1)
    Dispatcher(scavo.home).step()
    assert queue.find_job(scavo.store, 1).state == "cancelled"


def test_the_worker_has_a_damaged_index_rebuilt(scavo, caplog):
    scavo.index({"/": page("Fees")})
    segment = max(scavo.home.index_path.iterdir(), key=lambda path: path.stat().st_size)
    segment.write_bytes(segment.read_bytes()[:100])
    client = create_app(scavo.home.path).test_client()
    assert client.get("/api/search?q=fees").status_code == 503
    assert "is damaged" in caplog.text
    run(scavo, "worker", "--until-idle")
    assert client.get("/api/search?q=fees").json["total"] == 1
    assert [job.task for job in queue.recent_jobs(scavo.store)] == ["rebuild"]


def test_a_schedule_adds_one_job_however_many_turns_were_missed(scavo, admin, monkeypatch):
    admin.press("/jobs", "Schedule", url="example.org/law/", every="week", at="4:30", depth="2")
    run(scavo, "schedule", "example.org/news/", "--every", "hour", "--at", "00:15", "--only-due")
    weekly, hourly = schedules.schedules(scavo.store)
    assert 0 < hourly.next_at - time.time() <= 3600
    assert 0 < weekly.next_at - time.time() <= 25 * 3600
    with Store(scavo.home) as store:
        schedules.enqueue_due(store)
        assert not queue.recent_jobs(scavo.store)
        monkeypatch.setattr(time, "time", lambda: weekly.next_at + 20 * 86400)
        schedules.enqueue_due(store)
        monkeypatch.undo()
    assert [(job.task, job.arguments) for job in queue.recent_jobs(scavo.store)] == [
        ("refresh", {"start": "example.org/news/"}),
        ("site", {"start": "example.org/law/", "depth": "2"}),
    ]
    then = schedules.schedules(scavo.store)[0].next_at
    assert round((then - weekly.next_at) / 86400) == 21
    assert time.strftime("%H:%M", time.localtime(then)) == "04:30"
    assert "like 03:00" in run(scavo, "schedule", "example.org", "--at", "25:00", status=2)
    admin.press("/jobs", "Remove", where="law")
    assert "law" not in run(scavo, "schedule")


def test_an_address_has_one_schedule_with_or_without_its_scheme(scavo):
    assert run(scavo, "schedule", "example.org").startswith("example.org  every day")
    (line,) = run(scavo, "schedule", "http://example.org/", "--every", "week").splitlines()
    assert line.startswith("http://example.org/  every week")
    assert "no schedules" in run(scavo, "schedule", "example.org", "--remove")


@pytest.fixture
def campus(scavo):
    scavo.index(
        {f"/{part}/{n}": page(f"{part} {n}", f"{part}word{n}") for part in ("law", "art") for n in range(3)}
    )


@pytest.mark.usefixtures("campus")
def test_the_admin_backs_up_compacts_and_restores(scavo, admin):
    admin.press("/maintenance", "Back up now")
    run(scavo, "worker", "--until-idle")
    (backup,) = backups(scavo.home)
    assert backup.path.stat().st_mode & 0o077 == 0
    assert (
        admin.client.get(f"/admin/backups/{backup.path.name}", buffered=True).data == backup.path.read_bytes()
    )
    removals.remove(scavo.store, scavo.settings, f"{ORIGIN}/law/", subtree=True)
    scavo.home.synonyms_file.write_text("later, afterwards")
    assert "Searchable pages: 3" in run(scavo, "compact")
    assert not [path for path in scavo.home.index_path.iterdir() if b"lawword" in path.read_bytes()]

    admin.press("/maintenance", "Restore")
    run(scavo, "worker", "--until-idle")
    assert "Restored 6 searchable pages" in text_of(admin.see("/jobs/2"))
    assert len(scavo.everything()) == 6
    assert not scavo.home.synonyms_file.exists()
    with ZipFile(backups(scavo.home)[0].path) as before:
        assert before.read("synonyms.txt") == b"later, afterwards"


@pytest.mark.usefixtures("campus")
def test_a_bad_backup_replaces_nothing_and_a_good_one_replaces_a_damaged_store(scavo, tmp_path):
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    run(scavo, "backup", good)
    assert "exists already" in run(scavo, "backup", good, status=2)
    bad.write_bytes(good.read_bytes()[:-1000])
    assert "not a sound Scavo backup" in run(scavo, "restore", bad, status=2)
    for content in (b"", b"no database" * 100):
        with ZipFile(bad, "w") as archive:
            archive.writestr("store.sqlite", content)
        assert "not a sound Scavo backup" in run(scavo, "restore", bad, status=2)
    assert len(scavo.everything()) == 6
    scavo.home.store_file.write_bytes(b"damaged" * 1000)
    assert "Restored 6" in run(scavo, "restore", good)
    assert next(scavo.home.path.glob("backups/*-damaged/store.sqlite")).read_bytes().startswith(b"damaged")
