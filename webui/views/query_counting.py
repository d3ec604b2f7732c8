"""Decides which of the visitors' searches are counted for the dashboard."""

from flask import Response, after_this_request, request

from indexer.admin.query_log import spool
from indexer.search.request import Request
from indexer.search.results import Results
from webui.auth.access import is_admin
from webui.services import services, web_settings


def count_query(asked: Request, results: Results) -> None:
    """Counts a visitor's query for the dashboard, after its answer has been sent."""
    if web_settings().log_queries and asked.page == 1 and request.args.get("log") != "0" and not is_admin():
        home = services().home

        @after_this_request
        def afterwards(response: Response) -> Response:
            response.call_on_close(lambda: spool(home, asked.q, found=results.total > 0))
            return response
