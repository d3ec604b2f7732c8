"""Reads a request's body that is larger than anyone may send. A view calls it once it knows who is asking."""

from flask import abort, request

from webui.http.connections import LEAVE_POOL, REST_OF_BODY


def take_own_thread() -> None:
    """Says that this request may take long, so that it holds up no search."""
    if leave_pool := request.environ.get(LEAVE_POOL):
        leave_pool()


def large_body(megabytes: int) -> bytes:
    limit, too_large = megabytes << 20, f"A request may have {megabytes} MB. Send the rest in another."
    if (request.content_length or 0) > limit:
        abort(413, too_large)
    request.max_content_length = limit + 1
    body = request.get_data(cache=False)
    if len(body) < (request.content_length or 0):
        abort(400, "The request's body was cut short.")
    if rest := request.environ.get(REST_OF_BODY):
        body += rest.read(limit + 1 - len(body))
    if len(body) > limit:
        abort(413, too_large)
    return body
