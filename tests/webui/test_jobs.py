"""Jobs, schedules and maintenance, as the admin's pages and the server drive them."""

import os
import shutil
import signal
import subprocess
from zipfile import ZipFile

import pytest

from indexer.admin import crawls, removals
from indexer.admin.backup import backups
from indexer.jobs import queue, schedules
from indexer.jobs.wakeup import has_worker
from tests.support.commands import run
from tests.support.jobs import CHAIN, goes_on, reaches, slow_site, worker  # noqa: F401
from tests.support.loopback import page
from tests.support.pages import text_of
from tests.support.product import ORIGIN, Product, wait_for
from webui.app import create_app

pytestmark = pytest.mark.slow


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
    scavo,
    slow_site,  # noqa: F811
    admin,
    tmp_path,
):
    scavo.configure('[web]\ntitle = "Campus"')
    admin.press("/sites", "Crawl", url=slow_site.url)
    with worker(scavo):
        goes_on(slow_site)
        run(scavo, "backup", tmp_path / "backup.zip")
        assert "Restore when it has ended" in run(scavo, "restore", tmp_path / "backup.zip", status=1)
        admin.press("/jobs/1", "Cancel")
        reaches(scavo, "cancelled")
    assert {"/", "/1", "/2"} <= scavo.everything()
    assert crawls.crawls(scavo.store)[0].state == "cancelled"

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
        ("/a", "Explore three levels", {"/", "/a", "/b"}),
        (None, "Index what is ticked", {"/", "/a", "/b", "/1", "/2", "/3"}),
        ("/", "Refresh what is due", {"/", "/a", "/b", "/1", "/2", "/3"}),
    ]:
        last_job = f"/jobs/{len(queue.recent_jobs(scavo.store))}"
        admin.press(admin.see("/tree", url=site.origin + path) if path else last_job, button)
        run(scavo, "worker", "--until-idle")
        assert queue.recent_jobs(scavo.store)[0].state == "done"
        assert (scavo.found("after"), scavo.everything()) == ({"/a"}, pages)


def test_a_failed_crawl_says_why(scavo, serve, admin):
    admin.press("/sites", "Crawl", url=serve().url)
    run(scavo, "worker", "--until-idle")
    shown = text_of(admin.see("/jobs/1"))
    assert "failed" in shown
    assert "404" in shown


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
def test_the_admin_goes_on_with_the_store_that_replaces_a_damaged_one(scavo, admin, tmp_path):
    run(scavo, "backup", tmp_path / "backup.zip")
    admin.see("/jobs")
    scavo.home.store_file.write_bytes(b"damaged" * 1000)
    assert "Cannot use the store" in text_of(admin.see("/jobs", 503))
    run(scavo, "restore", tmp_path / "backup.zip")
    admin.press("/maintenance", "Rebuild now")
    assert "queued" in run(scavo, "jobs")


def test_the_admin_adds_and_removes_a_schedule(scavo, admin):
    admin.press("/jobs", "Schedule", url="example.org/law/", every="week", at="4:30", depth="2")
    (weekly,) = schedules.schedules(scavo.store)
    assert (weekly.every, weekly.at) == ("week", "04:30")
    assert weekly.arguments == {"start": "example.org/law/", "depth": "2"}
    admin.press("/jobs", "Remove", where="law")
    assert "law" not in run(scavo, "schedule")
