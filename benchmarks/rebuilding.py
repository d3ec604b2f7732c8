"""`rebuild`, beside Whoosh with its stock codec, which is given the titles and bodies ready."""

import time
from collections.abc import Iterator

from whoosh.fields import ID, TEXT, Schema
from whoosh.index import create_in

from benchmarks.bench import SCAVO, Bench, median, ready_text, run


def rebuild(bench: Bench) -> Iterator[str]:
    for site in bench.sites("pg", "jdk"):
        home = bench.crawled(site)
        ours = median([run([*SCAVO, "rebuild"], home.path) for _ in range(bench.runs)])
        alone = median([run(["taskset", "-c", "0", *SCAVO, "rebuild"], home.path) for _ in range(bench.runs)])
        pages = list(ready_text(home))
        started = time.process_time()
        schema = Schema(url=ID(stored=True), title=TEXT(stored=True), body=TEXT())
        writer = create_in(str(bench.scratch("whoosh")), schema).writer(limitmb=256)
        for page in pages:
            writer.add_document(url=page.record.urls[0], title=page.record.title, body=page.fields["body"])
        writer.commit()
        stock = time.process_time() - started
        yield f"{site}: stock Whoosh {stock:.1f} CPU s"
        for name, cost in (("on all cores", ours), ("on one core", alone)):
            yield (
                f"{site}: Scavo {name} {cost.seconds:.2f} s ({stock / cost.seconds:.1f}× as fast), "
                f"{cost.cpu_seconds:.2f} CPU s, {cost.megabytes:.0f} MB"
            )
