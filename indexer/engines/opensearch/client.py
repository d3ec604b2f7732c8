"""Talks to the cluster's nodes, and turns whatever is not a whole answer into an error."""

import time
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from msgspec import DecodeError, json
from urllib3.exceptions import HTTPError, ReadTimeoutError, SSLError

from indexer.config.index import IndexSettings
from indexer.config.store import without_password
from indexer.engines.opensearch.nodes import Nodes
from indexer.errors import InputError, ScavoError, UnavailableError

Json: TypeAlias = dict[str, Any]

_WRITING_TIMEOUT = 120
MAX_REQUEST_BYTES = 5_000_000
"""The most in one bulk request, unless a single page is larger. Hosted clusters may refuse more than 10 MB."""
_PAUSES = (0.2, 0.5, 1, 2, 4, 8, 15)
"""Seconds before each further try of writes that the server was too busy for."""
_ENCODER = json.Encoder()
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

    id: str
    source: Json
    turn: int | None = None
    """It replaces what an earlier turn, or the same, has written. Without one, it leaves alone what is there."""

    def encoded(self) -> bytes:
        action: Json = {"create": {"_id": self.id}}
        if self.turn is not None:
            action = {"index": {"_id": self.id, "version": self.turn, "version_type": "external_gte"}}
        return _ENCODER.encode_lines((action, self.source))


@lru_cache(maxsize=4)
def server_of(settings: IndexSettings) -> "Server":
    """Shared, so that its connections and what it knows of dead nodes outlast a state of the index."""
    return Server(settings)


class Server:
    """Safe to share between threads. Making one connects to nothing."""

    def __init__(self, settings: IndexSettings) -> None:
        url = urlsplit(settings.url)
        self.settings, self.alias, self.name = settings, url.path.strip("/"), without_password(settings.url)
        self._request_bytes = MAX_REQUEST_BYTES
        try:
            self._nodes = Nodes(settings)
        except ValueError as error:
            raise ScavoError(f"The index at {self.name} has a faulty address: {error}.") from None

    def ask(
        self,
        method: str,
        path: str,
        body: Json | list[Json] | bytes | None = None,
        allowing: Collection[int] = (),
        patient: bool = False,
    ) -> Json:
        """Sends a request: a list as one line an item, bytes as such lines. Statuses in `allowing` are no failure."""
        content_type = "application/x-ndjson" if isinstance(body, list | bytes) else "application/json"
        if isinstance(body, list):
            body = _ENCODER.encode_lines(body)
        elif isinstance(body, dict):
            body = _ENCODER.encode(body)
        timeout = _WRITING_TIMEOUT if patient else self.settings.timeout
        try:
            status, encoded = self._nodes.send(method, path, body, content_type, timeout)
        except HTTPError as error:
            raise self._unreached(error) from error
        try:
            answer = json.decode(encoded)
        except (DecodeError, UnicodeDecodeError):
            answer = None
        if status >= 300 and status not in allowing:
            raise self.failure(status, answer)
        if not isinstance(answer, dict):
            raise ScavoError(f"What answers at {self.name} is not OpenSearch.")
        return answer

    def _unreached(self, error: HTTPError) -> ScavoError:
        if isinstance(error, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
            return ScavoError(
                f"The certificate of the index at {self.name} is not trusted ({error}). "
                "Name its authority's in `index.ca_file`."
            )
        if isinstance(error, SSLError) and "WRONG_VERSION_NUMBER" in str(error):
            return ScavoError(f"The index at {self.name} does not speak TLS on that port.")
        timed_out = isinstance(error, ReadTimeoutError)
        return self.unavailable("it does not answer" if timed_out else "it cannot be reached")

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

    def write(self, alias: str, writes: Sequence[Write]) -> list[Write]:
        """Returns once all are durable, except those that it returns: each is too large even by itself."""
        lines = [write.encoded() for write in writes]
        too_large = []
        start = 0
        while start < len(writes):
            totals = list(accumulate(map(len, lines[start:])))
            count = max(1, bisect_right(totals, self._request_bytes))
            try:
                self._write_patiently(alias, lines[start : start + count])
            except RequestTooLargeError:
                if count > 1:
                    self._request_bytes = totals[count - 1] // 2
                    continue
                if writes[start].turn is None or not writes[start].source:
                    raise  # these are tiny, so the server takes nothing at all
                too_large.append(writes[start])
            start += count
        return too_large

    def _write_patiently(self, alias: str, lines: list[bytes]) -> None:
        pauses = iter(_PAUSES)
        while lines:
            lines, problem = self._try_writing(alias, lines)
            if lines:
                if (pause := next(pauses, None)) is None:
                    raise self.failure(429, problem)
                time.sleep(pause)

    def _try_writing(self, alias: str, lines: list[bytes]) -> tuple[list[bytes], Json]:
        """Writes once. Returns the writes to try again, and why."""
        # Without require_alias, writing to an index that someone has deleted would make a new, unmapped one.
        options = "require_alias=true&timeout=20s&filter_path=error,items.*.status,items.*.error"
        answer = self.ask("POST", f"/{alias}/_bulk?{options}", b"".join(lines), allowing=[429], patient=True)
        if "items" not in answer:
            return lines, answer
        again, problem = [], {}
        for line, item in zip(lines, answer["items"], strict=True):
            (outcome,) = item.values()
            if "error" not in outcome or outcome["status"] == 409:  # what is there is as new, or newer
                continue
            if outcome["status"] not in _TRANSIENT:
                raise self.failure(outcome["status"], outcome)
            again.append(line)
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


def _causes(answer: object) -> list[Json]:
    """From the outermost to the innermost."""
    causes, cause = [], answer.get("error") if isinstance(answer, dict) else None
    while isinstance(cause, dict):
        causes.append(cause)
        shards = cause.get("failed_shards")
        cause = shards[0]["reason"] if shards else cause.get("caused_by")
    return causes
