"""The production server, as clients meet it: idle, slow, long-winded or behind a proxy."""

import os
import resource
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from urllib.parse import urlencode, urlsplit

import pytest

from indexer.query.parse import MAX_CHARACTERS
from indexer.search.request import MAX_FILTERS
from tests.support.loopback import page
from tests.support.product import PROJECT, Product, wait_for
from webui.http.connections import MAX_BODY_BYTES, MAX_HEAD_BYTES

LARGE = 32 << 20
"""More than the kernel buffers, so that a client that does not read stalls its download."""
FORM = b"POST /preferences HTTP/1.1\r\nHost: a\r\nContent-Type: application/x-www-form-urlencoded\r\n"
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: a\r\n"


@contextmanager
def running(scavo, processes=1):
    """A server that may open 1,024 files, in a process group of its own, with `port` set."""
    command = [sys.executable, "-m", "webui", "--port=0", "--no-worker", f"--processes={processes}"]
    with subprocess.Popen(
        ["sh", "-c", 'ulimit -Sn 1024; exec "$@"', "sh", *command],
        cwd=PROJECT,
        env=scavo.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # in case the tests run under nohup
    ) as server:
        try:
            server.port = urlsplit(server.stdout.readline().split()[-1]).port
            yield server
        finally:
            server.terminate()
        # The pipes close only when every process that has them has ended.
        assert server.communicate(timeout=60)[1] == ""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    scavo = Product(tmp_path_factory.mktemp("data"))
    scavo.environment |= {"SCRIPT_NAME": "/stray", "HOME": str(tmp_path_factory.mktemp("user"))}
    scavo.environment.pop("XDG_RUNTIME_DIR", None)
    scavo.index({"/": page("Home")})
    scavo.home.static_path.mkdir()
    (scavo.home.static_path / "large.bin").write_bytes(bytes(LARGE))
    return scavo


@pytest.fixture(scope="module")
def port(site):
    with running(site) as server:
        yield server.port


@pytest.fixture
def connect():
    """Opens a connection and sends some bytes. It stays open until the test ends."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
    with ExitStack() as stack:

        def opened(port, sent=b""):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=60))
            client.sendall(sent)
            return client

        yield opened
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def response_on(client):
    with closing(HTTPResponse(client)) as response:
        response.begin()
        response.body = response.read()
        return response


def ask(port, path, body=None, headers=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        response.body = response.read()
        return response


@pytest.mark.parametrize(
    ("sent", "rest"),
    [
        (b"", HEALTH + b"\r\n"),
        (HEALTH, b"\r\n"),
        (HEALTH + b"Content-Length: 4\r\n\r\nab", b"cd"),
    ],
    ids=["nothing", "half a head", "half a body"],
)
def test_a_visitor_is_answered_while_a_thousand_others_are_idle(port, connect, sent, rest):
    idle = [connect(port, sent) for _ in range(1000)]
    assert ask(port, "/healthz").body == b'{"pages":1}'
    # Had the visitor waited for the idle connections to time out, these would be closed.
    for client in idle[-300:]:
        client.sendall(rest)
        assert response_on(client).status == 200


def test_a_visitor_is_answered_while_a_thousand_others_keep_alive(port, connect):
    for _ in range(1000):
        client = connect(port, HEALTH + b"\r\n")
        assert response_on(client).getheader("Connection") == "keep-alive"
    assert ask(port, "/healthz").status == 200
    client.sendall(HEALTH + b"\r\n")
    assert response_on(client).status == 200


def test_clients_that_never_close_their_end_hold_up_nobody(port, connect):
    for _ in range(1000):
        assert response_on(connect(port, HEALTH + b"Connection: close\r\n\r\n")).status == 200


def test_stalled_downloads_and_uploads_hold_up_nobody_and_go_on(port, connect):
    downloads = [connect(port, b"GET /static/large.bin HTTP/1.1\r\nHost: a\r\n\r\n") for _ in range(8)]
    uploads = [connect(port, FORM + b"Transfer-Encoding: chunked\r\n\r\n") for _ in range(8)]
    assert ask(port, "/healthz").status == 200
    assert len(response_on(downloads[0]).body) == LARGE
    uploads[0].sendall(b"a\r\ntheme=dark\r\n0\r\n\r\n")
    assert "theme=dark" in response_on(uploads[0]).getheader("Set-Cookie")


def test_requests_sent_together_are_all_answered(port, connect):
    client = connect(port, HEALTH + b"\r\n" + HEALTH + b"Connection: close\r\n\r\n")
    with client.makefile("rb") as answers:
        assert answers.read().count(b'{"pages":1}') == 2


def test_the_longest_query_is_served_and_may_be_the_referrer(port):
    filters = [("site", f"site{number}.example.org") for number in range(MAX_FILTERS - 1)]
    path = "/search?" + urlencode([("q", "𠀀" * 10 + " " + "😀" * (MAX_CHARACTERS - 11)), *filters])
    assert ask(port, path, headers={"Referer": f"http://a{path}"}).status == 200


def test_an_endless_request_line_is_refused(port, connect):
    assert response_on(connect(port, b"GET /?q=".ljust(MAX_HEAD_BYTES + 1, b"a"))).status == 431


def test_a_malformed_request_is_refused_and_not_logged(port, connect):
    assert response_on(connect(port, b"my secret query\r\n\r\n")).status == 400


def test_a_body_stated_to_be_too_large_is_refused_unread(port, connect):
    client = connect(port, FORM + b"Content-Length: %d\r\n\r\n" % (MAX_BODY_BYTES + 1))
    assert response_on(client).status == 413


@pytest.mark.parametrize(("size", "status"), [(MAX_BODY_BYTES, 303), (MAX_BODY_BYTES + 1, 413)])
def test_a_chunked_body_has_the_same_limit(port, size, status):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert ask(port, "/preferences", iter([b"a=".ljust(size, b"a")]), headers).status == status


def test_half_a_large_form_is_not_acted_on(port, connect):
    client = connect(port, FORM + b"Content-Length: %d\r\n\r\ntheme=dark" % MAX_BODY_BYTES)
    client.shutdown(socket.SHUT_WR)
    assert client.recv(100) == b""


def test_loopback_is_not_believed_unless_it_is_a_trusted_proxy(port):
    claims = {"X-Forwarded-Proto": "https", "X-Forwarded-Ssl": "on", "SCRIPT_NAME": "/opensearch.xml"}
    assert f'"http://127.0.0.1:{port}/search?'.encode() in ask(port, "/opensearch.xml", headers=claims).body


def test_the_server_tells_no_version_and_leaves_nothing_in_the_users_folder(site, port):
    assert ask(port, "/").getheader("Server").isalpha()
    assert not os.listdir(site.environment["HOME"])  # noqa: PTH208


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_the_process_group_lets_a_download_finish(site, connect, ending):
    def is_refused():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    with running(site) as server:
        client = connect(server.port, b"GET /static/large.bin HTTP/1.0\r\n\r\n")
        client.recv(1, socket.MSG_PEEK)
        os.killpg(server.pid, ending)
        assert len(response_on(client).body) == LARGE
        wait_for(is_refused)
        assert server.wait() == (-ending if ending == signal.SIGHUP else 0)
