"""The IndexNow protocol (indexnow.org/documentation): anyone may ping who knows a key that the site publishes.

Pings wait until the crawler has found the key in its file. Both those checks and the pings are rationed, since
the caller is anonymous.
"""

import math
import re
from http import HTTPStatus
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from indexer.errors import InputError
from indexer.sources.known_sites import KnownSites
from indexer.sources.pings import kept_out
from indexer.sources.push_batches import MAX_ITEMS
from indexer.sources.push_documents import WebAddress, WebAddressOrBlank, web_address
from indexer.store import pings
from indexer.store.database import Connection, Store, now
from indexer.store.pings import Key
from indexer.urls import api_patterns
from indexer.urls.identity import folder_of, origin_of, page_id
from indexer.urls.scope import is_inside
from indexer.urls.subtrees import host_of

PAGES_A_MINUTE = 60
"""For one key. Further pages wait for a later minute."""
CHECKS_A_MINUTE = 5
"""Of keys that are not known to be valid, for one site."""
MINUTE = 60
NOT_CRAWLED = "No address is in a public site that Scavo has crawled."
_RECHECK_SECONDS = 3600
_KEY = re.compile(r"[a-zA-Z0-9-]{8,128}")
_KEY_FILE = re.compile(r"(?:/[\w~-][\w.~-]*)+\.txt", re.ASCII)

KeyText = Annotated[str, Meta(extra_json_schema={"pattern": f"^{_KEY.pattern}$"})]


class Submission(Struct, frozen=True, rename="camel"):
    host: Annotated[
        str,
        Meta(
            description="The host that all the addresses are on.",
            extra_json_schema={"pattern": api_patterns.HOST},
        ),
    ]
    key: KeyText
    url_list: Annotated[list[WebAddress], Meta(min_length=1, max_length=MAX_ITEMS)]
    key_location: Annotated[
        WebAddressOrBlank | None,
        Meta(description="The key file's address, if it is not /KEY.txt. It vouches for its folder."),
    ] = None


class SubmissionError(InputError):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def submit(store: Store, submission: Submission) -> bool:
    """Queues the pings, and returns whether the key is known to be valid. Otherwise it has yet to be checked."""
    given, known = list(dict.fromkeys(map(_address, submission.url_list))), KnownSites(public_only=True)
    with store.reading() as connection:
        urls = list(known.roots_of(connection, given))
        if not urls:
            raise SubmissionError(HTTPStatus.FORBIDDEN, NOT_CRAWLED)
        key_path = _key_path(submission, given)
        origin = origin_of(urls[0])
        is_named_by_key = key_path.endswith(f"/{submission.key}.txt")
        if not (is_named_by_key or known.root_of(connection, origin + key_path)):
            raise _unprocessable("A key file outside the crawled folder must be named KEY.txt.")
        refused = kept_out(connection, urls)
    with store.writing() as connection:
        key = _key_to_use(connection, Key(origin, submission.key, origin + key_path))
        _book(connection, key, [url for url in urls if url not in refused])
    return bool(key.is_valid)


def _unprocessable(message: str) -> SubmissionError:
    return SubmissionError(HTTPStatus.UNPROCESSABLE_ENTITY, message)


def _key_path(submission: Submission, urls: list[str]) -> str:
    """The path of the key file, which must vouch for all the URLs."""
    if not _KEY.fullmatch(submission.key):
        raise _unprocessable("The key must be 8 to 128 characters of a to z, A to Z, digits and -.")
    location = _address(submission.key_location or f"{origin_of(urls[0])}/{submission.key}.txt")
    host, key_path = host_of(location), location.removeprefix(origin_of(location))
    if not _names(submission.host, location):
        raise _unprocessable(f"{location[:200]} is not on the host {submission.host[:200]!r}.")
    if not _KEY_FILE.fullmatch(key_path):
        raise _unprocessable("keyLocation must be the plain address of a .txt file.")
    for url in urls:
        if host_of(url) != host or not is_inside(url, origin_of(url) + folder_of(key_path)):
            raise _unprocessable(f"{url[:200]} is not under {folder_of(location)}, where the key file is.")
    return key_path


def _address(given: str) -> str:
    try:
        return web_address(given)
    except InputError as error:
        raise InputError(f"{given[:200]!r} cannot be used: {str(error).removesuffix('.')}.") from None


def _names(typed_host: str, url: str) -> bool:
    """Programs send the host with its port or without, and some with a scheme."""
    named = _address(typed_host if "://" in typed_host else f"{urlsplit(url).scheme}://{typed_host}")
    return host_of(named) == host_of(url) or (
        urlsplit(named).port is None and urlsplit(named).hostname == urlsplit(url).hostname
    )


def _key_to_use(connection: Connection, given: Key) -> Key:
    """A valid key stays in use while it is checked again. One that failed is refused for a minute."""
    pings.forget_keys(connection, invalid_seconds=MINUTE)
    moment, of_site = now(connection), pings.keys_of(connection, given.origin)
    key = next((each for each in of_site if each.id == given.id), None)
    if key is None:
        if sum(not each.is_valid for each in of_site) >= CHECKS_A_MINUTE:
            raise SubmissionError(HTTPStatus.TOO_MANY_REQUESTS, "Too many keys were tried for this site.")
        key = given._replace(checked_at=moment)
    if key.is_valid is False:
        raise SubmissionError(HTTPStatus.FORBIDDEN, f"The key was not found in {key.location}.")
    # The allowance is the key's, under whichever address its file is named.
    booked_until = max((each.booked_until for each in of_site if each.key == key.key), default=0)
    is_old = key.checked_at < moment - _RECHECK_SECONDS
    return key._replace(needs_check=key.needs_check or is_old, booked_until=booked_until)


def _book(connection: Connection, key: Key, urls: list[str]) -> None:
    """Each page uses up its part of a minute. A page that is waiting already costs nothing."""
    waiting = pings.untaken(connection, key.id, list(map(page_id, urls)))
    moment, due, each_page = now(connection), {}, MINUTE / PAGES_A_MINUTE
    booked_until = max(key.booked_until, moment)
    for url in urls:
        if page_id(url) not in waiting:
            is_in_time = booked_until < moment + MINUTE
            # Later pages are gathered by minutes, since a run costs more than a page.
            due[url] = moment if is_in_time else math.floor(booked_until / MINUTE) * MINUTE
            booked_until += each_page
    if booked_until > moment + MINUTE + MAX_ITEMS * each_page:
        raise SubmissionError(HTTPStatus.TOO_MANY_REQUESTS, f"Over {MAX_ITEMS:,} pages would be waiting.")
    pings.save_key(connection, key._replace(booked_until=booked_until))
    pings.add(connection, due, key.id)
