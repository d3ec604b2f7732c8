"""Crawls that repeat."""

import time

from indexer.jobs import queue, schedules
from tests.support.commands import run


def test_a_schedule_adds_one_job_however_many_runs_were_missed(scavo, monkeypatch):
    run(scavo, "schedule", "example.org/law/", "--every", "week", "--at", "4:30", "--depth", "2")
    run(scavo, "schedule", "example.org/news/", "--every", "hour", "--at", "00:15", "--only-due")
    weekly, hourly = schedules.schedules(scavo.store)
    assert 0 < hourly.next_at - time.time() <= 3600
    assert 0 < weekly.next_at - time.time() <= 25 * 3600
    schedules.enqueue_due(scavo.store)
    assert not queue.recent_jobs(scavo.store)
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: weekly.next_at + 20 * 86400)
        schedules.enqueue_due(scavo.store)
    assert [(job.task, job.arguments) for job in queue.recent_jobs(scavo.store)] == [
        ("refresh", {"start": "example.org/news/"}),
        ("site", {"start": "example.org/law/", "depth": "2"}),
    ]
    then = schedules.schedules(scavo.store)[0].next_at
    assert round((then - weekly.next_at) / 86400) == 21
    assert time.strftime("%H:%M", time.localtime(then)) == "04:30"


def test_a_time_that_no_clock_shows_is_refused(scavo):
    assert "like 03:00" in run(scavo, "schedule", "example.org", "--at", "25:00", status=2)


def test_an_address_has_one_schedule_with_or_without_its_scheme(scavo):
    assert run(scavo, "schedule", "example.org").startswith("example.org  every day")
    (line,) = run(scavo, "schedule", "http://example.org/", "--every", "week").splitlines()
    assert line.startswith("http://example.org/  every week")
    assert "no schedules" in run(scavo, "schedule", "example.org", "--remove")
