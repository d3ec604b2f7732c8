"""Describes jobs to the operator, in the same words in the admin and in the terminal."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.admin.crawl_states import job_states
from indexer.config.settings import load_settings
from indexer.errors import ScavoError
from indexer.jobs.queue import actions_for
from indexer.jobs.turns import waits_for
from indexer.jobs.wakeup import has_worker
from indexer.store import jobs
from indexer.store.crawl_runs import CrawlState
from indexer.store.database import Store
from indexer.store.jobs import Job, JobState


class JobStatus(NamedTuple):
    job: Job
    state: str
    """The one that it shares with its crawl."""
    note: str
    """What a queued job waits for, or which turn of its schedule a paused one has missed."""

    @property
    def actions(self) -> list[str]:
        """A job that failed cannot be resumed once its crawl has been decided, undone or finished by hand."""
        is_unfinished = self.job.is_open or self.state in (CrawlState.FAILED, CrawlState.INTERRUPTED)
        return actions_for(self.job) if is_unfinished else []


def statuses(store: Store, listed: Sequence[Job]) -> list[JobStatus]:
    with store.reading() as connection:
        states = job_states(connection, listed)
        open_jobs = jobs.latest(connection, jobs.OPEN)
    notes = {job.id: job.report for job in listed if job.state is JobState.PAUSED}
    if queued := [job for job in listed if job.state is JobState.QUEUED]:
        causes = zip(queued, _causes(store, queued, open_jobs), strict=True)
        notes |= {
            job.id: f"It waits for {cause}." if cause else "It starts in a moment." for job, cause in causes
        }
    return [JobStatus(job, states[job.id], notes.get(job.id, "")) for job in listed]


def _causes(store: Store, queued: list[Job], open_jobs: list[Job]) -> list[str]:
    try:
        settings = load_settings(store.home)
    except ScavoError:
        return ["a mistake in scavo.toml to be mended"] * len(queued)
    if not has_worker(store):
        return ["a worker"] * len(queued)
    return [waits_for(job, open_jobs, settings) for job in queued]
