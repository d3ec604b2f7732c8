"""Tells a file's type from its first bytes, since servers and names are often wrong."""

import re

from indexer.extract.file_types import media_type, stated_type
from indexer.extract.formats.compound_files import is_outlook_message
from indexer.extract.formats.zip_packages import package_type
from indexer.extract.headers import named_url
from indexer.extract.source import Source

_TEXTUAL = ("html", "txt", "md", "csv", "xml")
_SIGNATURES = {b"%PDF-": "pdf", b"{\\rtf": "rtf", b"%!PS": "ps"} | dict.fromkeys(
    (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "tiff"
)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+html|html|head|body|table)\b", re.IGNORECASE
)
_MAIL = re.compile(
    rb"(?:From [^\n]*\n)?(?:(?:Return-Path|Received|Delivered-To|MIME-Version|Message-ID|From|Date|Subject|To): "
    rb"(?:[^\n]*+\n[ \t])*+[^\n]*+\n(?:[\w-]+: (?:[^\n]*+\n[ \t])*+[^\n]*+\n)*?){2}",
    re.IGNORECASE,
)


def true_type(source: Source) -> str:
    """The type that the bytes show, or else the stated one; empty if neither tells."""
    stated, head = stated_type(named_url(source.url, source.headers), source.content_type), source.body[:1024]
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    if head.startswith(_COMPOUND_FILE):
        if is_outlook_message(source.body):
            return "msg"
        # An encrypted DOCX is such a file too. The extractor tells Word, Excel and PowerPoint apart.
        return stated if stated in ("xls", "ppt", "docx", "xlsx", "pptx", "msg") else "doc"
    if head.startswith(b"PK\x03\x04"):
        return package_type(source.body) or (stated if stated not in ("", *_TEXTUAL) else "zip")
    if stated in ("", "msg", "eml") and _MAIL.match(head):
        return "eml"
    if stated == "msg":  # programs keep their translated messages under this name too
        return "" if head.strip(b"\0") else stated
    if stated not in ("txt", "md", "csv") and _HTML.match(head):
        return "html"
    # Text that a program exported may hold a stray NUL.
    allowed = len(head) // 50 if stated else 0
    is_binary = head.count(0) > allowed and not head.startswith((b"\xff\xfe", b"\xfe\xff"))
    if is_binary and stated in ("", "txt", "md", "csv"):
        return ""
    if stated == "xls" and media_type(source.content_type) and head and not is_binary:
        return "csv"  # Windows calls CSV files application/vnd.ms-excel
    return stated or ("" if source.content_type else "html")
