"""The rows of jobs and of the schedules that add them."""

import uuid
from collections.abc import Collection
from enum import StrEnum

from msgspec import Struct, convert, to_builtins
from sqlalchemy import Connection, select

from indexer.batching import batches
from indexer.store.admin_tables import jobs, schedules
from indexer.store.database import insert_new, insert_one, now, upsert

_KEPT = 1000
"""Ended jobs beyond so many are forgotten."""


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSING = "pausing"
    PAUSED = "paused"
    CANCELLING = "cancelling"
    CANCELLED = "cancelled"
    DONE = "done"
    FAILED = "failed"


ENDED = (JobState.CANCELLED, JobState.DONE, JobState.FAILED)
OPEN = tuple(state for state in JobState if state not in ENDED)
UNDER_WAY = (JobState.RUNNING, JobState.PAUSING, JobState.CANCELLING)
SPIDERS = ("site", "refresh")


class Job(Struct, frozen=True):
    id: int
    tag: str
    """Unique across stores. A crawl and a scrapyd know the job by it."""
    task: str
    """A spider, or a command of `scavo`."""
    arguments: dict[str, str]
    state: JobState
    created_at: float
    ordered_at: float
    """When the operator asked for it, or made its schedule. It brings back no page that was removed later."""
    started_at: float | None
    finished_at: float | None
    seen_at: float | None
    runner: str
    """While it is under way: a process id, or the address of a scrapyd."""
    report: str

    @property
    def is_crawl(self) -> bool:
        return self.task in SPIDERS

    @property
    def is_on_scrapyd(self) -> bool:
        return "://" in self.runner

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def start(self) -> str:
        """The address that it is about, as it was typed; empty if it is about everything."""
        return self.arguments.get("start", "")

    @property
    def title(self) -> str:
        activity = {"site": "explore" if "explore" in self.arguments else "crawl"}.get(self.task, self.task)
        if self.task == "rebuild" and self.start:
            activity = "apply the settings of"
        return f"{activity.capitalize()} {self.start}".strip()


class Schedule(Struct, frozen=True):
    url: str
    task: str
    arguments: dict[str, str]
    every: str
    at: str
    next_at: float
    ordered_at: float


def add(connection: Connection, task: str, arguments: dict[str, str], ordered_at: float | None = None) -> int:
    row = {"tag": uuid.uuid4().hex, "task": task, "arguments": arguments, "created_at": now(connection)}
    row["ordered_at"] = row["created_at"] if ordered_at is None else ordered_at
    key = insert_one(connection, jobs.insert().values(state=JobState.QUEUED, **row))
    connection.execute(jobs.delete().where(jobs.c.id <= key - _KEPT, jobs.c.state.in_(ENDED)))
    return key


def get(connection: Connection, key: int) -> Job | None:
    row = connection.execute(select(jobs).where(jobs.c.id == key)).first() if 0 < key < 2**63 else None
    return convert(row, Job, from_attributes=True) if row else None


def latest(
    connection: Connection, states: Collection[JobState] = tuple(JobState), limit: int | None = None
) -> list[Job]:
    query = select(jobs).where(jobs.c.state.in_(states)).order_by(jobs.c.id.desc()).limit(limit)
    return convert(connection.execute(query).all(), list[Job], from_attributes=True)


def tagged(connection: Connection, tags: Collection[str]) -> list[Job]:
    rows = [
        row for some in batches(tags) for row in connection.execute(select(jobs).where(jobs.c.tag.in_(some)))
    ]
    return convert(rows, list[Job], from_attributes=True)


def last_added(connection: Connection, task: str) -> float:
    """When the task was last asked for with no arguments: a dry run does not count."""
    query = select(jobs.c.created_at, jobs.c.arguments).where(jobs.c.task == task).order_by(jobs.c.id.desc())
    return next((at for at, arguments in connection.execute(query.limit(50)).all() if not arguments), 0.0)


def move(connection: Connection, job: Job, state: JobState, **changes: object) -> bool:
    """Changes the job's state. Returns False if someone else has changed that since `job` was read."""
    if state in ENDED:
        changes["finished_at"] = now(connection)
    same = (jobs.c.id == job.id) & (jobs.c.state == job.state)
    return bool(connection.execute(jobs.update().where(same).values(state=state, **changes)).rowcount)


def note_runner(connection: Connection, job: Job, runner: str) -> None:
    """Records where the job runs, which also shows that a worker still follows it."""
    connection.execute(
        jobs.update().where(jobs.c.id == job.id).values(runner=runner, seen_at=now(connection))
    )


def replace_all(connection: Connection, others: list[Job]) -> None:
    connection.execute(jobs.delete())
    if others:
        connection.execute(jobs.insert(), to_builtins(others))


def all_schedules(connection: Connection) -> list[Schedule]:
    rows = connection.execute(select(schedules).order_by(schedules.c.url)).all()
    return convert(rows, list[Schedule], from_attributes=True)


def save_schedule(connection: Connection, schedule: Schedule) -> None:
    upsert(connection, schedules, [to_builtins(schedule)])


def restore_schedule(connection: Connection, schedule: Schedule) -> None:
    """Puts a deleted schedule back, unless its URL has a new one."""
    insert_new(connection, schedules, [to_builtins(schedule)])


def delete_schedule(connection: Connection, url: str) -> bool:
    return bool(connection.execute(schedules.delete().where(schedules.c.url == url)).rowcount)
