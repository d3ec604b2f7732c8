"""Gives a crawl and the job that runs it one state, for every page and for the terminal."""

from collections.abc import Sequence
from math import inf

from msgspec.structs import replace

from indexer.store import history, jobs
from indexer.store.crawl_runs import CrawlState
from indexer.store.database import Connection
from indexer.store.history import Crawl
from indexer.store.jobs import UNDER_WAY, Job, JobState


def with_job_states(connection: Connection, crawls: Sequence[Crawl]) -> list[Crawl]:
    """The crawls, each with the state that it shares with its job."""
    its_jobs = jobs.tagged(connection, {crawl.job for crawl in crawls if crawl.job})
    last = history.last_of_jobs(connection, [job.tag for job in its_jobs])
    job_of = {last[job.tag]: job for job in its_jobs}
    return [
        replace(crawl, state=_shared_state(job, crawl))
        if (job := job_of.get(crawl.id)) and is_run_by(job, crawl)
        else crawl
        for crawl in crawls
    ]


def job_states(connection: Connection, listed: Sequence[Job]) -> dict[int, str]:
    """The state of each job, by its id: the one that it shares with its crawl, if it has a crawl."""
    last = history.last_of_jobs(connection, [job.tag for job in listed if job.is_crawl])
    crawl_of = {crawl.job: crawl for crawl in history.by_id(connection, list(last.values()))}
    return {
        job.id: _shared_state(job, crawl)
        if (crawl := crawl_of.get(job.tag)) and is_run_by(job, crawl)
        else job.state.value
        for job in listed
    }


def is_run_by(job: Job, crawl: Crawl) -> bool:
    """Whether the last crawl with a job's tag is still its own. After its end, the next try begins another."""
    if crawl.finished_at is None:
        return True
    return job.state not in (JobState.QUEUED, JobState.PAUSED) and crawl.finished_at >= (
        job.started_at or inf
    )


def _shared_state(job: Job, crawl: Crawl) -> str:
    if job.state is JobState.CANCELLED and crawl.state == CrawlState.ABANDONED:
        return job.state.value
    if crawl.state == CrawlState.RUNNING and job.state not in UNDER_WAY:
        # Either it was taken up in a terminal, or it was killed on a machine whose processes cannot be seen.
        is_killed = job.finished_at is not None and crawl.active_at <= job.finished_at
        return CrawlState.INTERRUPTED.value if is_killed else crawl.state
    if not job.is_open:
        return crawl.state
    has_died = crawl.state == CrawlState.INTERRUPTED and crawl.active_at > (job.started_at or inf)
    return crawl.state if job.state is JobState.RUNNING and has_died else job.state.value
