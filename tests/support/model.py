"""Switches meaning on for a test, with the real English model."""

import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from indexer.enrich import run
from indexer.enrich.queue import Progress
from indexer.errors import ScavoError


def enrich(product, quick=False):
    """Returns the number of passages that it embedded."""
    try:
        return run.enrich(product.store, product.settings, Progress(print, lambda *_: None), quick).passages
    except ScavoError as error:
        if isinstance(error.__cause__, LocalEntryNotFoundError):
            pytest.skip(f"the model cannot be downloaded: {error}")
        raise


@pytest.fixture(scope="module", autouse=True)
def meaning_on():
    """Import it into a module whose tests need meaning."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SCAVO_MODEL")
        yield
