"""The production server: waitress in several processes, on one listening socket.

Python runs one thread of a process at a time, so it takes a process for each core to use them all. The index is
mapped into memory, and the processes share it.
"""

import errno
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from threading import Thread

import waitress
from flask import Flask

from indexer.errors import ScavoError
from webui.supervisor import Task, keep

Opening = Callable[[], AbstractContextManager[Flask]]
"""Makes the app in each process, so that no two share a connection or a thread."""

_MAX_DEFAULT_PROCESSES = 8
_THREADS = 4


def default_processes() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_PROCESSES)


def listen(host: str, port: int | None) -> socket.socket:
    """With no port: 8080, or the next that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    ports = range(8080, 8100) if port is None else [port]
    for candidate in ports:
        try:
            return socket.create_server((host, candidate), family=family, backlog=1024)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or candidate == ports[-1]:
                raise ScavoError(f"Cannot listen on {host}, port {candidate}: {error.strerror}.") from error
    raise AssertionError


def serve(opening: Opening, listener: socket.socket, processes: int, besides: Sequence[Task] = ()) -> None:
    """Serves any Flask app, until SIGTERM or Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    gc.freeze()  # the collector would write to every module's objects, and so copy them into each process
    keep([("A serving process", partial(_serve, opening, listener))] * processes + [*besides])


def _serve(opening: Opening, listener: socket.socket, pipe: int) -> None:
    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        sys.exit()  # waitress then lets the requests in hand finish

    def watch() -> None:
        os.read(pipe, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGTERM, stop)
    Thread(target=watch, daemon=True).start()
    with opening() as app:
        waitress.serve(
            app,
            sockets=[listener],
            threads=_THREADS,
            ident="Scavo",
            max_request_body_size=app.config["MAX_CONTENT_LENGTH"] or 1 << 30,
            clear_untrusted_proxy_headers=False,  # the app knows which proxies to believe
        )
