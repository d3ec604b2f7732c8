"""Adds jobs for the worker, and pauses, resumes and cancels them."""

from collections.abc import Callable, Mapping
from itertools import islice

from indexer.errors import InputError
from indexer.jobs.wakeup import wake_worker
from indexer.store import jobs
from indexer.store.database import Connection, Store, now
from indexer.store.jobs import OPEN, Job, JobState
from indexer.urls.identity import MAX_URL_LENGTH, typed_url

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
    if "\0" in start or len(start) > MAX_URL_LENGTH:  # it goes onto a command line as it was typed
        raise InputError(f"{start[:200]!r} is not a web address.")
    given = {name: value.strip() for name, value in options.items() if value and value.strip()}
    for name, least in (("depth", 0), ("max_pages", 1)):
        text = given.get(name, "1")
        if not (text.isdecimal() and len(text) < 10 and int(text) >= least):
            raise InputError(f"{name} must be a whole number from {least} up, not {text!r}.")
    # As typed: without a scheme, the crawler tries http after https.
    return {"start": start.strip(), **given}


def same_job(connection: Connection, task: str, arguments: Mapping[str, str]) -> Job | None:
    """The newest open job with this task and these arguments."""
    alike = (job for job in jobs.latest(connection, OPEN) if (job.task, job.arguments) == (task, arguments))
    return next((job for job in alike if job.state is not JobState.CANCELLING), None)


def enqueue(store: Store, task: str, arguments: Mapping[str, str] | None = None, afresh: bool = False) -> int:
    """Adds a job, unless the same one is open. Returns its id.

    With `afresh`, one that has begun will not do, since it may have read the settings before they changed.
    """
    with store.writing() as connection:
        job = same_job(connection, task, arguments or {})
        if job is None or (afresh and (job.started_at or job.state is JobState.PAUSED)):
            job_id = jobs.add(connection, task, dict(arguments or {}))
        else:
            job_id = job.id
    wake_worker(store.home)
    return job_id


def enqueue_unless_recent(store: Store, task: str, seconds: float) -> None:
    with store.reading() as connection:
        is_due = now(connection) - jobs.last_added(connection, task) > seconds
    if is_due:
        enqueue(store, task)


def recent_jobs(store: Store, limit: int = 50, wanted: Callable[[Job], bool] | None = None) -> list[Job]:
    """Returns all open jobs, and the last that ended."""
    with store.reading() as connection:
        ended = jobs.latest(connection, jobs.ENDED, None if wanted and limit else limit)
        return [*filter(wanted, jobs.latest(connection, OPEN)), *islice(filter(wanted, ended), limit)]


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
