"""Keeps retries from multiplying the time that a dripping or hanging URL takes."""

import time

from scrapy import Request
from scrapy.http import Response

from crawler.fetch.request_state import state_of


class TimeLimitMiddleware:
    """It sits next to the network, so that waiting for a host's turn does not count."""

    def process_request(self, request: Request) -> None:
        state_of(request).sent_at = time.monotonic()

    def process_response(self, request: Request, response: Response) -> Response:
        _charge(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        _charge(request)


def _charge(request: Request) -> None:
    """Forbids another try once the tries so far have taken half the time-out."""
    state = state_of(request)
    if state.sent_at is not None:
        state.seconds_spent += time.monotonic() - state.sent_at
        state.sent_at = None
        if state.seconds_spent > request.meta["download_timeout"] / 2:
            request.meta["dont_retry"] = True
