"""Says what a response without a page, or a failed download, means for the page."""

import re
from http import HTTPStatus
from urllib.parse import quote_from_bytes

from scrapy import exceptions
from scrapy.http import Headers, Response

from crawler.discovery import sitemaps
from crawler.scrapy_compat import HEADERS_TOO_LONG
from indexer.extract.headers import LANGUAGE, LINK, NAMES
from indexer.model.visit import FrontierEntry, Outcome, Via, Visit
from indexer.urls.identity import absolute
from indexer.urls.parameters import without_noise

REDIRECTS = (301, 302, 303, 307, 308)
CONNECTION_CUT = "the connection was lost before the end of its body"
_OUTCOMES = {
    401: Outcome.CLOSED,
    402: Outcome.DENIED,  # a paywall, or a whole site whose hosting is unpaid
    403: Outcome.DENIED,
    404: Outcome.GONE,
    407: Outcome.CLOSED,
    410: Outcome.GONE,
    451: Outcome.CLOSED,
}
_PAGE_HEADERS = {name.lower().encode(): name for name in NAMES}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_TIMED_OUT, _TOO_LARGE = "it timed out (crawl.timeout)", "it is larger than the size limit"
_UNTRUSTED, _NO_HANDSHAKE = "its TLS certificate cannot be trusted", "the TLS handshake failed"


def header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return None if value is None else value.decode("latin-1")


def page_headers(headers: Headers) -> dict[str, str]:
    """Those that `indexer.extract.headers` reads. Servers send names and addresses in UTF-8, or else in Latin-1."""
    found = {}
    for key in headers:  # asking Scrapy for each name would scan all headers for each that is missing
        if (name := _PAGE_HEADERS.get(key.lower())) and (values := headers.getlist(key)):
            value = b", ".join(values) if name in (LINK, LANGUAGE) else values[0]
            try:
                found[name] = value.decode()
            except UnicodeDecodeError:
                found[name] = value.decode("latin-1")
    return found


def robots_tags(response: Response) -> str:
    return "\n".join(value.decode("latin-1") for value in response.headers.getlist("X-Robots-Tag"))


def redirect_target(response: Response) -> str | None:
    """Where the response redirects to, with any session or campaign parameters that the server put there."""
    location = response.headers.get("Location")
    if response.status not in REDIRECTS or location is None:
        return None
    return absolute(quote_from_bytes(location, safe=bytes(range(33, 127))), response.url)


def status_text(status: int) -> str:
    return f"HTTP {status} {_PHRASES.get(status, '')}".strip()


def status_visit(url: str, response: Response) -> Visit | None:
    """The visit that the status stands for, or None if the response holds the page."""
    status = response.status
    if status in (200, 203):
        return None
    if target := redirect_target(response):
        return Visit(url, Outcome.REDIRECT, status_text(status), status, redirect=without_noise(target))
    if status in REDIRECTS:
        return Visit(url, Outcome.FAILED, f"{status_text(status)}, but not to a web address", status)
    if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED and response.meta.get("proxy"):
        return Visit(url, Outcome.FAILED, f"the proxy answered {status_text(status)}", status)
    return Visit(url, _OUTCOMES.get(status, Outcome.FAILED), status_text(status), status)


class RefusedError(exceptions.IgnoreRequest):
    """Raised by a downloader middleware that will not let a request out."""

    def __init__(self, reason: str, outcome: Outcome = Outcome.FAILED) -> None:
        super().__init__(reason)
        self.outcome = outcome


class PassedOverError(RefusedError):
    """The page would show nothing that the crawl has not seen."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, Outcome.SKIPPED)


class CutShortError(exceptions.IgnoreRequest):
    """A compressed body ends before its stream does."""


def failure_visit(entry: FrontierEntry, error: BaseException | None) -> Visit:
    reason = (
        describe(error, f"{sitemaps.MAX_BYTES >> 20} MB") if entry.via is Via.SITEMAP else describe(error)
    )
    return Visit(entry.url, error.outcome if isinstance(error, RefusedError) else Outcome.FAILED, reason)


def is_past_a_limit(visit: Visit) -> bool:
    return visit.reason.startswith((_TIMED_OUT, _TOO_LARGE, HEADERS_TOO_LONG))


def is_too_large(reason: str) -> bool:
    return reason.startswith(_TOO_LARGE)


def affects_whole_host(error: BaseException) -> bool:
    """Whether any URL of the host would have failed like this."""
    unreached = RefusedError | exceptions.CannotResolveHostError | exceptions.DownloadConnectionRefusedError
    return isinstance(error, unreached) or describe(error) in (_UNTRUSTED, _NO_HANDSHAKE)


def describe(error: BaseException | None, size_limit: str = "crawl.max_size_mb") -> str:
    text = str(error)
    if isinstance(error, RefusedError | CutShortError):
        return text
    if isinstance(error, exceptions.CannotResolveHostError):
        return "the host name is unknown"
    if isinstance(error, exceptions.DownloadConnectionRefusedError):
        return "the connection was refused"
    if isinstance(error, exceptions.DownloadTimeoutError):
        return _TIMED_OUT
    is_cut_off = isinstance(error, exceptions.DownloadCancelledError) and not text  # how an endless body ends
    if is_cut_off or re.search("max ?size", text, re.IGNORECASE):
        return f"{_TOO_LARGE} ({size_limit})"
    if HEADERS_TOO_LONG in text:
        return HEADERS_TOO_LONG
    if isinstance(error, exceptions.DecompressionError) or "COMPRESSION_MAX_ENCODINGS" in text:
        return "it cannot be unpacked as its Content-Encoding says"
    if re.search("certificate|VerificationError", text, re.IGNORECASE):
        return _UNTRUSTED
    if "SSL" in text:
        return _NO_HANDSHAKE
    if isinstance(error, exceptions.ResponseDataLossError):
        return CONNECTION_CUT
    if isinstance(error, exceptions.DownloadFailedError):
        return "the connection was lost"
    return f"{type(error).__name__}: {text}"[:300]
