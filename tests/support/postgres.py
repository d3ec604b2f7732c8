"""A real PostgreSQL on loopback, which a test can stop and start again."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.product import free_port
from tests.support.restarting import Restartable

PASSWORD = "s3cret-of-the-store"


def _programs():
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        pytest.skip("PostgreSQL is not installed")
    return Path(found).resolve().parent


class Postgres(Restartable):
    def __init__(self, durable=False):
        """Unless it is `durable` it never waits for the disk, which only a power cut would show."""
        self._durable = durable
        self._programs, self._names = _programs(), itertools.count()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.port = free_port()

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="scavo-postgres-"))
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        # A locale whose order is not that of the bytes, as most databases have.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
        self._run("initdb", "--username=scavo", "--pwfile=password", "--auth=md5", "--no-sync", *locale)
        with (self._folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\n"
                f"fsync = {self._durable}\ndeadlock_timeout = 100ms\n"
            )
        self.start()
        return self

    def __exit__(self, *_):
        if (self._folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata=data", *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def start(self):
        self._run("pg_ctl", "start", "--log=log")

    def stop(self):
        """As a crash would: clients are cut off, and the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def url(self, name):
        return f"postgresql://scavo:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self, options=""):
        """Returns its URL."""
        name = f"test{next(self._names)}"
        execute(self.url("postgres"), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def log(self):
        return (self._folder / "log").read_text()


def execute(url, statement):
    """Returns the rows, if it gives any."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None
