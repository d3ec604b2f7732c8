"""Reads a request's JSON as programs really send it, whatever its content type says."""

import re
from itertools import islice
from json import detect_encoding
from typing import Any

from msgspec import DecodeError, Raw, json

from indexer.errors import InputError

JSON_ERRORS = (DecodeError, UnicodeError, RecursionError)
_START = re.compile(rb"\s*([\[{])")
_LINE = re.compile(rb"\S[^\n]*")
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(rb"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<half>u[dD][89a-fA-F]\w\w)|\\)")


def is_json(body: bytes) -> bool:
    """Whether it begins as an object or a list does."""
    return bool(_START.match(body[:1000].decode(detect_encoding(body), "ignore").encode()))


def decoded(body: bytes, kind: Any) -> Any:
    return _decoded(_in_utf8(body), kind)


def items_in(body: bytes, most: int) -> list[Raw]:
    """The JSON of each item: of a list, of a single one, or of one on each line. It reads only so many lines."""
    body = _in_utf8(body)
    if (start := _START.match(body)) and start[1] == b"[":
        items: list[Raw] = _decoded(body, list[Raw])
        return items
    try:
        return [_decoded(body, Raw)]
    except InputError:
        lines = [Raw(line[0]) for line in islice(_LINE.finditer(body), most)]
        if not any(map(_is_object, lines[:2])):
            raise
        return lines


def _is_object(line: Raw) -> bool:
    try:
        json.decode(line, type=dict[str, Raw])
    except JSON_ERRORS:
        return False
    return True


def _decoded(body: bytes, kind: Any) -> Any:
    try:
        return json.decode(body, type=kind)
    except JSON_ERRORS as error:
        raise _unusable(error) from None


def _in_utf8(body: bytes) -> bytes:
    """Windows PowerShell writes UTF-16. JavaScript leaves half of an emoji where it cuts a text, which is dropped."""
    if (encoding := detect_encoding(body)).startswith("utf-8"):
        body = body.removeprefix(b"\xef\xbb\xbf")
    else:
        try:
            body = body.decode(encoding).encode()
        except UnicodeError as error:
            raise _unusable(error) from None
    if _SURROGATE.search(body):
        body = _ESCAPE.sub(lambda escape: b"" if escape["half"] else escape[0], body)
    return body


def _unusable(error: Exception) -> InputError:
    return InputError(f"The request's body cannot be used. {str(error)[:500]}.")
