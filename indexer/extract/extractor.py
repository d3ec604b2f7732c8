"""Turns a fetched page or a file into a visit for the store. Runs in worker processes."""

from datetime import datetime

from msgspec import msgpack
from msgspec.structs import asdict, replace
from xxhash import xxh3_128_digest

from indexer.compression import compress
from indexer.errors import UnreadableError
from indexer.extract import file_types
from indexer.extract.dates import date_in_url, first_plausible
from indexer.extract.file_types import Handling
from indexer.extract.headers import named_url, with_headers
from indexer.extract.language import with_detected_language
from indexer.extract.list_outline import list_outline
from indexer.extract.metadata import page_date
from indexer.extract.named_fields import matched_fields
from indexer.extract.registry import CONVERTED, extractor_for
from indexer.extract.robots_rules import robots_rules
from indexer.extract.scripts import with_script_hints
from indexer.extract.sniffing import true_type
from indexer.extract.source import ENCRYPTED, Extraction, NoDocumentError, Source, document, one_line
from indexer.extract.stated import HTML, with_stated
from indexer.extract.truncation import truncated
from indexer.extract.version import extractor_version
from indexer.model.content import Content
from indexer.model.stated import Stated
from indexer.model.thumbnails import image_id
from indexer.model.visit import UNREAD, Hints, Outcome, PageCopy, Visit
from indexer.urls.identity import fingerprint
from indexer.urls.scope import first_match

_TEXT_TYPES = ("html", "txt", "csv", "md")
"""Files of these types may be empty, and the setting `first_bytes` applies to them."""


def extract(source: Source, failure: str = "") -> Visit:
    """Extracts a page or file. `failure` is why an earlier attempt died; the file is then not opened again.

    A document that cannot be read is kept, with the reason, to be found by its name and the links to it, unless
    the store has a good copy. A web page that cannot be read has failed, so its last good copy stays.
    """
    if source.stated:
        return _pushed(source, source.stated, failure)
    url = named_url(source.url, source.headers)
    handling = file_types.handling(url, source.content_type, source.rules, source.reading)
    file_type = file_types.stated_type(url, source.content_type) or file_types.extension(url)
    if handling is Handling.SKIP:
        return _skipped(source, file_types.skip_reason(url, source.content_type))
    if handling is Handling.LIST:
        return _kept(source, Extraction(Content(file_type)))
    if converter := file_types.converter_for(url, source.content_type, source.reading):
        file_type = file_types.converted_type(url, source.content_type, converter)
    try:
        if failure:
            raise UnreadableError(failure)
        if source.size and not source.body:
            raise UnreadableError("it is larger than the size limit (crawl.max_size_mb)")
        if converter:
            extraction = extractor_for(CONVERTED)(source, file_type)
        else:
            file_type = true_type(source)
            if not file_types.is_readable(file_type):
                if file_type and source.rules.catalogue is True:
                    return _kept(source, Extraction(Content(file_type)))
                raise NoDocumentError(f"Scavo does not read {file_type or 'this kind of'} files")
            extraction = with_script_hints(source, _extract_as(file_type, source))
    except NoDocumentError as error:
        return _skipped(source, str(error))
    except UnreadableError as error:
        failure = str(error)
    except Exception as error:  # each parser has its own ways to choke on a damaged file
        failure = f"it is damaged, or is no {file_type} file ({one_line(str(error), 150)})"
        if isinstance(error, MemoryError) or "out of memory" in str(error):  # expat's words for it
            failure = f"it needs more than {source.reading.memory_mb} MB of memory (reading.memory_mb)"
    else:
        return _kept(source, extraction)
    if file_type in ("html", ""):
        return replace(_visit(source), outcome=Outcome.FAILED, reason=failure)
    return _kept(source, Extraction(Content(file_type)), failure)


def _pushed(source: Source, stated: Stated, failure: str) -> Visit:
    """A pushed document is HTML or text, whatever its address ends in."""
    try:
        if failure:
            raise UnreadableError(failure)
        is_html = source.content_type == HTML
        extraction = _extract_as("html", source) if is_html else document("html", source.body.decode())
    except UnreadableError as error:
        return replace(_visit(source), outcome=Outcome.FAILED, reason=str(error))
    visit = _kept(source, with_stated(extraction, source, stated))
    expires_at = visit.hints.expires_at if stated.expires_at is None else stated.expires_at
    return replace(visit, hints=replace(visit.hints, stated=stated, expires_at=expires_at))


def _extract_as(file_type: str, source: Source) -> Extraction:
    if not source.body and file_type not in _TEXT_TYPES:
        raise UnreadableError("it is empty")
    extractor, limit = extractor_for(file_type), source.rules.first_bytes
    if file_type in _TEXT_TYPES and limit and len(source.body) > limit:
        # Cut at a space, since half a character would hide the encoding.
        start = source.body[:limit]
        extraction = extractor(replace(source, body=start.rpartition(b" ")[0] or start), file_type)
        return replace(extraction, remark=f"only its first {limit:,} bytes are indexed (first_bytes)")
    return extractor(source, file_type)


