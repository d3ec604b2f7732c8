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
        pages = ready_text(home)
        started = time.process_time()
        schema = Schema(url=ID(stored=True), title=TEXT(stored=True), body=TEXT())
        writer = create_in(str(bench.scratch("whoosh")), schema).writer(limitmb=256)
        for page in pages:
            writer.add_document(url=page.record.urls[0], title=page.record.title, body=page.fields["body"])
        writer.commit()
        stock = time.process_time() - started
        yield (
            f"{site}: Scavo {ours.seconds:.2f} s ({ours.cpu_seconds:.2f} CPU s), {ours.megabytes:.0f} MB; stock Whoosh "
            f"{stock:.1f} CPU s ({stock / ours.seconds:.1f}× our time, {stock / ours.cpu_seconds:.1f}× our CPU)"
        )
