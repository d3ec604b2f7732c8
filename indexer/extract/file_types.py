"""Tells a file's type, a short name such as `pdf`, from its name and Content-Type, and what to do with it.

The tables are ours, so that every machine decides alike. No parser is loaded: the crawler asks about each URL.
"""

import re
from collections.abc import Collection
from enum import Enum, auto
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from indexer.config.reading import Converter, ReadingSettings, SiteTextSettings

_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN = "application/vnd.oasis.opendocument"
# Each type's other extensions, and its media types.
_READABLE = {
    "html": "htm xhtml shtml text/html application/xhtml+xml",
    "txt": "text rst text/plain",
    "md": "markdown text/markdown text/x-markdown",
    "csv": "tsv text/csv text/tab-separated-values application/csv",
    "xml": "text/xml application/xml",
    "pdf": "application/pdf application/x-pdf",
    "ps": "application/postscript",
    "rtf": "application/rtf text/rtf",
    "epub": "application/epub+zip",
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "ppt": "pps application/vnd.ms-powerpoint",
    "docx": f"docm dotx {_OFFICE}.wordprocessingml.document",
    "xlsx": f"xlsm xltx {_OFFICE}.spreadsheetml.sheet",
    "pptx": f"pptm ppsx {_OFFICE}.presentationml.presentation",
    "odt": f"ott {_OPEN}.text",
    "ods": f"ots {_OPEN}.spreadsheet",
    "odp": f"otp {_OPEN}.presentation",
    "tiff": "tif image/tiff image/x-tiff image/tiff-fx",
    "eml": "message/rfc822",
    "msg": "application/vnd.ms-outlook",
    "zip": "application/zip application/x-zip application/x-zip-compressed",
}
_VAGUE = ("txt", "zip")
"""Servers call much else plain text. Office files are zip archives, and some servers call them that."""
_TYPES = {alias: name for name, aliases in _READABLE.items() for alias in (name, *aliases.split())}
_WITHOUT_TEXT = frozenset(
    """
    7z bz2 cab gz hqx jar lz lzma rar sit tar tbz2 tgz txz war whl xz z zst
    avif bmp eps gif heic ico jpeg jpg png psd svg webp
    aac aif aiff au flac m4a mid mp3 oga ogg opus ram wav wma
    3gp avi flv m4v mkv mov mp4 mpeg mpg ogv swf webm wmv
    apk appimage bin deb dll dmg exe img iso msi msix pkg rpm
    eot otf ttf woff woff2
    """.split()  # noqa: SIM905
)
_MEDIA_WITHOUT_TEXT = {
    "image/jpeg": "jpg",
    "image/svg+xml": "svg",
    "audio/mpeg": "mp3",
    "video/quicktime": "mov",
    "application/gzip": "gz",
    "application/x-gzip": "gz",
    "application/x-tar": "tar",
    "application/x-7z-compressed": "7z",
    "application/x-msdownload": "exe",
    "application/x-msi": "msi",
}
_CODE = ("css", "javascript", "ecmascript", "json", "wasm", "event-stream", "rss+xml", "atom+xml")


class Handling(Enum):
    READ = auto()
    LIST = auto()
    """Catalogue it without its bytes."""
    SKIP = auto()


def file_name(url: str) -> str:
    """The last segment of the path, unescaped and without parameters; empty for a folder."""
    return unquote(re.sub(r";\w+=.*", "", urlsplit(url).path.rpartition("/")[2]))


@lru_cache(maxsize=16)  # asked several times for each page
def extension(url: str) -> str:
    _, dot, ending = file_name(url).rpartition(".")
    return ending.lower() if dot and ending.isalnum() and len(ending) <= 8 else ""


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def is_readable(name: str) -> bool:
    return name in _READABLE


def stated_type(url: str, content_type: str) -> str:
    """The header's type, unless it says less than the name does; empty if neither tells."""
    media, ending = media_type(content_type), extension(url)
    if media in _TYPES and _TYPES[media] not in _VAGUE:
        return _TYPES[media]
    if ending in _TYPES or ending in _WITHOUT_TEXT:
        return _TYPES.get(ending, ending)
    family, _, subtype = media.partition("/")
    if family in ("image", "audio", "video", "font"):
        return _MEDIA_WITHOUT_TEXT.get(media, subtype.removeprefix("x-")[:16])
    return _TYPES.get(media) or _MEDIA_WITHOUT_TEXT.get(media, "")


def converter_for(url: str, content_type: str, reading: ReadingSettings) -> Converter | None:
    media = media_type(content_type)
    # An error page or a sign-in form may answer at a document's address.
    ending = "" if _TYPES.get(media) == "html" else extension(url)
    for converter in reading.converters:
        if _lists_any(converter.types, media, ending, stated_type(url, content_type)):
            return converter
    return None


def converted_type(url: str, content_type: str, converter: Converter) -> str:
    names = [entry.lower().lstrip("*.").rpartition("/")[2].removeprefix("x-") for entry in converter.types]
    ending = extension(url)
    return ending if ending in names else stated_type(url, content_type) or names[0]


def handling(url: str, content_type: str, rules: SiteTextSettings, reading: ReadingSettings) -> Handling:
    """Decides whether to read, list or skip a file. With no Content-Type, as before a request, the name decides."""
    stated, ending, media = stated_type(url, content_type), extension(url), media_type(content_type)
    if _lists_any(rules.skip_types, stated, ending):
        return Handling.SKIP
    if stated == "html":
        return Handling.READ
    if not isinstance(rules.catalogue, bool) and _lists_any(rules.catalogue, stated, ending):
        return Handling.LIST
    if converter_for(url, content_type, reading):
        return Handling.READ
    if stated and not is_readable(stated):
        return Handling.LIST if rules.catalogue is True else Handling.SKIP
    if not stated:
        return Handling.SKIP if media.endswith(_CODE) else Handling.READ
    wanted = not rules.only_types or _lists_any(rules.only_types, stated)
    return Handling.READ if wanted else Handling.SKIP


def handling_on_disk(
    url: str, rules: SiteTextSettings, reading: ReadingSettings, content_type: str = ""
) -> Handling:
    """As `handling`, but skips unknown names: on a disk they are more likely source code or keys than pages."""
    verdict = handling(url, content_type, rules, reading)
    is_known = stated_type(url, content_type) or converter_for(url, content_type, reading)
    return Handling.SKIP if verdict is Handling.READ and not is_known else verdict


def skip_reason(url: str, content_type: str) -> str:
    stated = stated_type(url, content_type)
    if is_readable(stated):
        return f"the site's settings leave out {stated} files"
    return f"Scavo does not read {media_type(content_type) or f'{stated or extension(url)} files'}"


def _lists_any(listed: Collection[str], *names: str) -> bool:
    """Whether a setting's list has any of the names. People write `pdf`, `.PDF`, `*.pdf` and `application/pdf`."""
    if not listed:
        return False
    spelt = (entry.strip().lower().lstrip("*.") for entry in listed)
    return any(entry and (entry in names or _TYPES.get(entry) in names) for entry in spelt)
