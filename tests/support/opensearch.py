"""A real OpenSearch node on loopback, which a test can stop and start again."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener
from uuid import uuid4

import pytest

from tests.support.product import free_port, wait_for
from tests.support.restarting import Restartable

# With the quick compiler alone, it starts in half the time.
_QUICK_START = ("-Xms512m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
_NEEDED = ("-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}", "-javaagent:agent/opensearch-agent.jar")


def _installation():
    """conda-forge's package, as .ci/run installs it."""
    prefix = Path(os.environ.get("SCAVO_TEST_OPENSEARCH") or "/opt/scavo-opensearch")
    if not (prefix / "libexec/opensearch").exists():
        pytest.skip(f"OpenSearch is not installed in {prefix}")
    (prefix / "libexec/opensearch/plugins").mkdir(exist_ok=True)
    return prefix


def call(method, url, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, {"Content-Type": "application/json"}, method=method)
    with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
        return json.load(response)


class OpenSearch(Restartable):
    """A cluster of its own; or, given another node to `join`, a data node of that one's."""

    def __init__(self, join=None, jvm=_QUICK_START):
        self._prefix, self._join, self._jvm = _installation(), join, jvm
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._process = None
        self.port, self.transport_port = free_port(), free_port()
        self.name, self.origin = f"node{self.port}", f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="scavo-opensearch-"))
        first = self._join or self
        settings = {
            "node.name": self.name,
            "node.roles": ["data"] if self._join else ["data", "cluster_manager"],
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": self.transport_port,
            "discovery.seed_hosts": [f"127.0.0.1:{first.transport_port}"],
            "cluster.initial_cluster_manager_nodes": [first.name],
            "cluster.routing.allocation.disk.threshold_enabled": False,
            "path.data": str(self._folder / "data"),
            "path.logs": str(self._folder / "logs"),
        }
        config = shutil.copytree(self._prefix / "libexec/opensearch/config", self._folder / "config")
        (config / "opensearch.yml").write_text(json.dumps(settings))
        (config / "jvm.options").write_text("\n".join([*self._jvm, *_NEEDED]))
        if self._user:
            for path in [self._folder, *self._folder.rglob("*")]:
                shutil.chown(path, self._user)
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        """Returns once every index can be searched."""
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self._folder / "config"),
            "OPENSEARCH_TMPDIR": str(self._folder),
        }
        with (self._folder / "output").open("a") as output:
            self._process = subprocess.Popen(
                [self._prefix / "libexec/opensearch/bin/opensearch"],
                cwd=self._folder,
                env=environment,
                user=self._user,
                stdout=output,
                stderr=output,
            )
        wait_for(self._is_ready, 300)

    def _is_ready(self):
        assert self._process.poll() is None, (self._folder / "output").read_text()[-3000:]
        try:
            return self.call("GET", "/_cluster/health?wait_for_status=yellow&timeout=5s")
        except OSError:
            return False

    def stop(self):
        """As a crash would."""
        if self._process:
            self._process.kill()
            self._process.wait()

    @property
    def pid(self):
        return self._process.pid

    def call(self, method, path, body=None):
        return call(method, self.origin + path, body)

    def new_index(self):
        """The URL of an alias that does not exist yet."""
        return f"{self.origin}/test{uuid4().hex[:8]}"
