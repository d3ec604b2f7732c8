"""Crawls that repeat. Times of day are the machine's own."""

import re
import time
from datetime import datetime, timedelta

from msgspec.structs import replace

from indexer.admin.wording import local_time
from indexer.errors import InputError
from indexer.jobs.queue import crawl_arguments, same_job
from indexer.store import jobs
from indexer.store.database import Connection, Store
from indexer.store.jobs import JobState, Schedule
from indexer.urls.identity import typed_url

PERIODS = {
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=30),
}
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def set_schedule(
    store: Store,
    url: str,
    every: str,
    at: str = "03:00",
    only_due: bool = False,
    on: str | None = None,
    **options: str | None,
) -> Schedule:
    """Saves a schedule. It first runs when the clock next shows `at`; an hourly one heeds only the minutes.

    A weekly one may name its weekday, `on`.
    """
    if every not in PERIODS:
        raise InputError(f"The period must be one of {', '.join(PERIODS)}, not {every!r}.")
    if not (clock := re.fullmatch(r"([01]?[0-9]|2[0-3])[:.]([0-5][0-9])", at.strip())):
        raise InputError(f"The time must be written like 03:00, not {at!r}.")
    at = f"{int(clock[1]):02}:{clock[2]}"
    if only_due:
        options = options | {"depth": None, "max_pages": None}
    arguments = crawl_arguments(url, **options)
    now = time.time()
    first = _next_run(now - 2 * 86400, at, min(PERIODS[every], PERIODS["day"]), now)
    if on:
        weekday = _typed_weekday(on, every)
        while time.localtime(first).tm_wday != weekday:
            first = _next_run(first, at, PERIODS["day"], first)
    schedule = Schedule(typed_url(url), "refresh" if only_due else "site", arguments, every, at, first, now)
    with store.writing() as connection:
        _delete(connection, url)
        jobs.save_schedule(connection, schedule)
    return schedule


def _typed_weekday(typed: str, every: str) -> int:
    if every != "week":
        raise InputError("Only a weekly schedule has a weekday.")
    for number, name in enumerate(WEEKDAYS):
        if typed.strip().lower() in (name.lower(), name[:3].lower()):
            return number
    raise InputError(f"The weekday must be one of {', '.join(WEEKDAYS)}, not {typed!r}.")


def weekday_of(schedule: Schedule) -> str:
    """The weekday of a weekly schedule; empty for any other."""
    return WEEKDAYS[time.localtime(schedule.next_at).tm_wday] if schedule.every == "week" else ""


def period_in_words(schedule: Schedule) -> str:
    """For example "every week on Monday at 03:00"."""
    if schedule.every == "hour":
        return f"every hour at minute {schedule.at[3:]}"
    weekday = weekday_of(schedule)
    return f"every {schedule.every}{weekday and f' on {weekday}'} at {schedule.at}"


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
                _take_turn(connection, schedule)
                jobs.save_schedule(connection, replace(schedule, next_at=next_at))


def _take_turn(connection: Connection, schedule: Schedule) -> None:
    """Queues the schedule's job, unless it is still open. If it is paused, that needs a word."""
    job = same_job(connection, schedule.task, schedule.arguments)
    if job is None:
        jobs.add(connection, schedule.task, schedule.arguments, schedule.ordered_at)
    elif job.state is JobState.PAUSED:
        note = (
            f"The scheduled crawl of {local_time(schedule.next_at)} was skipped, because this job is paused."
        )
        jobs.move(connection, job, job.state, report=f"{note} Resume or cancel it.")


def _next_run(earlier: float, at: str, period: timedelta, now: float) -> float:
    """Returns the first run after `now`, by the wall clock: 03:00 stays 03:00 when summer time begins.

    A time that the clock skips comes an hour later, and one that it shows twice counts once. Hours are real ones.
    """
    hour, minute = map(int, at.split(":"))
    if period < PERIODS["day"]:
        this_hour = datetime.fromtimestamp(now).replace(minute=minute, second=0, microsecond=0).timestamp()  # noqa: DTZ006
        return this_hour if this_hour > now else this_hour + period.total_seconds()
    run = datetime.fromtimestamp(earlier).replace(hour=hour, minute=minute, second=0, microsecond=0, fold=0)  # noqa: DTZ006
    while run.timestamp() <= now:
        run += period
    return run.timestamp()
