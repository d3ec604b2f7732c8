"""The table of extractors."""

import pytest

from indexer.extract.file_types import _READABLE
from indexer.extract.registry import CONVERTED, extractor_for


@pytest.mark.parametrize("file_type", [*_READABLE, CONVERTED])
def test_every_readable_type_has_an_extractor(file_type):
    assert extractor_for(file_type).__name__.startswith("extract_")
