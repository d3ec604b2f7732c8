"""Takes a saved message (`.eml`) apart into its header lines, its text and its attachments."""

import re
from collections.abc import Iterable, Iterator
from email import errors, message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from indexer.errors import UnreadableError
from indexer.extract.formats.bundles import Bundle, Member
from indexer.extract.formats.cut_files import CUT_SHORT
from indexer.extract.formats.plain import decode
from indexer.extract.metadata import parse_date
from indexer.extract.source import ENCRYPTED

MAX_PARTS = 5000
_PART_START = re.compile(rb"\n--[^\r\n]{1,70}\r?\n(?=[\w-]{1,70}:)")
_SHOWN_HEADERS = ("From", "To", "Cc")
_MAX_HEADER = 20_000
"""In characters. The standard library's parser needs quadratic time for some longer ones."""
_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_MESSAGE_TYPES, _ENCODED_MESSAGE = ("message/rfc822", "message/global"), "application/x-encoded-message"
_ENCODED = re.compile("base64|quoted-printable", re.IGNORECASE)
_SIGNATURE = re.compile(r"application/(?:x-)?(?:pkcs7|pgp)-signature")


class _Policy(policy.EmailPolicy):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        # Many programs write a header in bytes of their own encoding.
        raw = value[:_MAX_HEADER].rstrip().encode(errors="surrogateescape")
        return name, raw.decode() if raw.isascii() else decode(raw, "")

    def header_fetch_parse(self, name: str, value: str) -> str:
        """Addresses and dates are read as plain text, since their own parsers raise errors for some mistakes."""
        is_text = not name.lower().startswith("content-")
        try:
            return cast(str, super().header_fetch_parse("Subject" if is_text else name, value))
        except IndexError:  # the last parameter is cut off, as in `; name*`
            return cast(str, super().header_fetch_parse(name, value.rpartition(";")[0]))


class _Part(EmailMessage):
    def get_content_type(self) -> str:
        """An attached message in base64 or quoted-printable is a file. The parser would take it apart undecoded."""
        stated = super().get_content_type()
        is_encoded = stated in _MESSAGE_TYPES and _ENCODED.search(self.get("Content-Transfer-Encoding", ""))
        return _ENCODED_MESSAGE if is_encoded else stated


def open_eml(body: bytes) -> Bundle:
    if body.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")):  # it was saved from a text editor
        body = decode(body, "").encode()
    if len(_PART_START.findall(body)) > MAX_PARTS:  # the parser would take long to get through them
        raise UnreadableError(f"it has more than {MAX_PARTS:,} parts")
    try:
        message = cast(EmailMessage, message_from_bytes(body.lstrip(), _Part, policy=_Policy()))
    except RecursionError:
        raise UnreadableError("its parts are nested too deep") from None
    if not any(name in message for name in (*_SHOWN_HEADERS, "Subject", "Date", "Content-Type")):
        raise ValueError("it has no mail headers")
    if message.get_content_type() in _ENCRYPTED_TYPES:
        raise UnreadableError(ENCRYPTED)
    if any(isinstance(defect, errors.CloseBoundaryNotFoundDefect) for defect in message.defects):
        return _bundle(message)._replace(remark=CUT_SHORT)
    return _bundle(message)


def header_lines(subject: str, people: Iterable[tuple[str, str]]) -> Member:
    """The top of a message, as a mail program prints it. `people` are pairs such as `To` and a name."""
    return Member.of_text("\n".join([subject, *(f"{label}: {names}" for label, names in people if names)]))


def _bundle(message: EmailMessage) -> Bundle:
    subject = str(message.get("Subject", ""))
    top = header_lines(subject, ((name, str(message.get(name, ""))) for name in _SHOWN_HEADERS))
    return Bundle([top, *_members(message)], subject, parse_date(message.get("Date")))


def _members(part: EmailMessage) -> Iterator[Member | Bundle]:
    if not part.is_multipart():
        name, media_type = part.get_filename(""), part.get_content_type()
        if part.get_content_maintype() == "multipart":  # its boundary is missing
            media_type = "text/plain"
        elif media_type == _ENCODED_MESSAGE:
            media_type = "message/rfc822"
        # A picture that has a Content-ID and is no attachment is a logo, or the like, inside the text.
        is_ornament = media_type.startswith("image/") and "Content-ID" in part and not part.is_attachment()
        if not (is_ornament or _SIGNATURE.fullmatch(media_type)):
            content_type = f"{media_type}; charset={part.get_content_charset('')}"
            yield Member.of(name, content_type, cast(bytes, part.get_payload(decode=True)))
        return
    inner = cast(list[EmailMessage], part.get_payload())
    if part.get_content_maintype() == "message":
        yield from map(_bundle, inner)
        return
    for each in _without_repeats(inner) if part.get_content_subtype() == "alternative" else inner:
        yield from _members(each)


def _without_repeats(alternatives: list[EmailMessage]) -> list[EmailMessage]:
    """They say the same, and the richest comes last. But some programs put attachments or a blank one among them."""
    attached = [each for each in alternatives if each.is_attachment()]
    texts = [each for each in alternatives if not each.is_attachment() and not _is_blank(each)]
    rich = [each for each in texts if each.is_multipart() or each.get_content_subtype() == "html"]
    return (rich[-1:] or texts[:1]) + attached


def _is_blank(part: EmailMessage) -> bool:
    return not part.is_multipart() and not cast(bytes, part.get_payload(decode=True)).strip()
