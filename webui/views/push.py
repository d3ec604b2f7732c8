"""The API that changes things: documents are put and deleted, and pages are fetched anew. It needs a write token."""

from http import HTTPStatus
from typing import Annotated, Any

from flask import Blueprint, Response, request
from msgspec import Meta, Struct

from indexer.admin.wording import counted
from indexer.errors import InputError
from indexer.jobs.wakeup import wake_worker
from indexer.lifecycle.pushes import NOT_PUSHED
from indexer.search.parameters import Parameter, Switch, is_on
from indexer.sources.json_bodies import decoded, is_json
from indexer.sources.pings import UNKNOWN, WAS_PUSHED, WAS_REMOVED, Addresses, addresses_in, queue_pings
from indexer.sources.push_batches import (
    MAX_DOCUMENTS_MB,
    MAX_ITEMS,
    OUT_OF_SCOPE,
    Refusal,
    check_count,
    documents_in,
)
from indexer.sources.push_documents import DocumentAddress, PushedDocument
from indexer.store.database import Store
from webui.auth.auditing import changes_nothing, describe
from webui.auth.callers import require_writer
from webui.http.large_bodies import large_body, take_own_thread
from webui.services import services
from webui.views.api import json_response
from webui.views.operations import Failure, described

_STATUS_OF_CAUSE = {
    OUT_OF_SCOPE: HTTPStatus.FORBIDDEN,
    NOT_PUSHED: HTTPStatus.NOT_FOUND,
    UNKNOWN: HTTPStatus.NOT_FOUND,
    WAS_PUSHED: HTTPStatus.CONFLICT,
    WAS_REMOVED: HTTPStatus.CONFLICT,
}

blueprint = Blueprint("push", __name__)

IsIndexed = Annotated[
    bool, Meta(description="Whether searches show the change already. If not, they soon will.")
]


class _Answer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    refused: Annotated[list[Refusal], Meta(description="The items that had no effect. All others had.")]
    error: Annotated[str, Meta(description="Present if an item was refused: the first cause.")] = ""


class PutAnswer(_Answer, frozen=True):
    stored: Annotated[int, Meta(description="The documents that are now on disk.")]
    indexed: IsIndexed


class DeleteAnswer(_Answer, frozen=True):
    deleted: int
    indexed: IsIndexed


class RefreshAnswer(_Answer, frozen=True):
    queued: Annotated[int, Meta(description="The pages that are about to be fetched.")]


_Documents = Annotated[
    PushedDocument | Annotated[list[PushedDocument], Meta(max_length=MAX_ITEMS)],
    Meta(examples=[{"url": "https://example.org/notice", "title": "Closed today", "text": "It has snowed."}]),
]
_SomeDocuments = Annotated[
    list[Any],
    Meta(
        description="A list that also holds bad items. Those are refused one by one, and the status is 207.",
        extra_json_schema={
            "contains": {"$ref": "#/components/schemas/PushedDocument"},
            "not": {"minItems": MAX_ITEMS + 1},  # given `maxItems`, fuzzers spend minutes on filling the list
        },
    ),
]
_WAIT = Parameter("wait", Switch, "Answer only once searches show the documents.", "0")
# OpenAPI cannot say "a parameter or a body", so each operation is described with its usual one.
_URLS = Parameter(
    "url",
    Annotated[list[DocumentAddress], Meta(min_length=1)],
    "A whole http or https address.",
    is_required=True,
)


def _answers(answer: type[_Answer], success: int, *failures: int) -> dict[int, object]:
    """If every item is refused, the status is a failure's. If only some are, it is 207."""
    return {success: answer, 207: answer} | dict.fromkeys((400, 403, *failures), (answer, Failure))


@blueprint.put("/api/documents")
@described(
    "Add or replace documents that no crawl reaches",
    _answers(PutAnswer, 200),
    [_WAIT],
    body=(_Documents, _SomeDocuments),
    needs_body=True,
    needs_token=True,
)
def put_documents() -> Response:
    """Takes a `PushedDocument` or a list of them. With `wait=1`, it answers once they are searchable."""
    writer = require_writer()
    take_own_thread()
    documents = documents_in(large_body(MAX_DOCUMENTS_MB))
    wait = is_on(_WAIT.name, request.args.get(_WAIT.name, "").strip() or "0")
    receipt = services().pusher.put(documents, writer.may_change, wait)
    done, refused = receipt.done, receipt.refused
    _log(f"Put {counted(len(done), 'document')}.", done)
    answer = PutAnswer(len(done), receipt.is_indexed, refused=refused, error=_summary(done, refused))
    return _respond(answer, _status(done, refused))


@blueprint.delete("/api/documents")
@described("Delete pushed documents", _answers(DeleteAnswer, 200, 404), [_URLS], needs_token=True)
def delete_documents() -> Response:
    """Takes the parameter `url`, which may repeat, or `Addresses`."""
    writer = require_writer()
    take_own_thread()
    body = request.get_data()
    urls = _checked([*request.args.getlist("url"), *(decoded(body, Addresses).urls if body.strip() else ())])
    receipt = services().pusher.delete(urls, writer.may_change)
    done, refused = receipt.done, receipt.refused
    _log(f"Deleted {counted(len(done), 'document')}.", done)
    answer = DeleteAnswer(len(done), receipt.is_indexed, refused=refused, error=_summary(done, refused))
    return _respond(answer, _status(done, refused))


@blueprint.post("/api/refresh")
@described(
    "Have pages of known sites fetched now",
    _answers(RefreshAnswer, 202, 404, 409),
    body=Addresses,
    needs_body=True,
    needs_token=True,
)
def refresh() -> Response:
    """Takes `Addresses`, the parameter or form field `url`, or a webhook's own JSON."""
    writer = require_writer()
    take_own_thread()
    body = request.get_data()
    has_json = is_json(body) or (body and request.is_json)
    in_body, were_guessed = addresses_in(body) if has_json else (request.form.getlist("url"), False)
    urls = _checked([*request.args.getlist("url"), *in_body])
    with Store(services().home) as store:
        done, refused = queue_pings(store, urls, writer.may_change)
    wake_worker(services().home)
    _log(f"Had {counted(len(done), 'page')} fetched anew.", done)
    if done and were_guessed:  # a webhook also names images, authors' pages and so on
        refused = []
    answer = RefreshAnswer(len(done), refused=refused, error=_summary(done, refused))
    return _respond(answer, _status(done, refused) if refused else HTTPStatus.ACCEPTED)


def _checked(urls: list[str]) -> list[str]:
    if not urls:
        raise InputError('Name the addresses: as the parameter url, or as {"urls": […]} in the body.')
    check_count(urls)
    return urls


def _log(what: str, done: list[str]) -> None:
    if done:
        describe(what, done[0])
    else:
        changes_nothing()


def _summary(done: list[str], refused: list[Refusal]) -> str:
    if not refused:
        return ""
    first = refused[0]
    named = f"Item {first.index}" + (f" ({first.url})" if first.url else "")
    return f"Refused: {len(refused):,} of {len(done) + len(refused):,}. {named}: {first.error}."


def _status(done: list[str], refused: list[Refusal]) -> HTTPStatus:
    if not refused:
        return HTTPStatus.OK
    if done:
        return HTTPStatus.MULTI_STATUS
    return min(_STATUS_OF_CAUSE.get(each.error, HTTPStatus.BAD_REQUEST) for each in refused)


def _respond(answer: _Answer, status: HTTPStatus) -> Response:
    response = json_response(answer)
    response.status_code = status
    return response
