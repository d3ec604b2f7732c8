"""Lists the files of a zip archive. Nothing is unpacked until it is read, and nothing is written to disk."""

from contextlib import suppress
from functools import partial
from io import BytesIO
from zipfile import ZipFile, ZipInfo

from indexer.errors import UnreadableError
from indexer.extract.formats.bundles import Bundle, Member
from indexer.extract.source import ENCRYPTED, HIDDEN_NAMES

_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800


def open_zip(body: bytes) -> Bundle:
    archive = ZipFile(BytesIO(body))
    named = ((_name(entry), entry) for entry in archive.infolist() if not entry.is_dir())
    return Bundle(
        [
            Member(name, "", entry.file_size, partial(_read, archive, entry))
            for name, entry in named
            if name and not any(part.startswith(HIDDEN_NAMES) for part in name.split("/"))
        ]
    )


def _name(entry: ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _HAS_UTF8_NAME:
        with suppress(UnicodeError):  # macOS and many others write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def _read(archive: ZipFile, entry: ZipInfo) -> bytes:
    if entry.flag_bits & _IS_ENCRYPTED:
        raise UnreadableError(ENCRYPTED)
    with archive.open(entry) as file:
        return file.read(entry.file_size)  # given no size, it would unpack a gigabyte before it checks
