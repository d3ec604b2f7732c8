"""The two places where a job can run: a process of this machine, and a scrapyd."""

import fcntl
import json
import os
import signal
import subprocess
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self
from urllib.error import HTTPError
from urllib.parse import unquote, urlencode, urlsplit
from urllib.request import HTTPSHandler, OpenerDirector, ProxyHandler, Request, build_opener

from indexer.certificates import client_context
from indexer.cluster.mirror import is_mirror
from indexer.config.home import Home
from indexer.config.web import SCRAPYD_PASSWORD
from indexer.errors import ScavoError
from indexer.processes.commands import IS_JOB, PYTHON_MODULE, crawl_command
from indexer.processes.file_locks import is_locked
from indexer.store.jobs import Job

_REPORT_BYTES = 50_000
_OPERANDS = ("file", "start")


class ScrapydError(ScavoError):
    """The scrapyd is out of reach, or refused."""


class JobResult(NamedTuple):
    succeeded: bool | None
    """None if no exit status is known."""
    report: str
    has_crashed: bool = False
    """For an unfinished job with no exit status: whether it ended by itself, and not along with its runner."""


class Runner(Protocol):
    id: str
    """The process id or the scrapyd's address, by which a later worker finds the job again."""

    def result(self) -> JobResult | None:
        """Returns how the job ended, or None while it runs."""

    def interrupt(self) -> None:
        """Asks the job to save its work and stop."""

    def clean_up(self) -> None:
        """Deletes what the job left, once its result is in the store."""


def log_file(home: Home, job: Job) -> Path:
    """The job's log. It exists only on the node that runs the job, until its report is in the store."""
    return home.path / "jobs" / f"{job.tag}.log"


def _text(log: bytes) -> str:
    return log[-_REPORT_BYTES:].decode(errors="replace").replace("\0", "").strip()


def _command(job: Job) -> list[str]:
    if job.is_crawl:
        return crawl_command(job.task, job.arguments | {"_job": job.tag})
    options = [f"--{name}" for name in job.arguments if name not in _OPERANDS]
    operands = [value for name, value in job.arguments.items() if name in _OPERANDS]
    return [*PYTHON_MODULE, "indexer", job.task, *options, "--", *operands]


class LocalRunner:
    """Runs a job in a process that holds a lock on its log, and so shows a later worker that it still lives.

    The process inherits the lock with the log's descriptor, hence `flock`: a FileLock would stay with the worker.
    """

    def __init__(
        self, home: Home, job: Job, pid: str, process: subprocess.Popen[bytes] | None = None
    ) -> None:
        self.id = pid
        self._log = log_file(home, job)
        self._process = process

    @classmethod
    def start(cls, home: Home, job: Job) -> Self:
        path = log_file(home, job)
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        with path.open("wb") as log:
            fcntl.flock(log, fcntl.LOCK_EX)
            process = subprocess.Popen(
                _command(job),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | {"SCAVO_HOME": str(home.path), IS_JOB: "1"},
                # Ctrl-C at the server reaches it once, through the worker. A second would abort it.
                start_new_session=True,
            )
        return cls(home, job, str(process.pid), process)

    def result(self) -> JobResult | None:
        is_running = self._process.poll() is None if self._process else is_locked(self._log)
        if is_running:
            return None
        report = b""
        with suppress(FileNotFoundError), self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - _REPORT_BYTES))
            report = log.read()
        succeeded = self._process.returncode == 0 if self._process else None
        return JobResult(succeeded, _text(report))

    def interrupt(self) -> None:
        if self._process:
            self._process.terminate()
        elif self.id and is_locked(self._log):
            with suppress(ProcessLookupError):
                os.kill(int(self.id), signal.SIGTERM)

    def clean_up(self) -> None:
        self._log.unlink(missing_ok=True)


class ScrapydRunner:
    def __init__(self, job: Job, address: str, project: str) -> None:
        self.id, self._job, self._project = address, job, project

    @classmethod
    def start(cls, home: Home, job: Job, address: str, project: str) -> Self:
        runner = cls(job, address, project)
        # A node of a cluster has a data folder of its own.
        setting = "SCAVO_IN_CLUSTER=1" if is_mirror(home) else f"SCAVO_HOME={home.path}"
        runner._ask("schedule", spider=job.task, jobid=job.tag, setting=setting, **job.arguments)
        return runner

    def result(self) -> JobResult | None:
        # status.json would answer for an earlier run of a resumed job. Crashed jobs are listed as finished too.
        listed = self._ask("listjobs")
        if any(job["id"] == self._job.tag for job in listed["pending"] + listed["running"]):
            return None
        where = f"The log is on {self.id}, under job {self._job.tag}."
        log = b""
        with suppress(OSError, HTTPException):
            log = _fetch(self.id, f"logs/{self._project}/{self._job.task}/{self._job.tag}.log")
        # A scrapyd that was restarted has forgotten the jobs that it had.
        is_remembered = any(job["id"] == self._job.tag for job in listed["finished"])
        return JobResult(None, f"{_text(log)}\n{where}".strip(), has_crashed=is_remembered)

    def interrupt(self) -> None:
        self._ask("cancel", job=self._job.tag)

    def clean_up(self) -> None:
        """A scrapyd clears out old logs by itself."""

    def _ask(self, service: str, **form: str) -> Any:
        parameters = urlencode({"project": self._project, **form})
        if form:
            return _ask(self.id, f"{service}.json", parameters.encode())
        return _ask(self.id, f"{service}.json?{parameters}")


def least_busy(addresses: Sequence[str]) -> str:
    """Returns the scrapyd with the fewest jobs, or the first if none answers."""
    loads = {}
    for address in addresses:
        with suppress(ScrapydError):
            status = _ask(address, "daemonstatus.json")
            loads[address] = status["pending"] + status["running"]
    return min(loads, key=loads.__getitem__, default=addresses[0])


def _ask(address: str, path: str, form: bytes | None = None) -> Any:
    try:
        answer = json.loads(_fetch(address, path, form))
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, HTTPError) and error.code == HTTPStatus.UNAUTHORIZED:
            raise ScrapydError(
                f"The scrapyd at {address} wants the right user and password. "
                f"Write its address like http://user@host:6800, and set {SCRAPYD_PASSWORD} for the worker."
            ) from error
        raise ScrapydError(f"Cannot use the scrapyd at {address}: {error}.") from error
    if answer.get("status") != "ok":
        raise ScrapydError(f"The scrapyd at {address} refused: {answer.get('message')}.")
    return answer


def _fetch(address: str, path: str, form: bytes | None = None) -> bytes:
    parts = urlsplit(address.rstrip("/"))
    user, _, host = parts.netloc.rpartition("@")
    request = Request(f"{parts.scheme}://{host}{parts.path}/{path}", form)
    if user:
        credentials = os.fsencode(f"{unquote(user)}:{os.environ.get(SCRAPYD_PASSWORD, '')}")
        request.add_unredirected_header("Authorization", f"Basic {b64encode(credentials).decode()}")
    try:
        with _opener().open(request, timeout=30) as response:
            content: bytes = response.read()
            return content
    except HTTPError as error:
        error.close()
        raise


@cache
def _opener() -> OpenerDirector:
    """It uses no proxy: that of the environment is for crawling."""
    return build_opener(ProxyHandler({}), HTTPSHandler(context=client_context()))
