"""Takes an Outlook message (`.msg`) apart into its header lines, its text and its attachments.

It is a compound file with a stream for each property, as Microsoft's [MS-OXMSG] describes.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from io import BytesIO

from compressed_rtf import decompress
from olefile import OleFileIO

from indexer.extract.formats.bundles import Bundle, Member
from indexer.extract.formats.cut_files import check_compound_file
from indexer.extract.formats.mail import header_lines
from indexer.extract.formats.plain import decode

_SUBJECT, _SENDER, _SENDER_ADDRESS, _SENDER_SMTP, _TO, _CC = "0037", "0C1A", "0C1F", "5D01", "0E04", "0E03"
_TEXT, _HTML, _RTF = "1000", "1013", "1009"
_DATA, _LONG_NAME, _SHORT_NAME, _MEDIA_TYPE = "3701", "3707", "3704", "370E"
_SENT, _DELIVERED, _CODE_PAGE, _INTERNET_CODE_PAGE = 0x0039, 0x0E06, 0x3FFD, 0x3FDE
_ATTACHED_MESSAGE = f"__substg1.0_{_DATA}000D"
_FIXED = struct.Struct("<2xH4xQ")
"""A property of fixed size: its number and its value."""


def open_msg(body: bytes) -> Bundle:
    check_compound_file(body)
    with OleFileIO(BytesIO(body)) as file:
        return _Storage(file, file.root, "").message()


class _Storage:
    """The properties of a message or of an attachment."""

    def __init__(self, file: OleFileIO, entry: object, path: str, code_page: int = 0) -> None:
        self._file, self._path, self._code_page = file, path, code_page
        self._entries = {child.name: child for child in entry.kids}  # type: ignore[attr-defined]

    def message(self) -> Bundle:
        table = self._stream("__properties_version1.0")[24 if self._path else 32 :]
        fixed = dict(_FIXED.iter_unpack(table[: len(table) - len(table) % _FIXED.size]))
        self._code_page = (fixed.get(_CODE_PAGE) or fixed.get(_INTERNET_CODE_PAGE, 0)) & 0xFFFF
        address = self._text(_SENDER_SMTP) or self._text(_SENDER_ADDRESS)
        sender = self._text(_SENDER) + (f" <{address}>" if "@" in address else "")
        subject, people = self._text(_SUBJECT), {"From": sender, "To": self._text(_TO), "Cc": self._text(_CC)}
        members = [header_lines(subject, people.items()), self._body(), *self._attachments()]
        return Bundle(members, subject, _date(fixed.get(_SENT) or fixed.get(_DELIVERED)))

    def _body(self) -> Member:
        if (text := self._text(_TEXT)).strip():
            return Member.of_text(text)
        if html := self._binary(_HTML):
            return Member.of("", "text/html", html)
        if rtf := self._binary(_RTF):
            return Member("", "application/rtf", len(rtf), lambda: decompress(rtf))
        return Member.of_text(self._text(_HTML), "text/html")

    def _attachments(self) -> Iterator[Member | Bundle]:
        for name in sorted(name for name in self._entries if name.startswith("__attach_version1.0_")):
            attachment = self._inner(name)
            if _ATTACHED_MESSAGE in attachment._entries:
                yield attachment._inner(_ATTACHED_MESSAGE).message()
            else:
                file_name = attachment._text(_LONG_NAME) or attachment._text(_SHORT_NAME)
                yield Member.of(file_name, attachment._text(_MEDIA_TYPE), attachment._binary(_DATA))

    def _inner(self, name: str) -> "_Storage":
        return _Storage(self._file, self._entries[name], f"{self._path}{name}/", self._code_page)

    def _stream(self, name: str) -> bytes:
        return bytes(self._file.openstream(self._path + name).read()) if name in self._entries else b""

    def _binary(self, number: str) -> bytes:
        return self._stream(f"__substg1.0_{number}0102")

    def _text(self, number: str) -> str:
        if wide := self._stream(f"__substg1.0_{number}001F"):
            return wide.decode("utf-16-le", "ignore").rstrip("\0")
        narrow = self._stream(f"__substg1.0_{number}001E").rstrip(b"\0")
        with suppress(LookupError, UnicodeError):
            return narrow.decode(f"cp{self._code_page}")
        return decode(narrow, "")


def _date(ticks: int | None) -> datetime | None:
    """Windows counts tenths of a microsecond since 1601."""
    with suppress(OverflowError):
        return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10) if ticks else None
    return None
