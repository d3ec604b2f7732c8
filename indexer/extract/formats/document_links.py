"""Makes a document's links out of the addresses and texts that its format holds."""

from collections.abc import Iterable

from indexer.analysis.words import clean
from indexer.extract.source import lines
from indexer.model.visit import Link
from indexer.urls.identity import page_id
from indexer.urls.local_links import resolve_link

MAX_LINKS = 10_000
_TEXTS_PER_LINK = 20


def document_links(url: str, found: Iterable[tuple[str, str]]) -> tuple[Link, ...]:
    """Takes pairs of address and text. Paths on the author's disk or Windows network are left out."""
    targets: dict[int, tuple[str, dict[str, None]]] = {}
    for address, text in found:
        address = address.strip()
        if address.startswith("\\\\") or not address.partition("#")[0]:
            continue
        if address.lower().startswith("www."):
            address = f"http://{address}"  # as PDF readers do
        if (target := resolve_link(address, url, url.startswith("file:"))) and page_id(target) != page_id(
            url
        ):
            targets.setdefault(page_id(target), (target, {}))[1][clean(text)] = None
            if len(targets) == MAX_LINKS:
                break
    return tuple(
        Link(key, target, lines(list(texts)[:_TEXTS_PER_LINK])) for key, (target, texts) in targets.items()
    )
