"""Runs the queued jobs. All that it knows is in their rows, so another worker can take over at any moment."""

import time
from math import inf

from indexer.admin.approval import abandon
from indexer.admin.crawls import progress
from indexer.admin.query_log import count_spooled
from indexer.cluster.mirror import is_mirror
from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings
from indexer.errors import ScavoError
from indexer.index import corruption_marker
from indexer.jobs.queue import add_once
from indexer.jobs.runners import (
    JobResult,
    LocalRunner,
    Runner,
    ScrapydError,
    ScrapydRunner,
    least_busy,
    log_file,
)
from indexer.jobs.schedules import enqueue_due
from indexer.store import jobs
from indexer.store.database import Store, now
from indexer.store.jobs import UNDER_WAY, Job, JobState

_STOP_SECONDS = 20
_NOTIFY_SECONDS, _REPAIR_SECONDS = 86400, 300
_SIGN_SECONDS, _LOST_SECONDS = 10, 60
"""How often a worker shows that it follows a job, and after how long a silent node is given up."""


class Dispatcher:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._settings = Settings()
        self._runs: dict[str, Runner] = {}
        self._interrupted: set[str] = set()
        self._signed_at = -inf
        self._silent: dict[str, tuple[float | None, float]] = {}
        """For jobs on other nodes: their last sign of life, and since when it has been the last."""

    @property
    def is_busy(self) -> bool:
        return bool(self._runs)

    def step(self, leads: bool = True) -> None:
        """A worker of a cluster that does not lead only sees its own processes through."""
        self._settings = settings = load_settings(self._home)
        silent, self._silent = self._silent, {}
        with Store(self._home) as store:
            count_spooled(self._home, store)
            under_way = _jobs(store, *UNDER_WAY)
            self._let_go(under_way if leads else list(filter(self._is_here, under_way)))
            self._sign(store, under_way)
            for job in under_way:
                if self._is_here(job):
                    self._follow(store, job, settings)
                elif leads:
                    self._follow_elsewhere(store, job, settings, silent.get(job.tag))
            if leads:
                enqueue_due(store)
                if settings.mail.host:
                    _enqueue_after(store, "notify", _NOTIFY_SECONDS)
                if not settings.index.url and corruption_marker.is_set(self._home.index_path):
                    _enqueue_after(store, "rebuild", _REPAIR_SECONDS)
                while job_to_start := _next(store, settings):
                    self._start(store, job_to_start, settings)

    def lose_touch(self) -> None:
        """While the store is away nobody can give a sign of life, so that time must not count."""
        self._silent = {}

    def _is_here(self, job: Job) -> bool:
        return not job.is_on_scrapyd and (log_file(self._home, job).exists() or not is_mirror(self._home))

    def _let_go(self, ours: list[Job]) -> None:
        """Of runs that are now another worker's, or whose node was given up while it could not be heard."""
        runners = {job.tag: job.runner for job in ours}
        for tag, run in list(self._runs.items()):
            if runners.get(tag) not in (run.runner, ""):
                del self._runs[tag]
                self._interrupted.discard(tag)
                if isinstance(run, LocalRunner):
                    run.interrupt()
                    run.forget()

    def _sign(self, store: Store, under_way: list[Job]) -> None:
        if time.monotonic() - self._signed_at > _SIGN_SECONDS and is_mirror(self._home):
            for job in filter(self._is_here, under_way):
                with store.writing() as connection:
                    jobs.note_runner(connection, job, job.runner)
            self._signed_at = time.monotonic()

    def _follow_elsewhere(
        self, store: Store, job: Job, settings: Settings, silence: tuple[float | None, float] | None
    ) -> None:
        since = silence[1] if silence and silence[0] == job.seen_at else time.monotonic()
        is_lost = time.monotonic() - since > _LOST_SECONDS
        if job.is_on_scrapyd:
            try:
                self._follow(store, job, settings)
                return
            except ScrapydError as error:
                # It may come back. If it never does, cancelling must still end the job.
                has_stand_in = bool(set(settings.web.jobs.nodes) - {job.runner})
                is_lost = job.state is JobState.CANCELLING or (is_lost and has_stand_in)
                if not is_lost and job.report != str(error):
                    with store.writing() as connection:
                        jobs.move(connection, job, job.state, report=str(error))
        if is_lost:
            self._end(store, job, JobResult(None, ""), has_crashed=False)
        else:
            self._silent[job.tag] = job.seen_at, since

    def _follow(self, store: Store, job: Job, settings: Settings) -> None:
        if job.tag not in self._runs:
            self._runs[job.tag] = (
                ScrapydRunner(job, job.runner, settings.web.jobs.project)
                if job.is_on_scrapyd
                else LocalRunner(self._home, job, job.runner)
            )
        run = self._runs[job.tag]
        if ending := run.ending():
            self._end(store, job, ending, has_crashed=job.is_on_scrapyd)
        elif job.state is not JobState.RUNNING:
            self._interrupt(job.tag)

    def _interrupt(self, tag: str) -> None:
        if tag not in self._interrupted:
            self._runs[tag].interrupt()
            self._interrupted.add(tag)

    def _end(self, store: Store, job: Job, ending: JobResult, has_crashed: bool) -> None:
        """`has_crashed` says what to make of an unfinished job whose exit status is not known."""
        found = progress(store, job.tag) if job.is_crawl else None
        # A crawl that ended before this run began is that of an earlier try.
        crawl = found.crawl if found and (found.crawl.finished_at or inf) >= (job.started_at or 0) else None
        report = ending.report
        if crawl and crawl.finished_at:
            state = (
                JobState.DONE if crawl.state == "done" and ending.succeeded is not False else JobState.FAILED
            )
        elif ending.succeeded and job.tag not in self._interrupted:
            state = JobState.DONE
        elif job.state is JobState.CANCELLING:
            if crawl:
                abandon(store, self._settings, crawl.id)
            state, report = JobState.CANCELLED, ""
        elif job.state is JobState.PAUSING:
            state, report = JobState.PAUSED, ""
        elif job.task == "restore" and ending.succeeded is None:
            # Run again, perhaps days later, it would undo whatever was crawled since.
            state, report = JobState.FAILED, f"The worker stopped before this restore had ended.\n{report}"
        elif job.tag in self._interrupted or (ending.succeeded is None and not has_crashed):
            state, report = JobState.QUEUED, ""  # its worker stopped, or the machine did
        else:
            state = JobState.FAILED
        with store.writing() as connection:
            if not jobs.move(connection, job, state, report=report, runner=""):
                return  # it was steered just now; the next step ends it
        if run := self._runs.pop(job.tag, None):
            run.forget()
        self._interrupted.discard(job.tag)

    def _start(self, store: Store, job: Job, settings: Settings) -> None:
        scrapyd = least_busy(nodes) if job.is_crawl and (nodes := settings.web.jobs.nodes) else ""
        with store.writing() as connection:
            if not jobs.move(connection, job, JobState.RUNNING, started_at=now(connection), runner=scrapyd):
                return
        try:
            run: Runner = (
                ScrapydRunner.start(self._home, job, scrapyd, settings.web.jobs.project)
                if scrapyd
                else LocalRunner.start(self._home, job)
            )
        except (ScavoError, OSError) as error:
            with store.writing() as connection:
                jobs.move(
                    connection,
                    jobs.get(connection, job.id) or job,
                    JobState.FAILED,
                    report=str(error),
                    runner="",
                )
        else:
            self._runs[job.tag] = run
            with store.writing() as connection:
                jobs.note_runner(connection, job, run.runner)

    def stop(self) -> None:
        """Crawls of this machine save their work and wait in the queue. Other jobs carry on without us."""
        settings, deadline = self._settings, time.monotonic() + _STOP_SECONDS
        with Store(self._home) as store:
            while time.monotonic() < deadline:
                ours = [
                    job
                    for job in _jobs(store, *UNDER_WAY)
                    if job.is_crawl and isinstance(self._runs.get(job.tag), LocalRunner)
                ]
                if not ours:
                    return
                for job in ours:
                    self._interrupt(job.tag)
                    self._follow(store, job, settings)
                time.sleep(0.1)


def _jobs(store: Store, *states: JobState) -> list[Job]:
    with store.reading() as connection:
        return jobs.latest(connection, states)[::-1]


def _next(store: Store, settings: Settings) -> Job | None:
    """Jobs start in order. Crawls of different sites run side by side; a restore runs alone."""
    running = _jobs(store, *UNDER_WAY)
    if any(job.task == "restore" for job in running):
        return None
    for job in _jobs(store, JobState.QUEUED):
        if job.task == "restore":
            return None if running else job
        peers = [other for other in running if other.is_crawl == job.is_crawl]
        is_taken = any(other.arguments.get("start") == job.arguments.get("start") for other in peers)
        if not is_taken and len(peers) < (settings.web.jobs.parallel if job.is_crawl else 1):
            return job
    return None


def _enqueue_after(store: Store, task: str, seconds: float) -> None:
    """Unless it was last asked for less long ago."""
    with store.reading() as connection:
        is_due = now(connection) - jobs.last_added(connection, task) > seconds
    if is_due:
        with store.writing() as connection:
            add_once(connection, task, {})
