"""How long the admin's pages take over HTTP, with large sites loaded."""

import os
import re
import secrets
import statistics
import time
from collections.abc import Iterator
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

from benchmarks.bench import SCRAPY, Bench, run, serving
from indexer.admin.accounts import set_password
from indexer.config.home import Home

_PAGES = ("", "sites", "jobs", "crawls/1", "queries", "words", "directory", "notices", "maintenance", "embed")
_REPORTS = ("reports", "reports?kind=failures", "weights?q=string")


def admin(bench: Bench) -> Iterator[str]:
    home, password, paths = Home(bench.scratch("home-admin")), secrets.token_hex(), [*_PAGES, *_REPORTS]
    for site in bench.sites("jdk", "rust"):
        with bench.served(site) as url:
            run([*SCRAPY, "crawl", "site", "-a", f"start={url}"], home.path)
        folders = [path for path in bench.folder(site).rglob("*") if path.is_dir()]
        fullest = max(folders, key=lambda path: len(os.listdir(path)), default=bench.folder(site))  # noqa: PTH208
        paths += [
            f"tree?url={url}",
            f"tree?url={url}{fullest.relative_to(bench.folder(site))}/",
            f"why?url={url}&q=string",
        ]
    set_password(home, password)
    with serving(home) as (address, _):
        root, browser = address + "admin/", build_opener(HTTPCookieProcessor())
        token = re.search(
            r'name="csrf_token" value="([^"]+)', browser.open(root + "sign-in").read().decode()
        )[1]
        browser.open(root + "sign-in", urlencode({"csrf_token": token, "password": password}).encode()).read()
        for path in paths:
            times = []
            for _ in range(1 + bench.runs):
                started = time.perf_counter()
                response = browser.open(root + path)
                response.read()
                times.append((time.perf_counter() - started) * 1000)
                assert "sign-in" not in response.url
            yield f"/admin/{path}: {statistics.median(times[1:]):.0f} ms (the first time {times[0]:.0f} ms)"
