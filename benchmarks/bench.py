"""What all rows share: the real sites, a web server for them, and the timing of programs."""

import json
import os
import select
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

from benchmarks.made_site import make
from indexer.config.home import Home
from indexer.indexing.documents import documents
from indexer.model.document import Document
from indexer.store.database import Store
from indexer.store.documents import searchable

PROJECT = Path(__file__).parents[1]
SCAVO = (sys.executable, "-m", "indexer")
SCRAPY = (sys.executable, "-m", "scrapy")
_NGINX = """daemon off; pid {work}/nginx.pid; error_log {work}/nginx.log; {user} events {{}}
http {{ include /etc/nginx/mime.types; access_log off; sendfile on; keepalive_requests 1000000;
        client_body_temp_path {work}; proxy_temp_path {work}; fastcgi_temp_path {work};
        uwsgi_temp_path {work}; scgi_temp_path {work};
        server {{ listen 127.0.0.1:{port}; root {root}; autoindex on; }} }}"""


class MissingError(Exception):
    """A peer or some data is not on this machine."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of all its processes together, mapped files aside."""


def program(name: str, package: str) -> str:
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    if path is None:
        raise MissingError(f"{name} is not installed (Debian: {package})")
    return path


def run(command: Sequence[object], home: Path | None = None) -> Cost:
    environment = os.environ | {"SCAVO_HOME": str(home or "")}
    started, before, peak = time.perf_counter(), os.times(), 0
    with TemporaryFile() as output:
        process = psutil.Popen(
            list(map(str, command)), cwd=PROJECT, env=environment, stdout=output, stderr=output
        )
        exit_notice = os.pidfd_open(process.pid)
        while not select.select([exit_notice], [], [], 0.25)[0]:
            with suppress(psutil.Error):
                peak = max(peak, own_megabytes(process))
        seconds = time.perf_counter() - started
        os.close(exit_notice)
        if process.wait():
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read().decode()[-2000:]}")
    return Cost(seconds, sum(os.times()[2:4]) - sum(before[2:4]), peak)


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    only_sites: tuple[str, ...]
    runs: int
    crawled_already: set[str] = field(default_factory=set)

    def sites(self, *defaults: str) -> tuple[str, ...]:
        return self.only_sites or defaults

    def file(self, name: str) -> Path:
        if not (self.data / name).exists():
            raise MissingError(f"{self.data / name} is absent; --data names the folder of outside test data")
        return self.data / name

    def scratch(self, name: str) -> Path:
        """An empty folder."""
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).mkdir(parents=True)
        return self.work / name

    def folder(self, site: str) -> Path:
        """A real site; or, for a name such as `made-100000`, a made one of so many pages."""
        folder = self.work / "sites" / site
        if not folder.exists() and site.startswith("made-"):
            abstracts = self.file("data/scifact/docs.jsonl").read_text().splitlines()
            make(folder, int(site[5:]), " ".join(json.loads(line)["text"] for line in abstracts))
        elif site == "apache-en":
            return self.folder("apache") / "en"
        elif not folder.exists():
            subprocess.run([self.file("sites/fetch"), folder.parent, site], check=True, stdout=sys.stderr)
        return folder

    @contextmanager
    def served(self, site: str) -> Iterator[str]:
        work = self.scratch("nginx")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        user = "user root;" if os.geteuid() == 0 else ""
        (work / "conf").write_text(_NGINX.format(work=work, port=port, root=self.folder(site), user=user))
        with subprocess.Popen(
            [program("nginx", "nginx-light"), "-c", work / "conf", "-e", "stderr"]
        ) as server:
            try:
                while server.poll() is None and not (work / "nginx.pid").exists():
                    time.sleep(0.02)
                yield f"http://127.0.0.1:{port}/"
            finally:
                server.terminate()

    def home(self, site: str) -> Home:
        return Home(self.work / f"home-{site}")

    def crawl(self, site: str, url: str) -> Cost:
        """Into a new data folder."""
        cost = run([*SCRAPY, "crawl", "site", "-a", f"start={url}"], self.scratch(f"home-{site}"))
        self.crawled_already.add(site)
        return cost

    def crawled(self, site: str) -> Home:
        """A data folder that holds the site. Rows share it, so each leaves it as it was."""
        if site not in self.crawled_already:
            with self.served(site) as url:
                self.crawl(site, url)
        return self.home(site)


def ready_text(home: Home, most: int | None = None) -> Iterator[Document]:
    """What Scavo indexes, for peers that cannot read pages themselves. The order is that of a hash."""
    with Store(home) as store:
        with store.reading() as connection:
            digests = searchable(connection)
        yield from documents(store, sorted(digests)[:most])


@contextmanager
def serving(home: Home, *command: object) -> Iterator[tuple[str, psutil.Popen]]:
    """A server, by default Scavo's, and its address, with which its first line ends."""
    command = command or (sys.executable, "-m", "webui", "--port", "0", "--no-worker")
    environment = os.environ | {"SCAVO_HOME": str(home.path)}
    with psutil.Popen(
        list(map(str, command)), cwd=PROJECT, env=environment, stdout=subprocess.PIPE
    ) as server:
        try:
            yield server.stdout.readline().decode().split()[-1], server
        finally:
            server.terminate()


def own_megabytes(process: psutil.Process) -> float:
    """With its children, mapped files aside."""
    sizes = [each.memory_info() for each in (process, *process.children(recursive=True))]
    return sum(size.rss - size.shared for size in sizes) / 1e6
