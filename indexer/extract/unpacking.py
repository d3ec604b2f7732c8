"""Extracts a zip archive or a saved message as one document: the names and the text of all the files in it.

The limits hold for the whole, so nothing is gained by putting one archive into another.
"""

from collections.abc import Callable, Iterator, Sequence
from pkgutil import resolve_name
from urllib.parse import quote

from msgspec.structs import replace

from indexer.errors import UnreadableError
from indexer.extract import file_types
from indexer.extract.file_types import Handling
from indexer.extract.formats.bundles import Bundle, Member
from indexer.extract.formats.zip_packages import unpacked_size
from indexer.extract.registry import CONVERTED, extractor_for
from indexer.extract.robots_rules import robots_rules
from indexer.extract.sniffing import true_type
from indexer.extract.source import Extraction, NoDocumentError, Source, document, one_line
from indexer.model.content import Content, Scan

MAX_FILES = 5000
MAX_UNPACKED_MB = 128
MAX_DEPTH = 5
_OPENERS = {"zip": "archives:open_zip", "eml": "mail:open_eml", "msg": "outlook:open_msg"}

Place = tuple[int, ...]
"""A member's position in each bundle that leads to it."""


class _PastLimitError(UnreadableError):
    """It refuses the whole bundle. Any other error costs only one member."""


def extract_bundle(source: Source, file_type: str) -> Extraction:
    bundle, reader = _open(source.body, file_type), _Reader(source)
    reader.read(bundle, ())
    extraction = document(
        file_type, "\n".join(reader.texts), title=bundle.title, date=bundle.date, scans=reader.scans
    )
    content = replace(extraction.content, unquoted="\n".join(filter(None, reader.unquoted)))
    remark = bundle.remark or extraction.remark
    if reader.unread and not remark:
        others = f" (and {len(reader.unread) - 1:,} more)" if len(reader.unread) > 1 else ""
        remark = f"a file in it was not read{others}: {reader.unread[0]}"
    return replace(extraction, content=content, remark=remark, is_cut=bool(bundle.remark))


def member_at(source: Source, place: Sequence[int]) -> Source:
    """The file at a `Scan.member`; the source itself if that is empty."""
    found: Member | Bundle | None = None
    for position in place:
        found = (found if isinstance(found, Bundle) else _open(source.body, true_type(source))).members[
            position
        ]
        if isinstance(found, Member):
            source = replace(_as_source(source, found), body=found.read())
    return source


def _open(body: bytes, file_type: str) -> Bundle:
    opener: Callable[[bytes], Bundle] = resolve_name(f"indexer.extract.formats.{_OPENERS[file_type]}")
    return opener(body)


def _as_source(bundle: Source, member: Member) -> Source:
    """Without its body. The selectors for a site's pages do not apply to it."""
    url = f"{bundle.url.partition('?')[0]}/{quote(member.name, errors='replace')}"
    rules = replace(bundle.rules, keep="", drop="", fields={})
    if not member.name:
        rules = replace(rules, only_types=(), skip_types=(), catalogue=False)
    return Source(url, b"", member.content_type, rules, reading=bundle.reading)


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._files = self._bytes = 0
        self.texts: list[str] = []
        self.unquoted: list[str] = []
        self.scans: list[Scan] = []
        self.unread: list[str] = []

    def read(self, bundle: Bundle, place: Place) -> None:
        """Checks the stated sizes before it unpacks anything."""
        if len(place) >= MAX_DEPTH:
            raise UnreadableError(f"it lies more than {MAX_DEPTH} archives or messages deep")
        self._count(files=len(bundle.members))
        sources = dict(self._wanted(bundle))
        self._count(size=sum(source.size for source in sources.values()))
        for position, member in enumerate(bundle.members):
            name = one_line(member.name if isinstance(member, Member) else "")
            self.texts.append(name)
            try:
                if isinstance(member, Bundle):
                    self.read(member, (*place, position))
                elif position in sources:
                    self._read_file(replace(sources[position], body=member.read()), (*place, position))
            except NoDocumentError:
                continue
            except (_PastLimitError, MemoryError):
                raise
            except Exception as error:  # each parser has its own ways to choke on a damaged file
                cause = error if isinstance(error, UnreadableError) else "it is damaged"
                self.unread.append(f"{name or 'a message'}: {cause}")

    def _wanted(self, bundle: Bundle) -> Iterator[tuple[int, Source]]:
        """As in a folder, a file of unknown type is not read."""
        for position, member in enumerate(bundle.members):
            if isinstance(member, Member) and member.size:
                source = _as_source(self._source, member)
                handling = file_types.handling_on_disk(
                    source.url, source.rules, source.reading, source.content_type
                )
                if handling is Handling.READ:
                    yield position, replace(source, size=member.size)

    def _count(self, files: int = 0, size: int = 0) -> None:
        self._files += files
        self._bytes += size
        if self._files > MAX_FILES:
            raise _PastLimitError(f"it holds more than {MAX_FILES:,} files")
        if self._bytes > MAX_UNPACKED_MB << 20:
            raise _PastLimitError(f"the documents in it unpack to more than {MAX_UNPACKED_MB} MB")

    def _read_file(self, source: Source, place: Place) -> None:
        is_message_text = not file_types.file_name(source.url)
        file_type = true_type(source) or ("txt" if is_message_text else "")
        if converter := file_types.converter_for(source.url, source.content_type, source.reading):
            file_type = file_types.converted_type(source.url, source.content_type, converter)
            self._add(extractor_for(CONVERTED)(source, file_type), place)
        elif file_type in _OPENERS:
            self.read(_open(source.body, file_type), place)
        elif file_types.is_readable(file_type):
            self._count(size=unpacked_size(source.body))
            extraction = extractor_for(file_type)(source, file_type)
            # A newsletter's robots tag is meant for its copy on the sender's site.
            self._add(replace(extraction, robots=()) if is_message_text else extraction, place)

    def _add(self, extraction: Extraction, place: Place) -> None:
        """A page that limits what may be shown of it is found, and not quoted."""
        content, robots = extraction.content, robots_rules(extraction.robots, "")
        if robots.noindex:
            return
        if robots.max_snippet is None:
            self.texts.append(_text(content))
        else:
            self.unquoted.append(_text(content))
        self.unquoted += [content.unquoted, content.template]
        self.scans += [Scan(scan.page, place) for scan in content.scans]


def _text(content: Content) -> str:
    text = "\n".join(passage.text for passage in content.passages)
    return text if content.title in text else f"{content.title}\n{text}"
