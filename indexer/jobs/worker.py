"""Runs the queued jobs. All that it knows is in their rows, so another worker can take over at any moment."""

import time
from math import inf

from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings
from indexer.errors import ScavoError
from indexer.jobs.crawls import abandon, progress
from indexer.jobs.queries import count_spooled
from indexer.jobs.queue import add_once
from indexer.jobs.runs import Ending, LocalRun, Run, ScrapydError, ScrapydRun
from indexer.jobs.schedules import enqueue_due
from indexer.store import jobs
from indexer.store.database import Store
from indexer.store.jobs import UNDER_WAY, Job, State

_STOP_SECONDS = 20
_NOTIFY_SECONDS = 86400


class Worker:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._settings = Settings()
        self._runs: dict[str, Run] = {}
        self._interrupted: set[str] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._runs)

    def step(self) -> None:
        self._settings = settings = load_settings(self._home)
        with Store(self._home) as store:
            count_spooled(self._home, store)
            enqueue_due(store)
            _enqueue_notices(store, settings)
            for job in _jobs(store, *UNDER_WAY):
                try:
                    self._follow(store, job, settings)
                except ScrapydError as error:
                    self._out_of_reach(store, job, error)
            while job_to_start := _next(store, settings):
                self._start(store, job_to_start, settings)

    def _follow(self, store: Store, job: Job, settings: Settings) -> None:
        if job.tag not in self._runs:
            self._runs[job.tag] = (
                ScrapydRun(job, job.runner, settings.web.jobs.project)
                if "://" in job.runner
                else LocalRun(self._home, job, job.runner)
            )
        run = self._runs[job.tag]
        if ending := run.ending():
            self._end(store, job, ending, isinstance(run, ScrapydRun))
        elif job.state is not State.RUNNING:
            self._interrupt(job.tag)

    def _out_of_reach(self, store: Store, job: Job, error: ScrapydError) -> None:
        """The scrapyd may come back. If it never does, cancelling must still end the job."""
        if job.state is State.CANCELLING:
            self._end(store, job, Ending(None, ""), is_remote=True)
        elif job.report != str(error):
            with store.writing() as connection:
                jobs.move(connection, job, job.state, report=str(error))

    def _interrupt(self, tag: str) -> None:
        if tag not in self._interrupted:
            self._runs[tag].interrupt()
            self._interrupted.add(tag)

    def _end(self, store: Store, job: Job, ending: Ending, is_remote: bool) -> None:
        found = progress(self._home, job.tag) if job.is_crawl else None
        # A crawl that ended before this run began is that of an earlier try.
        crawl = found.crawl if found and (found.crawl.finished_at or inf) >= (job.started_at or 0) else None
        report = ending.report
        if crawl and crawl.finished_at:
            state = State.DONE if crawl.state == "done" and ending.succeeded is not False else State.FAILED
        elif ending.succeeded and job.tag not in self._interrupted:
            state = State.DONE
        elif job.state is State.CANCELLING:
            if crawl:
                abandon(self._home, crawl.id)
            state, report = State.CANCELLED, ""
        elif job.state is State.PAUSING:
            state, report = State.PAUSED, ""
        elif job.task == "restore" and ending.succeeded is None:
            # Run again, perhaps days later, it would undo whatever was crawled since.
            state, report = State.FAILED, f"The worker stopped before this restore had ended.\n{report}"
        elif job.tag in self._interrupted or (ending.succeeded is None and not is_remote):
            state, report = State.QUEUED, ""  # its worker stopped, or the machine did
        else:
            state = State.FAILED
        with store.writing() as connection:
            jobs.move(connection, job, state, report=report, runner="")
        del self._runs[job.tag]
        self._interrupted.discard(job.tag)

    def _start(self, store: Store, job: Job, settings: Settings) -> None:
        scrapyd = settings.web.jobs.scrapyd if job.is_crawl else ""
        with store.writing() as connection:
            if not jobs.move(connection, job, State.RUNNING, started_at=time.time(), runner=scrapyd):
                return
        try:
            run: Run = (
                ScrapydRun.start(self._home, job, scrapyd, settings.web.jobs.project)
                if scrapyd
                else LocalRun.start(self._home, job)
            )
        except (ScavoError, OSError) as error:
            with store.writing() as connection:
                jobs.move(
                    connection,
                    jobs.get(connection, job.id) or job,
                    State.FAILED,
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
                    if job.is_crawl and isinstance(self._runs.get(job.tag), LocalRun)
                ]
                if not ours:
                    return
                for job in ours:
                    self._interrupt(job.tag)
                    self._follow(store, job, settings)
                time.sleep(0.1)


def _jobs(store: Store, *states: State) -> list[Job]:
    with store.reading() as connection:
        return jobs.latest(connection, states)[::-1]


def _next(store: Store, settings: Settings) -> Job | None:
    """Jobs start in order. Crawls of different sites run side by side; a restore runs alone."""
    running = _jobs(store, *UNDER_WAY)
    if any(job.task == "restore" for job in running):
        return None
    for job in _jobs(store, State.QUEUED):
        if job.task == "restore":
            return None if running else job
        peers = [other for other in running if other.is_crawl == job.is_crawl]
        is_taken = any(other.arguments.get("start") == job.arguments.get("start") for other in peers)
        if not is_taken and len(peers) < (settings.web.jobs.parallel if job.is_crawl else 1):
            return job
    return None


def _enqueue_notices(store: Store, settings: Settings) -> None:
    if settings.mail.host:
        with store.reading() as connection:
            is_due = time.time() - jobs.last_added(connection, "notify") > _NOTIFY_SECONDS
        if is_due:
            with store.writing() as connection:
                add_once(connection, "notify", {})
