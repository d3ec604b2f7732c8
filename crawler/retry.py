"""Retries work on a store or an index that is away, as one is while its server restarts."""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, Retrying, retry_if_exception_type, wait_fixed

from indexer.errors import ScavoError, UnavailableError

T = TypeVar("T")

AT_START, UNDER_WAY = 30, 3600
"""Seconds. A server that is away from the start may well be misnamed."""
_PAUSE = 0.5
_IF_AWAY = retry_if_exception_type(UnavailableError)

logger = logging.getLogger(__name__)


class ServerRetry:
    """Times one server's outage across all calls. After `seconds` it raises a plain `ScavoError`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._outage: UnavailableError | None = None
        self._away_since = self._tried_at = 0.0

    def try_once(self, work: Callable[[], T]) -> T:
        """Runs `work`, except right after a failure: then it fails untried, because a try can block for seconds."""
        if self._outage and time.monotonic() - self._tried_at < _PAUSE:
            raise UnavailableError(str(self._outage))
        try:
            result = work()
        except UnavailableError as error:
            self._note_outage(error)
            raise
        self._outage = None
        return result

    def keep_trying(self, work: Callable[[], T]) -> T:
        """Blocks until `work` succeeds."""
        return Retrying(retry=_IF_AWAY, wait=wait_fixed(_PAUSE))(lambda: self.try_once(work))

    async def keep_trying_while(self, may_wait: Callable[[], bool], work: Callable[[], Awaitable[T]]) -> T:
        """Tries until `work` succeeds or `may_wait` turns false, and leaves the event loop free between tries."""

        async def attempt() -> T:
            try:
                return await work()
            except UnavailableError as error:
                if may_wait():
                    self._note_outage(error)
                raise

        retrying = AsyncRetrying(retry=lambda tried: _IF_AWAY(tried) and may_wait(), wait=wait_fixed(_PAUSE))
        result: T = await retrying(attempt)
        self._outage = None
        return result

    def _note_outage(self, error: UnavailableError) -> None:
        self._tried_at = time.monotonic()
        if self._outage is None:
            self._away_since = self._tried_at
            logger.warning("%s Waiting for it.", error)
        self._outage = error
        if self._tried_at - self._away_since > self._seconds:
            raise ScavoError(f"{error} Gave up after {self._seconds:,} seconds.") from error
