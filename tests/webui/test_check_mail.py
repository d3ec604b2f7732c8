"""Each break of a standing check is mailed, and a mail server that is away is reported and tried again."""

# ruff: noqa: F811
import time

import pytest

from indexer.admin import crawls, mail
from indexer.jobs import queue
from indexer.jobs.check_watch import CheckWatch
from indexer.jobs.dispatcher import Dispatcher
from indexer.model.visit import Outcome
from indexer.store import jobs
from indexer.store.admin_tables import jobs as job_table
from tests.support.commands import run
from tests.support.crawls import crawl, pages_of
from tests.support.loopback import page
from tests.support.mail import post  # noqa: F401
from tests.support.pages import text_of

pytestmark = pytest.mark.slow

CHECK = 'check = [{query = "tuition", url = "example.org/fees.html"}]'
SOUND, BROKEN = page("Fees", "Tuition is due"), page("Fees", "Nothing here")


def mails(scavo, postbox):
    """Does what the worker would with a queued `notify`."""
    queued = [job.task for job in queue.recent_jobs(scavo.store)]
    with scavo.store.writing() as connection:
        connection.execute(job_table.delete())
    if queued == ["notify"]:
        run(scavo, "notify")
    return sum("“tuition” should show" in text for text in postbox.take().values())


def test_a_check_that_breaks_twice_is_mailed_twice_whatever_broke_it(scavo, post):
    postbox, sent = post(CHECK), []
    for html in (SOUND, BROKEN, BROKEN + "still", SOUND, BROKEN):
        scavo.index({"/fees.html": html})
        CheckWatch(scavo.home).step(scavo.store)
        sent.append(mails(scavo, postbox))
    assert sent == [0, 1, 0, 0, 1]


def test_notify_alone_sees_that_a_check_was_mended(scavo, post):
    postbox, sent = post(CHECK), []
    for html in (BROKEN, SOUND, BROKEN):
        scavo.index({"/fees.html": html})
        run(scavo, "notify")
        sent.append(len(postbox.take()))
    assert sent == [1, 0, 1]


def test_a_folder_run_that_breaks_a_check_is_mailed_each_time(scavo, post, tmp_path_factory):
    postbox, folder, sent = post(CHECK), tmp_path_factory.mktemp("site"), []
    for html in (BROKEN, SOUND, BROKEN):
        (folder / "fees.html").write_text(html)
        said = run(scavo, "folder", str(folder), "--url", "https://example.org/")
        sent.append((mails(scavo, postbox), "Check failed" in said))
    assert sent == [(1, True), (0, False), (1, True)]


def test_an_approval_that_breaks_a_check_is_mailed(scavo, post):
    postbox, pages = post(CHECK), pages_of(*(f"/{number}" for number in range(20))) | {"/fees.html": SOUND}
    crawl(scavo, pages)
    crawl(scavo, dict.fromkeys(pages, Outcome.GONE), hold_share=0.3)
    assert "Check failed" in run(scavo, "approve", str(crawls.holds(scavo.store)[0].id))
    assert mails(scavo, postbox) == 1


def test_the_worker_watches_the_checks(scavo, post, monkeypatch):
    post(CHECK)
    scavo.index({"/fees.html": BROKEN})
    assert queued_after(scavo, monkeypatch, seconds=0)


def queued_after(scavo, monkeypatch, seconds):
    """Whether the worker queues `notify` if the last one was so long ago."""
    monkeypatch.setattr(jobs, "last_added", lambda *_: time.time() - seconds)
    monkeypatch.setattr("indexer.jobs.dispatcher.next_job", lambda *_: None)
    Dispatcher(scavo.home).step()
    return any(job.task == "notify" for job in queue.recent_jobs(scavo.store))


@pytest.mark.parametrize("stage", ["MAIL", "RCPT", "DATA"])
def test_a_421_is_shown_on_the_dashboard_and_tried_again_soon(scavo, post, admin, monkeypatch, stage):
    postbox = post(CHECK)
    scavo.index({"/fees.html": BROKEN})
    postbox.is_busy_at = stage
    assert "it answered 421 Try later" in run(scavo, "notify", status=1)
    for path in ("/", "/notices"):
        assert "Mail could not be sent" in text_of(admin.see(path), ".problem")
    assert "Sent through" not in text_of(admin.see("/notices"))
    assert [queued_after(scavo, monkeypatch, mail.RETRY_SECONDS + by) for by in (-60, 60)] == [False, True]
    run(scavo, "notify", status=1)
    assert mail.seconds_between_runs(scavo.store) == 2 * mail.RETRY_SECONDS
    postbox.is_busy_at = None
    assert mails(scavo, postbox) == 1
    assert "Mail could not" not in text_of(admin.see("/"))
