"""Indexing a folder, beside Xapian's omindex and Pagefind."""

import sys
from collections.abc import Iterator

from benchmarks.bench import SCAVO, Bench, median, megabytes, program, run

_IGNORED = [f"-M{ending}:ignore" for ending in ("txt", "js", "css", "svg", "png", "gif")]


def folder(bench: Bench) -> Iterator[str]:
    omindex = program("omindex", "xapian-omega")
    for site in bench.sites("pg", "py", "jdk"):
        root = bench.folder(site)
        ours, again, xapian, pagefind = [], [], [], []
        for _ in range(bench.runs):
            home, database, bundle = map(bench.scratch, ("home", "omindex", "pagefind"))
            ours.append(run([*SCAVO, "folder", root], home))
            again.append(run([*SCAVO, "folder", root], home))
            xapian.append(run([omindex, "--db", database / "db", "--url", "/", *_IGNORED, root]))
            pagefind.append(run([sys.executable, "-m", "pagefind", "--site", root, "--output-path", bundle]))
        for name, costs, index in (
            ("Scavo", ours, home / "index"),
            ("omindex", xapian, database),
            ("Pagefind", pagefind, bundle),
        ):
            cost = median(costs)
            yield (
                f"{site}: {name} {cost.seconds:.2f} s ({cost.seconds / median(ours).seconds:.2f}× ours), "
                f"{cost.cpu_seconds:.2f} CPU s, "
                f"{cost.megabytes:.0f} MB of memory, {megabytes(index):.1f} MB of index"
            )
        cost = median(again)
        yield f"{site}: Scavo again, with no change, {cost.seconds:.2f} s, {cost.cpu_seconds:.2f} CPU s"
