"""Lets no request reach the index before that follows today's rules."""

from flask import Blueprint, request

from indexer.errors import UnavailableError
from webui.services import services

_OPEN_ANYWAY = (
    *("appearance.", "access.", "preferences.", "embed_scripts.", "embedding.description", "metrics."),
    *("admin.sign_in.", "admin.jobs.", "admin.maintenance."),
    *("admin.accounts.", "admin.tokens.", "admin.audit.", "admin.single_sign_on."),
)
"""Endpoints that tell visitors nothing of pages, and those that the operator needs to mend a damaged store."""

blueprint = Blueprint("holding", __name__)


@blueprint.before_app_request
def _require_current_rules() -> None:
    endpoint = request.endpoint
    if endpoint and not endpoint.startswith(_OPEN_ANYWAY):
        shared = services()
        try:
            shared.current_rules.require()
        except UnavailableError:
            shared.searcher.index()  # if it is outdated or damaged, that is the better message
            raise
