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
    """It first runs when the clock next shows `at`; an hourly one heeds only the minutes."""
    if every not in PERIODS:
        raise InputError(f"The period must be one of {', '.join(PERIODS)}, not {every!r}.")
    if not (clock := re.fullmatch(r"([01]?[0-9]|2[0-3])[:.]([0-5][0-9])", at.strip())):
        raise InputError(f"The time must be written like 03:00, not {at!r}.")
    at = f"{int(clock[1]):02}:{clock[2]}"
    arguments = crawl_arguments(url, **({} if only_due else options))
    now = time.time()
    first = _following(now - 2 * 86400, at, min(PERIODS[every], PERIODS["day"]), now)
    schedule = Schedule(typed_url(url), "refresh" if only_due else "site", arguments, every, at, first)
    with store.writing() as connection:
        _forget(connection, url)
        jobs.save_schedule(connection, schedule)
    return schedule


def remove_schedule(store: Store, url: str) -> None:
    with store.writing() as connection:
        if not _forget(connection, url):
            raise InputError(f"{url} has no schedule.")


def _forget(connection: Connection, url: str) -> bool:
    """Under either scheme, since one may have been guessed."""
    rest = typed_url(url).partition(":")[2]
    return sum(jobs.delete_schedule(connection, f"{scheme}:{rest}") for scheme in ("http", "https")) > 0


def schedules(store: Store) -> list[Schedule]:
    with store.reading() as connection:
        return jobs.all_schedules(connection)


def enqueue_due(store: Store) -> None:
    """However many turns were missed while no worker ran, they make one job."""
    now = time.time()
    with store.reading() as connection:
        due = [schedule for schedule in jobs.all_schedules(connection) if schedule.next_at <= now]
    for schedule in due:
        following = _following(schedule.next_at, schedule.at, PERIODS[schedule.every], now)
        with store.writing() as connection:
            add_once(connection, schedule.task, schedule.arguments)
            jobs.save_schedule(connection, replace(schedule, next_at=following))


def _following(earlier: float, at: str, period: timedelta, now: float) -> float:
    """Counts on the wall clock, so that 03:00 stays 03:00 when summer time begins."""
    hour, minute = map(int, at.split(":"))
    turn = datetime.fromtimestamp(earlier).replace(minute=minute, second=0, microsecond=0)  # noqa: DTZ006
    if period >= PERIODS["day"]:
        turn = turn.replace(hour=hour)
    while turn.timestamp() <= now:
        turn += period
    return turn.timestamp()
