"""The address at which sites report changed pages by the IndexNow protocol. It needs no token."""

from http import HTTPStatus
from typing import Annotated

from flask import Blueprint, Response, abort, request
from msgspec import Meta, Struct

from indexer.cluster.mirror import is_mirror
from indexer.errors import InputError
from indexer.jobs.wakeup import wake_worker
from indexer.search.parameters import Parameter
from indexer.sources.indexnow import MINUTE, NOT_CRAWLED, KeyText, Submission, SubmissionError, submit
from indexer.sources.json_bodies import decoded
from indexer.sources.push_documents import WebAddress
from indexer.store.database import Store
from webui.services import services
from webui.views.api import json_response
from webui.views.operations import Failure, described

blueprint = Blueprint("indexnow", __name__)


class IndexNowAnswer(Struct, frozen=True):
    key_is_checked: Annotated[
        bool, Meta(description="If false, the status is 202: the pages are fetched once the key is found.")
    ]


_ANSWERS = {200: IndexNowAnswer, 202: IndexNowAnswer, 403: Failure, 422: Failure}
_PARAMETERS = (
    Parameter("url", WebAddress, "The page that has changed.", is_required=True),
    Parameter("key", KeyText, "The key that its site publishes.", is_required=True),
    Parameter("keyLocation", WebAddress, "The key file's address, if it is not /KEY.txt."),
)


@blueprint.route("/indexnow", methods=["GET", "POST"])
@blueprint.route("/IndexNow", methods=["GET", "POST"])  # as Bing's instructions spell it
@described("Report a changed page by IndexNow", _ANSWERS, _PARAMETERS, method="GET")
@described("Report changed pages by IndexNow", _ANSWERS, body=Submission, needs_body=True, method="POST")
def ping() -> Response:
    """Takes a `Submission`, or the parameters `url`, `key` and `keyLocation`."""
    body = request.get_data() if request.method == "POST" else b""
    submission = decoded(body, Submission) if body.strip() else _from_parameters()
    home = services().home
    if not (home.store_file.exists() or is_mirror(home)):  # opening a store would create one
        abort(HTTPStatus.FORBIDDEN, NOT_CRAWLED)
    with Store(home) as store:
        is_checked = submit(store, submission)
    wake_worker(home)
    response = json_response(IndexNowAnswer(is_checked))
    response.status_code = HTTPStatus.OK if is_checked else HTTPStatus.ACCEPTED
    return response


def _from_parameters() -> Submission:
    url, key = request.args.get("url"), request.args.get("key")
    if not (url and key):
        raise InputError("Give the parameters url and key, or POST a list as JSON.")
    return Submission(url, key, [url], request.args.get("keyLocation"))


@blueprint.errorhandler(SubmissionError)
def _refuse(error: SubmissionError) -> Response:
    response = json_response({"error": str(error)})
    response.status_code = error.status
    if error.status is HTTPStatus.TOO_MANY_REQUESTS:
        response.retry_after = MINUTE
    return response
