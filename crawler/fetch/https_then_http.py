"""Tries a start that was typed without its scheme over http, if https gives no answer."""

from crawler.items import VisitItem
from indexer.model.visit import Outcome, Via, Visit


def redirect_to_http(item: VisitItem) -> Visit | None:
    """The visit to record in place of the failure. A site that has answered over https before is only down."""
    entry, visit = item.entry, item.visit
    is_unanswered = visit.outcome is Outcome.FAILED and visit.status is None
    if not is_unanswered or entry.via is not Via.GUESS or (item.stored and item.stored.has_answered):
        return None
    target = "http" + entry.url.removeprefix("https")
    return Visit(entry.url, Outcome.REDIRECT, f"over https, {visit.reason}", redirect=target)
