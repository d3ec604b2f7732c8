"""Talks to the cluster's nodes, and turns whatever is not a whole answer into an error."""

import logging
import ssl
import time
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote, urlsplit

from msgspec import json

from indexer.certificates import client_context
from indexer.config.index import IndexSettings
from indexer.config.store import without_password
from indexer.errors import InputError, ScavoError, UnavailableError

Json: TypeAlias = dict[str, Any]

_WRITING_TIMEOUT = 120
MAX_REQUEST_BYTES = 5_000_000
"""The most in one bulk request, unless a single page is larger. Hosted clusters may refuse more than 10 MB."""
_PAUSES = (0.2, 0.5, 1, 2, 4, 8, 15)
"""Seconds before each further try of writes that the server was too busy for."""
_TRANSIENT = (429, 502, 503, 504)
_TOO_LARGE = ("too_many_clauses", "too_many_nested_clauses", "too_many_buckets", "too_complex_to_determinize")


class RequestTooLargeError(ScavoError):
    """The server, or a proxy before it, answered 413."""


class Reply(NamedTuple):
    total: int = 0
    hits: Sequence[Json] = ()
    aggregations: Json = {}  # noqa: RUF012 (never changed)

    def counts(self, name: str) -> dict[str, int]:
        """The counts of a terms aggregation."""
        buckets = self.aggregations.get(name, {}).get("buckets", ())
        return {bucket["key"]: bucket["doc_count"] for bucket in buckets}


Search: TypeAlias = Callable[..., list[Reply]]
"""Takes the bodies of some searches, and gives a reply for each."""


class Write(NamedTuple):
    """One line of a bulk request. Made twice, it does what it does once."""

    action: str
    """`index`, `delete`, or `create`, which leaves alone what is there."""
    id: str
    source: Json | None = None

    def lines(self, turn: int) -> list[Json]:
        fence = {} if self.action == "create" else {"version": turn, "version_type": "external_gte"}
        return [{self.action: {"_id": self.id, **fence}}, *filter(None, [self.source])]


@lru_cache(maxsize=4)
def server_of(settings: IndexSettings) -> "Server":
    """Shared, so that its connections and what it knows of dead nodes outlast a state of the index."""
    return Server(settings)


