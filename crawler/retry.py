"""Waits for a store or an index that is away, as one is while its server restarts."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from indexer.errors import ScavoError, UnavailableError

T = TypeVar("T")

AT_START, UNDER_WAY = 30, 3600
"""Seconds. A server that is away from the start may well be misnamed."""
_PAUSE = 0.5

logger = logging.getLogger(__name__)


class Patience:
    """With one server. Once it has run out, a plain `ScavoError` takes the place of `UnavailableError`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._away: UnavailableError | None = None
        self._since = self._tried_at = 0.0

    def attempt(self, work: Callable[[], T]) -> T:
        """Once. Right after a failure it fails untried, because a try can block for seconds."""
        if self._away and time.monotonic() - self._tried_at < _PAUSE:
            raise UnavailableError(str(self._away))
        try:
            result = work()
        except UnavailableError as error:
            self._bear(error)
            raise
        self._away = None
        return result

    def insist(self, work: Callable[[], T]) -> T:
        """Blocks until it works."""
        while True:
            try:
                return self.attempt(work)
            except UnavailableError:
                time.sleep(_PAUSE)

    async def outlast(self, work: Callable[[], Awaitable[T]], is_wanted: Callable[[], bool]) -> T:
        """Tries until it works, or `is_wanted` no more."""
        while True:
            try:
                result = await work()
            except UnavailableError as error:
                if not is_wanted():
                    raise
                self._bear(error)
                await asyncio.sleep(_PAUSE)
            else:
                self._away = None
                return result

    def _bear(self, error: UnavailableError) -> None:
        self._tried_at = time.monotonic()
        if self._away is None:
            self._since = self._tried_at
            logger.warning("%s Waiting for it.", error)
        self._away = error
        if self._tried_at - self._since > self._seconds:
            raise ScavoError(f"{error} Gave up after {self._seconds:,} seconds.") from error
