"""The production server: gunicorn, with several processes on one listening socket, and the job worker beside them.

Python runs one thread of a process at a time, so it takes a process for each core to use them all. The index is
mapped into memory, and the processes share it.
"""

import errno
import gc
import logging
import os
import signal
import socket
import struct
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from indexer.errors import ScavoError
from indexer.processes.pool import cores
from webui.http.connections import MAX_HEAD_BYTES, BufferingWorker

OpenApp = Callable[[], AbstractContextManager[Flask]]
"""Makes the app in each process, so that no two share a connection or a thread."""

_MAX_DEFAULT_PROCESSES = 8
_MAX_RESTART_SECONDS = 60
_IDLE_SECONDS = 120
"""A connection is closed when nothing has moved on it for this long. Proxies give theirs up sooner."""

logger = logging.getLogger(__name__)


def listen(host: str, port: int | None) -> socket.socket:
    """Opens the port. With none given, that is 8080 or the next that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    ports = range(8080, 8100) if port is None else [port]
    for candidate in ports:
        try:
            return socket.create_server((host, candidate), family=family, backlog=1024)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or candidate == ports[-1]:
                raise ScavoError(f"Cannot listen on {host}, port {candidate}: {error.strerror}.") from error
    raise AssertionError


def default_processes() -> int:
    return min(cores(), _MAX_DEFAULT_PROCESSES)


def serve(
    open_app: OpenApp,
    listener: socket.socket,
    processes: int | None = None,
    job_command: Sequence[str] = (),
    before_fork: Callable[[int], None] = lambda number: None,
) -> None:
    """Serves until SIGTERM or Ctrl-C, then exits.

    `before_fork` gets each new process's number, from 0. One that replaces another has that one's number.
    """

    def number(arbiter: Arbiter, worker: Any) -> None:
        taken = {vars(each)["number"] for each in arbiter.WORKERS.values()}
        worker.number = min(set(range(len(taken) + 1)) - taken)
        before_fork(worker.number)

    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):  # connections inherit these, at no cost a request
        listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", _IDLE_SECONDS, 0))
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": processes or default_processes(),
        "worker_class": BufferingWorker,
        "threads": 4,
        "worker_connections": min(os.sysconf("SC_OPEN_MAX") // 2, 1000),  # the app needs files too
        "keepalive": _IDLE_SECONDS,
        "sendfile": False,  # it would retry a stalled download for ever
        "timeout": 0,
        "graceful_timeout": 10,
        "limit_request_line": 0,  # gunicorn's highest is 8 kB, so the worker sets the limit
        "limit_request_field_size": MAX_HEAD_BYTES,
        "forwarded_allow_ips": "",  # the app knows which proxies to believe
        "control_socket_disable": True,
        "loglevel": "warning",
        "pre_fork": number,
        "post_fork": lambda _arbiter, _worker: os.setsid(),  # Ctrl-C is for the parent alone
    }
    os.environ.pop("SCRIPT_NAME", None)  # gunicorn would refuse every path outside it
    # This message has the visitor's address in it, and perhaps their query.
    logging.getLogger("gunicorn.error").addFilter(lambda record: "Invalid request" not in str(record.msg))
    gc.freeze()  # the collector would write to every module's objects, and so copy them into each process
    gc.set_threshold(20_000)  # what outlives a search is in a cache, and walking that often is in vain
    _Supervisor(_Application(open_app, options), job_command).run()


class _Application(BaseApplication):
    def __init__(self, open_app: OpenApp, options: dict[str, Any]) -> None:
        self._open_app, self._options = open_app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._open_app()


class _Supervisor(Arbiter):
    """Also keeps the job worker running. That ends when its standard input closes, so it outlives no server."""

    SIGNALS = [signal.SIGINT, signal.SIGTERM]  # noqa: RUF012 - a closed terminal ends us, and reloads nothing

    def __init__(self, application: BaseApplication, job_command: Sequence[str]) -> None:
        super().__init__(application)
        self._job_command = job_command
        self._job_worker: Popen[bytes] | None = None
        self._pause, self._start_at = 1, time.monotonic()

    def manage_workers(self) -> None:
        super().manage_workers()
        self.reap_workers()  # gunicorn may have reaped the job worker, and then no signal tells of it
        if self._job_command and not self._job_worker and time.monotonic() >= self._start_at:
            try:
                self._job_worker = Popen(
                    self._job_command, stdin=PIPE, stdout=DEVNULL, start_new_session=True
                )
            except OSError as error:  # gunicorn would stop serving
                self._start_later(f"could not start ({error.strerror})")

    def reap_workers(self) -> None:
        if self._job_worker and (status := self._job_worker.poll()) is not None:
            self._start_later(f"ended with status {status}")
        super().reap_workers()

    def _start_later(self, problem: str) -> None:
        """The pause before a new job worker doubles for as long as they die young."""
        if time.monotonic() - self._start_at > _MAX_RESTART_SECONDS:
            self._pause = 1
        logger.error("The worker %s. Another starts in %d s.", problem, self._pause)
        self._job_worker, self._start_at = None, time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _MAX_RESTART_SECONDS)

    def handle_int(self) -> None:
        self.handle_term()

    def stop(self, graceful: bool = True) -> None:
        """Waits while requests are answered and crawls are put away. A second Ctrl-C does not wait."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        job_worker = self._job_worker
        self._job_worker = None
        if job_worker:
            job_worker.terminate()
        super().stop(graceful)
        if job_worker:
            job_worker.wait()
