"""Crawling and indexing a site, beside ht://Dig and beside Scrapy fetching only."""

from collections.abc import Iterator
from urllib.parse import quote

from benchmarks.bench import PROJECT, SCRAPY, Bench, Cost, median, program, run

_HTDIG = """database_dir: {folder}
start_url: {url}
limit_urls_to: ${{start_url}}
max_doc_size: 20000000
max_head_length: 20000000
head_before_get: false
allow_numbers: true
"""


def crawl(bench: Bench) -> Iterator[str]:
    for site in bench.sites("pg", "py", "jdk"):
        ours, again, floor, htdig = [], [], [], []
        with bench.served(site) as url:
            for _ in range(bench.runs):
                home = bench.scratch("home")
                ours.append(run([*SCRAPY, "crawl", "site", "-a", f"start={url}"], home))
                again.append(run([*SCRAPY, "crawl", "site", "-a", f"start={url}"], home))
                floor.append(_fetch_only(bench, site, url))
                if not htdig or htdig[0].seconds < 60:  # one run will do where it takes minutes
                    htdig.append(_htdig(bench, url))
        first, second, least, peer = (median(costs).seconds for costs in (ours, again, floor, htdig))
        yield (
            f"{site}: Scavo {first:.2f} s, {median(ours).megabytes:.0f} MB; "
            f"ht://Dig {peer:.2f} s ({peer / first:.2f}× ours); "
            f"fetching only {least:.2f} s (ours {first / least:.2f}×); "
            f"recrawl {second:.2f} s ({second / least:.2f}× fetching only)"
        )


def _htdig(bench: Bench, url: str) -> Cost:
    folder = bench.scratch("htdig")
    conf = folder / "htdig.conf"
    conf.write_text(_HTDIG.format(folder=folder, url=url))
    return run(["sh", "-c", '"$0" -i -c "$1" && htpurge -c "$1"', program("htdig", "htdig"), conf])


def _fetch_only(bench: Bench, site: str, url: str) -> Cost:
    root, folder = bench.folder(site), bench.scratch("floor")
    (folder / "urls").write_text(
        "\n".join(url + quote(str(page.relative_to(root))) for page in root.rglob("*.html"))
    )
    spider = [PROJECT / "benchmarks/fetch_only.py", "-a", f"urls={folder / 'urls'}", "-L", "WARNING"]
    return run(
        ["env", "-C", folder, *SCRAPY, "runspider", *spider]
    )  # outside the project, for Scrapy's defaults