class Server:
    """Safe to share between threads. Making one connects to nothing."""

    def __init__(self, settings: IndexSettings) -> None:
        try:
            from opensearchpy import Transport
        except ImportError:
            raise ScavoError(
                "The index's URL is set, but its client is not installed. "
                "Run `pip install '.[cluster]'` in Scavo's folder."
            ) from None
        logging.getLogger("opensearch").setLevel(logging.ERROR)  # it logs each failure with a traceback
        url = urlsplit(settings.url)
        self.settings, self.alias, self.name = settings, url.path.strip("/"), without_password(settings.url)
        self._request_bytes = MAX_REQUEST_BYTES
        is_secure = url.scheme == "https"
        try:
            nodes = [url, *(urlsplit(f"//{node}") for node in settings.nodes)]
            hosts = [
                {"host": node.hostname, "port": node.port or (443 if is_secure else 80)} for node in nodes
            ]
        except ValueError as error:
            raise ScavoError(f"The index at {self.name} has a faulty address: {error}.") from None
        self._transport = Transport(
            hosts,
            use_ssl=is_secure,
            ssl_context=_trusting(settings.ca_file) if is_secure else None,
            http_auth=(unquote(url.username), unquote(url.password or "")) if url.username else None,
            max_retries=len(hosts) - 1,
            retry_on_timeout=True,
            pool_maxsize=16,
        )

    def ask(
        self,
        method: str,
        path: str,
        body: Json | list[Json] | None = None,
        allowing: Collection[int] = (),
        patient: bool = False,
    ) -> Json:
        """Sends a request, a list as one line an item. The statuses in `allowing` are no failure."""
        from opensearchpy import SerializationError, SSLError, TransportError

        is_lines = isinstance(body, list)
        encoded = json.Encoder().encode_lines(body) if isinstance(body, list) else body and json.encode(body)
        try:
            answer = self._transport.perform_request(
                method,
                path,
                body=encoded,
                headers={"content-type": "application/x-ndjson" if is_lines else "application/json"},
                timeout=_WRITING_TIMEOUT if patient else self.settings.timeout,
                ignore=allowing,
            )
        except TransportError as error:
            if isinstance(error, SSLError) and "CERTIFICATE_VERIFY_FAILED" in error.error:
                raise ScavoError(
                    f"The certificate of the index at {self.name} is not trusted ({error.error}). "
                    "Name its authority's in `index.ca_file`."
                ) from None
            if isinstance(error, SSLError) and "WRONG_VERSION_NUMBER" in error.error:
                raise ScavoError(f"The index at {self.name} does not speak TLS on that port.") from None
            if isinstance(error.status_code, int):
                raise self.failure(error.status_code, error.info or error.error) from None
            timed_out = error.status_code == "TIMEOUT"
            raise self.unavailable("it does not answer" if timed_out else "it cannot be reached") from error
        except SerializationError as error:
            raise self._not_opensearch() from error
        if not isinstance(answer, dict):
            raise self._not_opensearch()
        return answer

    def search(self, *bodies: Json, index: str = "", patient: bool = False) -> list[Reply]:
        """One reply for each, in one round trip."""
        if not bodies:
            return []
        lines = [line for body in bodies for line in ({"index": index or self.alias}, body)]
        try:
            responses = self.ask("POST", "/_msearch", lines, patient=patient)["responses"]
        except RequestTooLargeError:
            if not (half := len(bodies) // 2):
                raise
            parts = bodies[:half], bodies[half:]
            return [reply for part in parts for reply in self.search(*part, index=index, patient=patient)]
        return [self._whole(each) for each in responses]

    def _whole(self, response: Json) -> Reply:
        if "error" in response:
            raise self.failure(response.get("status", 500), response)
        shards = response["_shards"]
        if shards.get("failures"):
            raise self.failure(503, {"error": shards["failures"][0]["reason"]})
        # A shard with no copy on any node is not counted as failed.
        if response["timed_out"] or shards["successful"] < shards["total"]:
            raise self.unavailable("only part of it answered")
        hits = response["hits"]
        return Reply(hits.get("total", {}).get("value", 0), hits["hits"], response.get("aggregations", {}))

    def write(self, index: str, writes: Sequence[Write], turn: int) -> list[Write]:
        """Returns once all are durable, except those that it returns: each is too large even by itself.

        What a writer with a later `turn` has written is not overwritten.
        """
        sizes = [len(json.encode(write.lines(turn))) for write in writes]
        too_large = []
        start = 0
        while start < len(writes):
            totals = list(accumulate(sizes[start:]))
            count = max(1, bisect_right(totals, self._request_bytes))
            try:
                self._write_patiently(index, writes[start : start + count], turn)
            except RequestTooLargeError:
                if count > 1:
                    self._request_bytes = totals[count - 1] // 2
                    continue
                if writes[start].action != "index":  # these are tiny, so the server takes nothing at all
                    raise
                too_large.append(writes[start])
            start += count
        return too_large

    def _write_patiently(self, index: str, writes: Sequence[Write], turn: int) -> None:
        pauses = iter(_PAUSES)
        while writes:
            writes, problem = self._try_writing(index, writes, turn)
            if writes:
                if (pause := next(pauses, None)) is None:
                    raise self.failure(429, problem)
                time.sleep(pause)

    def _try_writing(self, index: str, writes: Sequence[Write], turn: int) -> tuple[Sequence[Write], Json]:
        """Writes once. Returns the writes to try again, and why."""
        lines = [line for write in writes for line in write.lines(turn)]
        # Without require_alias, writing to an index that someone has deleted would make a new, unmapped one.
        options = "timeout=20s&filter_path=error,items.*.status,items.*.error"
        if index == self.alias:
            options += "&require_alias=true"
        answer = self.ask("POST", f"/{index}/_bulk?{options}", lines, allowing=[429], patient=True)
        if "items" not in answer:
            return writes, answer
        again, problem = [], {}
        for write, item in zip(writes, answer["items"], strict=True):
            outcome = item[write.action]
            if "error" not in outcome or (write.action, outcome["status"]) == ("create", 409):
                continue
            if outcome["status"] == 409:
                raise self.unavailable("another writer has taken over")
            if outcome["status"] not in _TRANSIENT:
                raise self.failure(outcome["status"], outcome)
            again.append(write)
            problem = outcome
        return again, problem

    def unavailable(self, reason: str) -> UnavailableError:
        return UnavailableError(f"The index at {self.name} is unavailable: {reason}.")

    def failure(self, status: int, answer: object) -> ScavoError:
        if status in (401, 403):
            problem = "does not accept the user and password" if status == 401 else "denies this user access"
            return ScavoError(f"The index at {self.name} {problem}.")
        if status == 413:
            return RequestTooLargeError(
                f"The index at {self.name} refused a request as too large. "
                "Raise its `http.max_content_length`, or the limit of the proxy before it."
            )
        causes = _causes(answer)
        if any(cause.get("type", "").startswith(_TOO_LARGE) for cause in causes):
            return InputError("The query is too large for the index. Leave out some words or wildcards.")
        reason = next(
            (cause["reason"] for cause in reversed(causes) if cause.get("reason")), f"status {status}"
        )
        # An index is not found for a moment when a rebuild replaces it.
        if status in _TRANSIENT or status >= 500 or (status == 404 and causes):
            return self.unavailable(reason[:300])
        return ScavoError(f"The index at {self.name} refused a request: {reason[:300]}.")

    def _not_opensearch(self) -> ScavoError:
        return ScavoError(f"What answers at {self.name} is not OpenSearch.")


def _causes(answer: object) -> list[Json]:
    """From the outermost to the innermost."""
    causes, cause = [], answer.get("error") if isinstance(answer, dict) else None
    while isinstance(cause, dict):
        causes.append(cause)
        shards = cause.get("failed_shards")
        cause = shards[0]["reason"] if shards else cause.get("caused_by")
    return causes


def _trusting(ca_file: str) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file) if ca_file else client_context()
    except OSError as error:
        problem = "it holds no certificate in PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise ScavoError(f"Cannot use {ca_file}, which `index.ca_file` names: {problem}.") from None
