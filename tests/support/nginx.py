"""A real nginx on loopback, running one of the configurations in deploy/."""

import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.product import PROJECT, wait_for


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(name, port, replacements):
    """`replacements` put this test's addresses and paths in place of the example's."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        pytest.skip("nginx is not installed")
    site = (PROJECT / "deploy" / name).read_text()
    for example, ours in replacements.items():
        assert example in site
        site = site.replace(example, str(ours))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # started by root, its workers are nobody
        Path(folder, "nginx.conf").write_text(
            "daemon off; pid pid; events {} http { access_log off;\n"
            + "".join(f"{kind}_temp_path {kind};\n" for kind in kinds)
            + f"{site} }}"
        )
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as server:
            try:
                wait_for(lambda: server.poll() is not None or _is_listening(port))
                assert server.poll() is None
                yield
            finally:
                server.terminate()
