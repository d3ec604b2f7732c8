"""Decides which queued job starts next, and tells what each of the others waits for.

Jobs start in order. Crawls of different sites run side by side, with one other job. A restore runs alone.
"""

from collections.abc import Sequence

from indexer.config.settings import Settings
from indexer.store.jobs import UNDER_WAY, Job, JobState
from indexer.urls.subtrees import subtrees_of, typed_page


def next_job(open_jobs: Sequence[Job], settings: Settings) -> Job | None:
    queued = (job for job in sorted(open_jobs, key=lambda job: job.id) if job.state is JobState.QUEUED)
    return next((job for job in queued if not waits_for(job, open_jobs, settings)), None)


def waits_for(job: Job, open_jobs: Sequence[Job], settings: Settings) -> str:
    """What keeps a queued job from starting, as the end of "It waits for …"; empty if nothing does."""
    running = [other for other in open_jobs if other.state in UNDER_WAY]
    earlier = [other for other in open_jobs if other.state is JobState.QUEUED and other.id < job.id]
    if any(other.task == "restore" for other in running + earlier):
        return "a restore, which runs alone"
    if job.task == "restore":
        return "the other jobs to end, since a restore runs alone" if running else ""
    for other in running:
        if job.start and other.start and _are_in_each_others_way(job, other):
            return f"job {other.id}, which is at work on the same site"
    peers = sum(other.is_crawl == job.is_crawl for other in running)
    if not job.is_crawl:
        return "other upkeep to end" if peers else ""
    limit = settings.web.jobs.parallel
    return (
        f"another crawl to end: at most {limit} can run at once (web.jobs.parallel)" if peers >= limit else ""
    )


def _are_in_each_others_way(job: Job, other: Job) -> bool:
    """Crawls are if they have one start. New settings are applied to a site while no part of it is being crawled."""
    own, others = (subtrees_of(typed_page(each.start)) for each in (job, other))
    if job.is_crawl and other.is_crawl:
        return own[-1] == others[-1]
    return own[-1] in others or others[-1] in own
