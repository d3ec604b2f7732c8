"""What `indexer.extract.pool` has its workers do. The imports are late, so that only a worker loads the extractors."""

from msgspec.structs import replace

from indexer.config.reading import ReadingSettings
from indexer.extract.local_files import LocalFile, loaded
from indexer.extract.source import Source
from indexer.model.visit import Outcome, Visit


def load_html_extractor() -> None:
    from indexer.extract import extractor, registry  # noqa: F401

    registry.extractor_for("html")


def _extract(source: Source, failure: str = "") -> Visit:
    from indexer.extract.extractor import extract

    return extract(source, failure)


def extract_source(source: Source, failure: str = "") -> list[Visit]:
    return [_extract(source, failure)]


def extract_sources(sources: list[Source]) -> list[Visit]:
    return list(map(_extract, sources))


def extract_files(files: list[LocalFile], settings: ReadingSettings, failure: str = "") -> list[Visit]:
    visits = []
    for file in files:
        try:
            source = loaded(file)
        except OSError as error:
            outcome = Outcome.CLOSED if isinstance(error, PermissionError) else Outcome.FAILED
            visits.append(Visit(file.source.url, outcome, str(error.strerror), file=file.source.file))
        else:
            visits.append(_extract(replace(source, reading=settings), failure))
    return visits


def make_thumbnail(body: bytes) -> bytes:
    from indexer.extract import thumbnails

    return thumbnails.make_thumbnail(body)
