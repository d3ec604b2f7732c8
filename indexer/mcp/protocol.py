"""Answers one JSON-RPC message of the Model Context Protocol (modelcontextprotocol.io), for either transport.

Nothing is kept between messages, so any process can answer any of them. Up to 2025-11-25 a client begins with
`initialize`. Since 2026-07-28 each request names its version in `_meta`.

The official SDK needs an event loop and an ASGI server, so only the tests use it, as the client.
"""

import logging
from base64 import b64encode
from collections.abc import Mapping
from enum import IntEnum
from http import HTTPStatus
from typing import Any, Literal, NamedTuple

from msgspec import UNSET, DecodeError, Struct, UnsetType, ValidationError, convert, json

from indexer.errors import InputError, ScavoError
from indexer.mcp import tools
from indexer.mcp.tools import Pages
from indexer.version import VERSION

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
STATELESS_VERSIONS = ("2026-07-28",)
VERSION_HEADER, METHOD_HEADER, NAME_HEADER = "MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"
MAX_MESSAGE_BYTES = 1 << 20
MAX_BATCH = 10
_BATCHING_VERSION = "2025-03-26"
"""The only one that has batches, and the one that a request with no header is taken to have."""
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "scavo", "title": "Scavo", "version": VERSION}
_OFFER = {"capabilities": {"tools": {}}, "instructions": tools.INSTRUCTIONS}
_CACHING = {"ttlMs": 300_000, "cacheScope": "private"}

Json = dict[str, Any]
Headers = Mapping[str, str] | None
"""None on standard input."""

logger = logging.getLogger(__name__)


