"""The production server's processes, and what a long life does to them."""

import gc
import os
import shutil
import signal
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.support.loopback import page
from tests.support.product import wait_for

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
