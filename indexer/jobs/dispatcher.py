"""Runs the queued jobs. All that it knows is in their rows, so another worker can take over at any moment."""

import time
from math import inf
from typing import Any

from indexer.admin.approval import abandon
from indexer.admin.mail import seconds_between_runs
from indexer.admin.query_log import count_spooled
from indexer.cluster.mirror import is_mirror
from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings
from indexer.engines.registry import open_index
from indexer.errors import IndexOutdatedError, ScavoError
from indexer.index import corruption_marker
from indexer.jobs.check_watch import CheckWatch
from indexer.jobs.queue import enqueue, enqueue_unless_recent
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
from indexer.jobs.turns import next_job
from indexer.schema import Layout
from indexer.store import history, jobs
from indexer.store.crawl_runs import CrawlRun, CrawlState
from indexer.store.database import Store, now
from indexer.store.jobs import OPEN, UNDER_WAY, Job, JobState

_STOP_SECONDS = 20
_REPAIR_SECONDS = 300
_RETRY_SECONDS = 10
_HEARTBEAT_SECONDS = 10
_LOST_SECONDS = 60
"""After so long without a heartbeat, a job is taken from its node."""


class Dispatcher:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._settings = Settings()
        self._checks = CheckWatch(home)
        self._runners: dict[str, Runner] = {}
        self._interrupted: set[str] = set()
        self._heartbeat_at = -inf
        self._next_format_check = -inf
        self._checked_layout = Layout()
        self._heartbeats: dict[str, tuple[float | None, float]] = {}
        """For jobs on other nodes: their last heartbeat, and when this worker first saw it."""

    @property
    def is_busy(self) -> bool:
        return bool(self._runners)

    def step(self, is_leader: bool = True) -> None:
        """Follows the running jobs and starts those that are due. A worker that is not the leader starts none."""
        self._settings = load_settings(self._home)
        heartbeats, self._heartbeats = self._heartbeats, {}
        with Store(self._home) as store:
            count_spooled(self._home, store)
            under_way = _jobs(store, *UNDER_WAY)
            local = list(filter(self._is_local, under_way))
            self._drop_reassigned(under_way if is_leader else local)
            self._send_heartbeats(store, local)
            for job in under_way:
                if job in local:
                    self._follow(store, job)
                elif is_leader:
                    self._follow_remote(store, job, heartbeats.get(job.tag))
            if is_leader:
                enqueue_due(store)
                if self._settings.mail.host:
                    enqueue_unless_recent(store, "notify", seconds_between_runs(store))
                    if self._settings.mail.check and not under_way:  # half a crawl proves nothing
                        self._checks.step(store)
                self._repair_index(store)
                while job_to_start := next_job(_jobs(store, *OPEN), self._settings):
                    self._start(store, job_to_start)

    def forget_heartbeats(self) -> None:
        """While the store is away no node can send a heartbeat, so that time must not count."""
        self._heartbeats = {}

    def _repair_index(self, store: Store) -> None:
        """Queues a rebuild if the index is outdated or damaged. An upgrade outdates it, as do other named fields."""
        layout = self._settings.layout()
        if time.monotonic() >= self._next_format_check or layout != self._checked_layout:
            self._checked_layout = layout
            try:
                if open_index(self._home, self._settings).layout not in (None, layout):
                    raise IndexOutdatedError("The index has other named fields.")
                self._next_format_check = inf
            except IndexOutdatedError:
                # Applying one site's new settings rebuilds the whole index if it has to.
                if not any(job.task == "rebuild" for job in _jobs(store, JobState.QUEUED, JobState.RUNNING)):
                    enqueue(store, "rebuild")
                self._next_format_check = time.monotonic() + _REPAIR_SECONDS
            except ScavoError:  # its server may still be starting, which must not hold up the jobs
                self._next_format_check = time.monotonic() + _RETRY_SECONDS
        if not self._settings.index.url and corruption_marker.is_set(self._home.index_path):
            enqueue_unless_recent(store, "rebuild", _REPAIR_SECONDS)

    def _is_local(self, job: Job) -> bool:
        return not job.is_on_scrapyd and (log_file(self._home, job).exists() or not is_mirror(self._home))

    def _drop_reassigned(self, ours: list[Job]) -> None:
        """Stops following jobs that are now another worker's, as when this node was given up for lost."""
        runner_ids = {job.tag: job.runner for job in ours}
        for tag, runner in list(self._runners.items()):
            if runner_ids.get(tag) not in (runner.id, ""):
                del self._runners[tag]
                self._interrupted.discard(tag)
                if isinstance(runner, LocalRunner):
                    runner.interrupt()
                    runner.clean_up()

    def _send_heartbeats(self, store: Store, local: list[Job]) -> None:
        if time.monotonic() - self._heartbeat_at > _HEARTBEAT_SECONDS and is_mirror(self._home):
            for job in local:
                with store.writing() as connection:
                    jobs.note_runner(connection, job, job.runner)
            self._heartbeat_at = time.monotonic()

    def _follow_remote(self, store: Store, job: Job, heartbeat: tuple[float | None, float] | None) -> None:
        silent_since = heartbeat[1] if heartbeat and heartbeat[0] == job.seen_at else time.monotonic()
        runs_nowhere = job.state is JobState.CANCELLING and not job.runner  # it was paused, or queued again
        is_lost = runs_nowhere or time.monotonic() - silent_since > _LOST_SECONDS
        if job.is_on_scrapyd:
            try:
                self._follow(store, job)
                return
            except ScrapydError as error:
                # It may come back. If it never does, cancelling must still end the job.
                has_other_node = any(node != job.runner for node in self._settings.web.jobs.nodes)
                is_lost = job.state is JobState.CANCELLING or (is_lost and has_other_node)
                if not is_lost and job.report != str(error):
                    _move(store, job, job.state, report=str(error))
        if is_lost:
            self._end(store, job, JobResult(None, ""))
        else:
            self._heartbeats[job.tag] = job.seen_at, silent_since

    def _follow(self, store: Store, job: Job) -> None:
        if job.tag not in self._runners:
            self._runners[job.tag] = (
                ScrapydRunner(job, job.runner, self._settings.web.jobs.project)
                if job.is_on_scrapyd
                else LocalRunner(self._home, job, job.runner)
            )
        if result := self._runners[job.tag].result():
            self._end(store, job, result)
        elif job.state is not JobState.RUNNING:
            self._interrupt(job.tag)

    def _interrupt(self, tag: str) -> None:
        if tag not in self._interrupted:
            self._runners[tag].interrupt()
            self._interrupted.add(tag)

    def _end(self, store: Store, job: Job, result: JobResult) -> None:
        """Records how a job ended."""
        with store.reading() as connection:
            found = history.progress(connection, job.tag) if job.is_crawl else None
        # A crawl that ended before this run began is that of an earlier try.
        crawl = found.crawl if found and (found.crawl.finished_at or inf) >= (job.started_at or 0) else None
        report = result.report
        if crawl and crawl.finished_at:
            state = _after_its_crawl(store, job, crawl, result)
        elif result.succeeded and job.tag not in self._interrupted:
            state = JobState.DONE
        elif job.state is JobState.CANCELLING:
            if crawl:
                abandon(store, self._settings, crawl.id)
            state, report = JobState.CANCELLED, ""
        elif job.state is JobState.PAUSING:
            state, report = JobState.PAUSED, ""
        elif job.task == "restore" and result.succeeded is None:
            # Run again, perhaps days later, it would undo whatever was crawled since.
            state, report = JobState.FAILED, f"The worker stopped before this restore had ended.\n{report}"
        elif job.tag in self._interrupted or (result.succeeded is None and not result.has_crashed):
            state, report = JobState.QUEUED, ""  # its worker or scrapyd stopped, or the machine did
        else:
            state = JobState.FAILED
        if not _move(store, job, state, report=report, runner=""):
            return  # it was paused or cancelled just now; the next step ends it
        if runner := self._runners.pop(job.tag, None):
            runner.clean_up()
        self._interrupted.discard(job.tag)

    def _start(self, store: Store, job: Job) -> None:
        options = self._settings.web.jobs
        scrapyd = least_busy(options.nodes) if job.is_crawl and options.nodes else ""
        with store.writing() as connection:
            if not jobs.move(connection, job, JobState.RUNNING, started_at=now(connection), runner=scrapyd):
                return
        try:
            runner: Runner = (
                ScrapydRunner.start(self._home, job, scrapyd, options.project)
                if scrapyd
                else LocalRunner.start(self._home, job)
            )
        except (ScavoError, OSError) as error:
            with store.writing() as connection:
                current = jobs.get(connection, job.id) or job
                jobs.move(connection, current, JobState.FAILED, report=str(error), runner="")
        else:
            self._runners[job.tag] = runner
            with store.writing() as connection:
                jobs.note_runner(connection, job, runner.id)

    def stop(self) -> None:
        """Has this machine's crawls save their work and wait in the queue. Other jobs carry on by themselves."""
        deadline = time.monotonic() + _STOP_SECONDS
        with Store(self._home) as store:
            while time.monotonic() < deadline:
                crawls = [job for job in _jobs(store, *UNDER_WAY) if job.is_crawl]
                ours = [job for job in crawls if isinstance(self._runners.get(job.tag), LocalRunner)]
                if not ours:
                    return
                for job in ours:
                    self._interrupt(job.tag)
                    self._follow(store, job)
                time.sleep(0.1)


def _jobs(store: Store, *states: JobState) -> list[Job]:
    with store.reading() as connection:
        return jobs.latest(connection, states)[::-1]


def _move(store: Store, job: Job, state: JobState, **columns: Any) -> bool:
    with store.writing() as connection:
        return jobs.move(connection, job, state, **columns)


def _after_its_crawl(store: Store, job: Job, crawl: history.Crawl, result: JobResult) -> JobState:
    """How a job ends whose crawl has ended. If it failed afterwards, as in indexing, the crawl has failed too."""
    if crawl.state == CrawlState.ABANDONED and (job.state is JobState.CANCELLING or result.succeeded):
        return JobState.CANCELLED
    if crawl.state == CrawlState.DONE and result.succeeded is False:
        with store.writing() as connection:
            if CrawlRun(crawl.id).state(connection) is CrawlState.DONE:  # and not held, and approved just now
                CrawlRun(crawl.id).note(connection, state=CrawlState.FAILED)
                return JobState.FAILED
    return JobState.FAILED if crawl.state in (CrawlState.FAILED, CrawlState.ABANDONED) else JobState.DONE
