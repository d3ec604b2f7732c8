"""The production server's processes, and what a long life does to them."""

import gc
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from indexer.admin.accounts import set_password
from tests.support.loopback import page
from tests.support.product import PROJECT, wait_for

pytestmark = pytest.mark.skipif(
    not (shutil.which("pgrep") and Path("/proc/self/maps").exists()), reason="pgrep or /proc is absent"
)


def children(server):
    found = subprocess.run(["pgrep", "-P", str(server.pid)], capture_output=True, text=True)
    return set(map(int, found.stdout.split()))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_serving_process_is_replaced_and_none_outlives_the_server(scavo, ending):
    scavo.index({"/": page("Home")})
    with scavo.start("indexer", "serve", "--port", "0", "--no-worker", "--processes", "3") as server:
        try:
            address = server.stdout.readline().split()[-1]
            wait_for(lambda: len(children(server)) == 3)
            os.kill(doomed := min(children(server)), signal.SIGKILL)
            assert f"(pid:{doomed}) was sent SIGKILL" in server.stderr.readline()
            with urlopen(f"{address}healthz") as answer:
                assert answer.read() == b'{"pages":1}'
            wait_for(lambda: len(children(server) - {doomed}) == 3)
        finally:
            server.send_signal(ending)
        # The pipes close only when every process that has them has ended.
        assert server.communicate(timeout=60)[1] == ""


def test_serving_makes_no_file_in_the_data_folder_so_that_may_be_read_only(scavo):
    scavo.index({"/": page("Home")})
    set_password(scavo.home, "a long password")
    os.utime(scavo.home.path, (0, 0))
    with scavo.start("indexer", "serve", "--port", "0", "--no-worker") as server:
        try:
            with urlopen(f"{server.stdout.readline().split()[-1]}healthz") as answer:
                assert answer.read() == b'{"pages":1}'
        finally:
            server.terminate()
    assert scavo.home.path.stat().st_mtime == 0


WITH_MISSING_WORKER = """
from contextlib import nullcontext
from webui import create_app, server
listener = server.listen("127.0.0.1", 0)
print(listener.getsockname()[1], flush=True)
server.serve(lambda: nullcontext(create_app()), listener, 1, ["./no-such-program"])
"""


def test_searching_goes_on_while_the_job_worker_cannot_start(scavo):
    scavo.index({"/": page("Home")})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", WITH_MISSING_WORKER]
    with subprocess.Popen(command, cwd=PROJECT, env=scavo.environment, **pipes) as server:
        try:
            port = int(server.stdout.readline())
            assert "The worker could not start" in server.stderr.readline()
            with urlopen(f"http://127.0.0.1:{port}/healthz") as answer:
                assert answer.read() == b'{"pages":1}'
        finally:
            server.terminate()
            server.communicate(timeout=60)


def test_replaced_indexes_leave_no_file_open_or_mapped(scavo, visitor):
    def held():
        gc.collect()
        mapped = Path("/proc/self/maps").read_text().splitlines()
        opened = [os.path.realpath(path) for path in Path("/proc/self/fd").iterdir()]
        return [line for line in mapped + opened if str(scavo.home.path) in line and "deleted" in line]

    for number in range(12):
        scavo.index({"/": page(f"Edition{number}")})
        assert visitor.get(f"/api/search?q=edition{number}").json["total"] == 1
        assert visitor.get(f"/search?q=edition{number}").status_code == 200
    assert not held()
