"""Crawls that repeat. Times of day are the machine's own."""

import re
import time
from datetime import datetime, timedelta

from msgspec.structs import replace

from indexer.errors import InputError
from indexer.jobs.queue import add_once, crawl_arguments
from indexer.store import jobs
from indexer.store.database import Connection, Store
from indexer.store.jobs import Schedule
from indexer.urls.identity import typed_url

PERIODS = {
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=30),
}


def set_schedule(
    store: Store, url: str, every: str, at: str = "03:00", only_due: bool = False, **options: str | None
) -> Schedule:
    """Saves a schedule. It first runs when the clock next shows `at`; an hourly one heeds only the minutes."""
    if every not in PERIODS:
        raise InputError(f"The period must be one of {', '.join(PERIODS)}, not {every!r}.")
    if not (clock := re.fullmatch(r"([01]?[0-9]|2[0-3])[:.]([0-5][0-9])", at.strip())):
        raise InputError(f"The time must be written like 03:00, not {at!r}.")
    at = f"{int(clock[1]):02}:{clock[2]}"
    arguments = crawl_arguments(url, **({} if only_due else options))
    now = time.time()
    first = _next_run(now - 2 * 86400, at, min(PERIODS[every], PERIODS["day"]), now)
    schedule = Schedule(typed_url(url), "refresh" if only_due else "site", arguments, every, at, first, now)
    with store.writing() as connection:
        _delete(connection, url)
        jobs.save_schedule(connection, schedule)
    return schedule


def remove_schedule(store: Store, url: str) -> None:
    with store.writing() as connection:
        if not _delete(connection, url):
            raise InputError(f"{url} has no schedule.")


def _delete(connection: Connection, url: str) -> bool:
    """Deletes the URL's schedule under both schemes, since one may have been guessed."""
    rest = typed_url(url).partition(":")[2]
    return sum(jobs.delete_schedule(connection, f"{scheme}:{rest}") for scheme in ("http", "https")) > 0


def schedules(store: Store) -> list[Schedule]:
    with store.reading() as connection:
        return jobs.all_schedules(connection)


def enqueue_due(store: Store) -> None:
    """Queues a job for each schedule that is due: one, however many runs were missed."""
    now = time.time()
    with store.reading() as connection:
        due = [schedule for schedule in jobs.all_schedules(connection) if schedule.next_at <= now]
    for schedule in due:
        next_at = _next_run(schedule.next_at, schedule.at, PERIODS[schedule.every], now)
        with store.writing() as connection:
            if schedule in jobs.all_schedules(connection):  # it may have been removed just now
                add_once(connection, schedule.task, schedule.arguments, schedule.ordered_at)
                jobs.save_schedule(connection, replace(schedule, next_at=next_at))


def _next_run(earlier: float, at: str, period: timedelta, now: float) -> float:
    """Returns the first run after `now`, by the wall clock: 03:00 stays 03:00 when summer time begins."""
    hour, minute = map(int, at.split(":"))
    run = datetime.fromtimestamp(earlier).replace(minute=minute, second=0, microsecond=0)  # noqa: DTZ006
    if period >= PERIODS["day"]:
        run = run.replace(hour=hour)
    while run.timestamp() <= now:
        run += period
    return run.timestamp()
