"""One serving process: gunicorn's threaded worker, changed so that no idle or slow client holds up another.

gunicorn expects a proxy that buffers, and lets its few threads wait for clients. Here a connection stays in the
event loop until its request has arrived, and a thread that must wait for a large upload or download leaves the
pool. A larger pool would be simpler, but each search then takes much more CPU.
"""

import os
import re
import socket
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from io import BytesIO
from queue import SimpleQueue
from selectors import EVENT_READ
from threading import Thread, current_thread
from typing import Any

from gunicorn.http.errors import NoMoreData
from gunicorn.util import write_error
from gunicorn.workers.gthread import TConn, ThreadWorker

MAX_HEAD_BYTES = 256 << 10
"""Of the request line and the headers together."""
MAX_BODY_BYTES = 4 << 20
"""A larger body is read only by a view that asks for it: see `webui.http.large_bodies`."""
LEAVE_POOL, REST_OF_BODY = "scavo.leave_pool", "scavo.rest_of_body"
"""Keys of a request's environment. The rest is that of a chunked body."""
_SMALL_BODY_BYTES = 64 << 10
"""The event loop buffers a request's body of this size, and the kernel a response's."""
_CONTENT_LENGTH = re.compile(rb"\r\ncontent-length:[ \t]*0*([0-9]{1,20})", re.IGNORECASE)


class BufferingWorker(ThreadWorker):
    def load_wsgi(self) -> None:
        """Our gunicorn application loads a context manager, which yields the WSGI app."""
        self._cleanup = ExitStack()
        self._application = self._cleanup.enter_context(self.app.load())  # type: ignore[arg-type,var-annotated]
        self.wsgi = self._answer
        self._ready: SimpleQueue[TConn] = SimpleQueue()
        self._pool: set[Thread] = set()

    def run(self) -> None:
        for _ in range(self.cfg.threads):
            self._add_thread()
        with self._cleanup:
            super().run()
        os._exit(0)  # the parent's exit handlers are not ours to run

    def notify(self) -> None:
        """No heartbeat: it is a write to the disk for each request, and nothing reads it."""

    def enqueue_req(self, conn: Any) -> None:
        """Takes what the client has sent, and passes the connection to the pool once that is a request."""
        conn.init()
        received = conn.parser.unreader.take_buffered()
        try:
            more = conn.sock.recv(_SMALL_BODY_BYTES, socket.MSG_DONTWAIT)
            received += more
            is_open = bool(more)
        except OSError as error:
            is_open = isinstance(error, BlockingIOError)
        conn.parser.unreader.unread(received)
        head, blank_line, body = received.partition(b"\r\n\r\n")
        if len(head) > MAX_HEAD_BYTES:
            with suppress(OSError):
                write_error(conn.sock, 431, "Request Header Fields Too Large", "")
            self._close(conn)
        elif blank_line and len(body) >= _bytes_to_buffer(head):
            self._ready.put(conn)
        elif is_open:
            conn.set_timeout()
            self.keepalived_conns.append(conn)
            self.poller.register(conn.sock, EVENT_READ, partial(self.on_client_socket_readable, conn))
        else:
            self._close(conn)

    def _close(self, conn: TConn) -> None:
        self.nr_conns -= 1
        conn.close()

    def murder_keepalived(self, force: bool = False) -> None:
        """Also makes room for new visitors, by closing the connection that has been idle longest."""
        if self.keepalived_conns and self.nr_conns >= self.max_keepalived:
            self.keepalived_conns[0].timeout = 0
        super().murder_keepalived(force)

    def _add_thread(self) -> None:
        thread = Thread(target=self._take_requests, daemon=True)
        self._pool.add(thread)
        thread.start()

    def _leave_pool(self) -> None:
        """This thread will end with its request, and another takes its place now."""
        if current_thread() in self._pool:
            self._add_thread()
            self._pool.remove(current_thread())

    def _take_requests(self) -> None:
        while current_thread() in self._pool:
            conn = self._ready.get()
            if self.handle(conn):
                stays_open: Future[bool] = Future()
                stays_open.set_result(True)
                self.method_queue.defer(self.finish_request, conn, stays_open)
            else:  # gunicorn would have the event loop stand still until the client closed its end
                self.method_queue.defer(self._close, conn)

    def handle_request(self, req: Any, conn: TConn) -> bool:
        """Drops, without a log line, a client that has left or whose socket has timed out."""
        with suppress(BlockingIOError, NoMoreData):
            return super().handle_request(req, conn)
        return False

    def _answer(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        """Reads the whole body first: Flask would take one that is cut short, or chunked and too long."""

        def start(status: str, headers: list[tuple[str, str]], *error: object) -> Any:
            length = dict(headers).get("Content-Length")
            if not status.startswith("304") and (length is None or int(length) > _SMALL_BODY_BYTES):
                self._leave_pool()
            return start_response(status, headers, *error)

        stated = int(environ.get("CONTENT_LENGTH", 0))
        is_chunked = environ.pop("HTTP_TRANSFER_ENCODING", None)
        if is_chunked or stated > _SMALL_BODY_BYTES or "HTTP_EXPECT" in environ:
            self._leave_pool()
        if stated <= MAX_BODY_BYTES:  # Flask refuses the others unread
            body = environ["wsgi.input"].read(MAX_BODY_BYTES + 1)
            if len(body) < stated:
                raise NoMoreData(body)
            if len(body) > MAX_BODY_BYTES:
                environ[REST_OF_BODY] = environ["wsgi.input"]
            environ.update({"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))})
        environ[LEAVE_POOL] = self._leave_pool
        response: Iterable[bytes] = self._application(environ, start)
        return response


def _bytes_to_buffer(head: bytes) -> int:
    """How much of the body to wait for: none of one that is large, chunked or waiting to be asked for."""
    stated = _CONTENT_LENGTH.search(head)
    if not stated or int(stated[1]) > _SMALL_BODY_BYTES or b"\r\nexpect:" in head.lower():
        return 0
    return int(stated[1])
