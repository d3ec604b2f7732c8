"""Adds jobs for the worker, and pauses, resumes and cancels them."""

from collections.abc import Mapping

from indexer.errors import InputError
from indexer.jobs.wakeup import wake_worker
from indexer.store import jobs
from indexer.store.database import Connection, Store, now
from indexer.store.jobs import OPEN, Job, JobState
from indexer.urls.identity import typed_url

_TRANSITIONS = {
    "pause": {JobState.QUEUED: JobState.PAUSED, JobState.RUNNING: JobState.PAUSING},
    "resume": {JobState.PAUSED: JobState.QUEUED, JobState.FAILED: JobState.QUEUED},
    "cancel": dict.fromkeys(
        (JobState.QUEUED, JobState.RUNNING, JobState.PAUSING, JobState.PAUSED), JobState.CANCELLING
    ),
}


def crawl_arguments(start: str, **options: str | None) -> dict[str, str]:
    """Checks a crawl's arguments now, so that a mistake is told to whoever made it and not to a log."""
    typed_url(start)
    given = {name: value.strip() for name, value in options.items() if value and value.strip()}
    for name, least in (("depth", 0), ("max_pages", 1)):
        text = given.get(name, "1")
        if not (text.isdecimal() and len(text) < 10 and int(text) >= least):
            raise InputError(f"{name} must be a whole number from {least} up, not {text!r}.")
    # As typed: without a scheme, the crawler tries http after https.
    return {"start": start.strip(), **given}


def add_once(
    connection: Connection, task: str, arguments: Mapping[str, str], ordered_at: float | None = None
) -> int:
    """Adds a job, unless the same one is already waiting or running. Returns its id."""
    for job in jobs.latest(connection, OPEN):
        if (job.task, job.arguments) == (task, arguments) and job.state is not JobState.CANCELLING:
            return job.id
    return jobs.add(connection, task, dict(arguments), ordered_at)


def enqueue(store: Store, task: str, arguments: Mapping[str, str] | None = None) -> int:
    with store.writing() as connection:
        job_id = add_once(connection, task, arguments or {})
    wake_worker(store.home)
    return job_id


def enqueue_unless_recent(store: Store, task: str, seconds: float) -> None:
    with store.reading() as connection:
        is_due = now(connection) - jobs.last_added(connection, task) > seconds
    if is_due:
        enqueue(store, task)


def recent_jobs(store: Store, limit: int = 50) -> list[Job]:
    """Returns all open jobs, and the last that ended."""
    with store.reading() as connection:
        return jobs.latest(connection, OPEN) + jobs.latest(connection, jobs.ENDED, limit)


def find_job(store: Store, job_id: int) -> Job:
    with store.reading() as connection:
        return _existing(connection, job_id)


def _existing(connection: Connection, job_id: int) -> Job:
    if (job := jobs.get(connection, job_id)) is None:
        raise InputError(f"There is no job {job_id}.")
    return job


def actions_for(job: Job) -> list[str]:
    """Returns what may be done to the job now. Only a crawl can stop halfway and leave nothing half done."""
    if job.is_crawl:
        return [action for action, moves in _TRANSITIONS.items() if job.state in moves]
    return ["cancel"] if job.state is JobState.QUEUED else []


def apply_action(store: Store, job_id: int, action: str) -> JobState:
    """Pauses, resumes or cancels a job, and returns its new state."""
    with store.writing() as connection:
        job = _existing(connection, job_id)
        if action not in actions_for(job):
            raise InputError(f"Cannot {action} job {job_id}: it is {job.state}.")
        state = _TRANSITIONS[action][job.state]
        if state is JobState.CANCELLING and job.started_at is None:
            state = JobState.CANCELLED
        jobs.move(connection, job, state, finished_at=None, report="")
    wake_worker(store.home)
    return state