def _visit(source: Source) -> Visit:
    return Visit(
        source.url,
        Outcome.KEPT,
        status=source.status,
        etag=source.etag,
        last_modified=source.last_modified,
        robots=source.robots,
        hints=Hints(headers=source.headers),
        private=source.private,
        file=source.file,
    )


def _copy(source: Source, date: datetime | None) -> PageCopy:
    return PageCopy(
        original=compress(source.body),
        content_type=source.content_type,
        size=len(source.body) or source.size,
        content=b"",
        digest=None,
        date=page_date(date, source.last_modified),
        extractor_version=extractor_version(source.rules, source.reading),
    )


def _own_date(source: Source, stated: datetime | None) -> datetime | None:
    return first_plausible([stated]) or date_in_url(source.url) or stated


def _skipped(source: Source, reason: str) -> Visit:
    """A skipped visit. A readable file keeps its original, so that `rebuild` can follow a change of settings."""
    has_extractor = file_types.is_readable(
        file_types.stated_type(named_url(source.url, source.headers), source.content_type)
    )
    copy = _copy(source, date_in_url(source.url)) if has_extractor and source.body else None
    return replace(_visit(source), outcome=Outcome.SKIPPED, reason=reason, copy=copy)


def _kept(source: Source, extraction: Extraction, failure: str = "") -> Visit:
    visit = _visit(source)
    if source.headers:
        extraction = with_headers(extraction, source.url, source.headers)
    rules, content = source.rules, extraction.content
    if extraction.redirect:
        return replace(visit, outcome=Outcome.REDIRECT, reason="meta refresh", redirect=extraction.redirect)
    robots = robots_rules(extraction.robots, source.robots)
    date = _own_date(source, extraction.date)
    copy = _copy(source, date)
    # A file that was given a password is no bad answer: its owner wants the text hidden.
    if extraction.is_cut or failure not in ("", ENCRYPTED):
        copy = replace(copy, extractor_version=UNREAD)
    hints = replace(extraction.hints, expires_at=robots.expires_at, headers=source.headers)
    visit = replace(visit, links=() if robots.nofollow else extraction.links, hints=hints, copy=copy)
    if robots.noindex:
        return replace(visit, outcome=Outcome.NOINDEX, reason="the page asks not to be indexed")
    if extraction.is_search_page:
        return replace(visit, outcome=Outcome.NOINDEX, reason="it shows results of the site's own search")
    if rules.noindex and (pattern := first_match(source.url, rules.noindex)):
        return replace(visit, outcome=Outcome.NOINDEX, reason=f"it matches {pattern!r} in the site's noindex")
    if rules.meta_only and source.body and not failure:
        if rules.missing_meta == "skip" and not (content.description or content.keywords):
            reason = "it has neither description nor keywords (missing_meta is skip)"
            return replace(visit, outcome=Outcome.NOINDEX, reason=reason)
        content = replace(content, meta_only=rules.missing_meta)

    content, cut = truncated(replace(content, dated=date is not None, max_snippet=robots.max_snippet))
    reason = failure or cut or extraction.remark
    if rules.fields:
        unstated = {name: rule for name, rule in rules.fields.items() if name not in content.fields}
        content = replace(content, fields=content.fields | matched_fields(content, unstated))
    if content.type == "html":
        outline = list_outline(content, extraction.links, source.url, extraction.linked_headings)
        content = replace(content, outline=outline)
    content = content if content.language else with_detected_language(content)
    if content.scans:
        scans_id = fingerprint(source.body + msgpack.encode(content.scans))
        content = replace(content, scans_id=scans_id)
        copy = replace(copy, scans_id=scans_id, scan_count=len(content.scans))
    if content.facts and content.facts.image and content.max_snippet != 0:
        copy = replace(copy, image_id=image_id(content.facts.image))
    copy = replace(copy, content=compress(msgpack.encode(content)), digest=_digest(source, content, visit))
    return replace(visit, reason=reason, copy=copy)


def _digest(source: Source, content: Content, visit: Visit) -> int:
    """The hash that duplicates share. It leaves out boilerplate, which may mark the current page or hold a clock."""
    extras: list[object] = [False]  # it keeps the digests of stored pages valid
    if content.passages or content.unquoted or content.scans:
        content = replace(content, template="")
    elif source.body:
        extras += [xxh3_128_digest(source.body), content.title or file_types.file_name(source.url)]
    else:
        extras.append(source.url)
    if content.meta_only == "links":
        extras.append([link.id for link in visit.links])
    if content.facts and content.facts.starts:
        extras.append(content.facts.starts)
    if content.side_page:  # it must not stand for the page that it repeats
        extras.append("side page")
    fields = asdict(content)
    for name in ("heading", "title_chosen", "facts", "side_page", "dated"):
        del fields[name]
    del fields["navigation_lines"], fields["alternates"], fields["outline"], fields["file_name"]
    # Most pages have none of these, and keep their stored digests.
    for name in ("unquoted", "max_snippet", "scans", "scans_id"):
        if fields[name] in ("", None, ()):
            del fields[name]
    return fingerprint(msgpack.encode((fields, extras)))
