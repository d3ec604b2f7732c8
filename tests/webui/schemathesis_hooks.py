"""The refusals that Schemathesis cannot foresee: JSON Schema compares a value neither with today nor with another."""

import schemathesis
from schemathesis.openapi.checks import RejectedPositiveData

from indexer.sources.push_documents import ENDS_TOO_EARLY, IMPLAUSIBLE_DATE


@schemathesis.hook
def filter_failure(_context, failure, case, response):
    """Whether the failure counts."""
    if not isinstance(failure, RejectedPositiveData):
        return True
    if (
        case.path == "/indexnow"
    ):  # its protocol answers 422 if the host, the key file and the pages do not agree
        return response.status_code != 422
    causes = {each["error"] for each in response.json().get("refused", ())}
    return not (causes and causes <= {IMPLAUSIBLE_DATE, ENDS_TOO_EARLY})