class Code(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    HEADER_MISMATCH = -32020
    UNSUPPORTED_VERSION = -32022


_STATUS = {Code.METHOD_NOT_FOUND: HTTPStatus.NOT_FOUND, Code.INTERNAL_ERROR: HTTPStatus.INTERNAL_SERVER_ERROR}


class Reply(NamedTuple):
    message: Json | list[Json] | None
    """None if the message needs no answer."""
    status: HTTPStatus = HTTPStatus.OK


class _Message(Struct, frozen=True):
    jsonrpc: Literal["2.0"]
    id: int | str | UnsetType = UNSET
    method: str | None = None
    params: Json | None = None
    result: Any = UNSET
    error: Any = UNSET


class _ProtocolError(Exception):
    def __init__(self, code: Code, message: str, data: Json | None = None) -> None:
        self.code, self.message, self.data = code, message, data


def error_message(code: Code, text: str, key: object = None, data: Json | None = None) -> Json:
    """`key` is the request's id, if that is known."""
    error = {"code": code, "message": text} | ({"data": data} if data else {})
    return {"jsonrpc": "2.0", "id": key, "error": error}


def _refused(code: Code, text: str, key: object = None) -> Reply:
    return Reply(error_message(code, text, key), HTTPStatus.BAD_REQUEST)


def answer(body: bytes, pages: Pages, headers: Headers = None) -> Reply:
    """A ScavoError of `pages`, unless it is an InputError, is left to the transport."""
    if len(body) > MAX_MESSAGE_BYTES:
        text = f"A message may have {MAX_MESSAGE_BYTES >> 20} MB."
        return _refused(Code.INVALID_REQUEST, text)._replace(status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    try:
        given = json.decode(body)
    except (DecodeError, UnicodeError, RecursionError) as error:
        return _refused(Code.PARSE_ERROR, f"That is not JSON. {error}.")
    if not isinstance(given, list):
        return _answer_one(given, pages, headers)
    version = (headers.get(VERSION_HEADER) if headers else None) or _BATCHING_VERSION
    if version != _BATCHING_VERSION or not 0 < len(given) <= MAX_BATCH:
        return _refused(
            Code.INVALID_REQUEST,
            f"Only version {_BATCHING_VERSION} has batches, of 1 to {MAX_BATCH} messages.",
        )
    replies = (_answer_one(each, pages, headers).message for each in given)
    messages = [each for each in replies if isinstance(each, dict)]
    return Reply(messages) if messages else Reply(None, HTTPStatus.ACCEPTED)


def _answer_one(given: object, pages: Pages, headers: Headers) -> Reply:
    try:
        message = convert(given, _Message)
    except ValidationError as error:
        key = given.get("id") if isinstance(given, dict) else None
        text = f"That is no JSON-RPC message. {str(error)[:500]}."
        return _refused(Code.INVALID_REQUEST, text, key if type(key) in (int, str) else None)
    if message.method is None and message.result is UNSET and message.error is UNSET:
        key = None if message.id is UNSET else message.id
        return _refused(Code.INVALID_REQUEST, "The message has no method.", key)
    if message.method is None or message.id is UNSET:  # a response or a notification
        return Reply(None, HTTPStatus.ACCEPTED)
    method, parameters = message.method, message.params or {}
    is_stateless = _is_stateless(method, parameters, headers)
    try:
        result = (_stateless if is_stateless else _with_handshake)(method, parameters, pages, headers)
    except _ProtocolError as error:
        # To a client that shakes hands, a 404 would mean that its session has ended.
        status = _STATUS.get(error.code, HTTPStatus.BAD_REQUEST) if is_stateless else HTTPStatus.OK
        return Reply(error_message(error.code, error.message, message.id, error.data), status)
    except ScavoError:
        raise
    except Exception:  # the client waits for an answer with its id
        logger.exception("An MCP request has failed.")
        failure = error_message(Code.INTERNAL_ERROR, "The server's log says why.", message.id)
        return Reply(failure, _STATUS[Code.INTERNAL_ERROR])
    return Reply({"jsonrpc": "2.0", "id": message.id, "result": result})


def _meta(parameters: Json) -> Json:
    return meta if isinstance(meta := parameters.get("_meta"), dict) else {}


def _is_stateless(method: str, parameters: Json, headers: Headers) -> bool:
    """`initialize` agrees on a version by itself, whatever its header says."""
    stated = headers.get(VERSION_HEADER) if headers else None
    return method != "initialize" and (
        f"{_META}protocolVersion" in _meta(parameters) or stated not in (None, *HANDSHAKE_VERSIONS)
    )


def _with_handshake(method: str, parameters: Json, pages: Pages, _: Headers) -> Json:
    if method == "initialize":
        if not isinstance(wanted := parameters.get("protocolVersion"), str):
            raise _ProtocolError(Code.INVALID_PARAMS, "initialize needs a protocolVersion.")
        version = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0]
        return {"protocolVersion": version, "serverInfo": _SERVER, **_OFFER}
    return {} if method == "ping" else _about_tools(method, parameters, pages)


def _stateless(method: str, parameters: Json, pages: Pages, headers: Headers) -> Json:
    meta = _meta(parameters)
    version = meta.get(f"{_META}protocolVersion")
    if not (isinstance(version, str) and isinstance(meta.get(f"{_META}clientCapabilities"), dict)):
        text = f"params._meta needs {_META}protocolVersion and {_META}clientCapabilities."
        raise _ProtocolError(Code.INVALID_PARAMS, text)
    if headers is not None:
        name = parameters.get("name") if method == "tools/call" else None
        _check_headers(headers, {VERSION_HEADER: version, METHOD_HEADER: method, NAME_HEADER: name})
    if version not in STATELESS_VERSIONS:
        versions = {"supported": STATELESS_VERSIONS, "requested": version}
        raise _ProtocolError(Code.UNSUPPORTED_VERSION, "Unsupported protocol version", versions)
    if method == "server/discover":
        result: Json = {"supportedVersions": STATELESS_VERSIONS, **_OFFER}
    else:
        result = _about_tools(method, parameters, pages)
    caching = {} if method == "tools/call" else _CACHING
    return {**result, **caching, "resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}


def _check_headers(headers: Mapping[str, str], in_body: Json) -> None:
    """A proxy may go by the headers, so they must say what the body does."""
    for header, value in in_body.items():
        if isinstance(value, str):
            encoded = f"=?base64?{b64encode(value.encode()).decode()}?="
            if headers.get(header) not in (value, encoded):
                raise _ProtocolError(Code.HEADER_MISMATCH, f"The header {header} must match the body.")


def _about_tools(method: str, parameters: Json, pages: Pages) -> Json:
    if method == "tools/list":
        return {"tools": tools.listed(pages)}
    if method != "tools/call":
        raise _ProtocolError(Code.METHOD_NOT_FOUND, f"There is no method {method[:100]!r}.")
    name, arguments = parameters.get("name"), parameters.get("arguments") or {}
    if name not in tools.NAMES:
        raise _ProtocolError(Code.INVALID_PARAMS, f"The tools are {' and '.join(tools.NAMES)}.")
    if not isinstance(arguments, dict):
        raise _ProtocolError(Code.INVALID_PARAMS, "The arguments must be an object.")
    try:
        found = tools.call(pages, name, arguments)
    except InputError as error:  # as a result, so that the model reads it and can try again
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    return {"content": [{"type": "text", "text": json.encode(found).decode()}], "structuredContent": found}
