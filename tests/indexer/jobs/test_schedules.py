"""Crawls that repeat."""

import time
from datetime import datetime

import pytest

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


def test_a_weekly_schedule_takes_a_weekday(scavo):
    assert "every week on Sunday at 03:00" in run(
        scavo, "schedule", "example.org", "--every", "week", "--on", "sun"
    )
    assert 0 < schedules.schedules(scavo.store)[0].next_at - time.time() <= 7 * 86400 + 3600
    assert "Only a weekly" in run(scavo, "schedule", "example.org", "--on", "Monday", status=2)
    assert "one of Monday" in run(
        scavo, "schedule", "example.org", "--every", "week", "--on", "soon", status=2
    )


@pytest.fixture
def in_rome():
    """In 2027 its clocks go from 02:00 to 03:00 on 28 March, and from 03:00 back to 02:00 on 31 October."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield patch
    time.tzset()


@pytest.mark.parametrize(
    ("made", "every", "at", "turns"),
    [
        ("03-26T12:00+01", "day", "02:30", ["27 02:30 CET", "28 03:30 CEST", "29 02:30 CEST"]),
        ("10-29T12:00+02", "day", "02:30", ["30 02:30 CEST", "31 02:30 CEST", "01 02:30 CET"]),
        ("03-20T12:00+01", "week", "02:30", ["21 02:30 CET", "28 03:30 CEST", "04 02:30 CEST"]),
        ("03-28T01:00+01", "hour", "00:15", ["28 01:15 CET", "28 03:15 CEST", "28 04:15 CEST"]),
        ("10-31T02:00+02", "hour", "00:15", ["31 02:15 CEST", "31 02:15 CET", "31 03:15 CET"]),
    ],
)
def test_a_change_of_summer_time_neither_skips_nor_repeats_a_turn(scavo, in_rome, made, every, at, turns):
    moment = datetime.fromisoformat(f"2027-{made}").timestamp()
    in_rome.setattr(time, "time", lambda: moment)
    schedules.set_schedule(scavo.store, "example.org", every, at)
    taken = []
    for _ in turns:
        moment = schedules.schedules(scavo.store)[0].next_at + 5
        taken.append(time.strftime("%d %H:%M %Z", time.localtime(moment)))
        schedules.enqueue_due(scavo.store)
    assert taken == turns
