"""A corrupt or outdated index is noticed, and built again from the store."""

import os
from unittest.mock import patch

import pytest

from indexer.errors import IndexUnusableError
from indexer.index import corruption_marker, toc
from indexer.indexing.update import update
from tests.support.loopback import page


@pytest.mark.parametrize("pattern", ["*.toc", "*.arrays"])
@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_damaged_index_says_so_and_the_next_update_mends_it(scavo, pattern, keep):
    scavo.index({"/": page("Top", "fees")})
    (path,) = scavo.home.index_path.glob(pattern)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * keep)])
    with pytest.raises(IndexUnusableError, match="rebuild"):
        scavo.search("fees")
    update(scavo.store, scavo.settings)
    assert scavo.found("fees") == {"/"}


def flip_a_bit(path, share):
    """As a failing disk does, which leaves the file's time as it was."""
    before, data = path.stat(), bytearray(path.read_bytes())
    data[int(len(data) * share)] ^= 4
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.9, 0.9999])
def test_one_wrong_bit_is_noticed_and_mended(scavo, share):
    scavo.index({"/": page("Top", "fees")})
    flip_a_bit(*scavo.home.index_path.glob("*.arrays"), share)
    with pytest.raises(IndexUnusableError, match="is damaged"):
        scavo.search("fees")
    assert corruption_marker.is_set(scavo.home.index_path)
    update(scavo.store, scavo.settings)
    assert scavo.found("fees") == {"/"}
    assert not corruption_marker.is_set(scavo.home.index_path)


def test_damage_to_a_large_index_is_not_merged_into_a_new_segment(scavo, monkeypatch):
    monkeypatch.setattr("indexer.index.snapshot.VERIFIED_BYTES", 0)
    scavo.index({"/": page("Top", "fees")})
    (path,) = scavo.home.index_path.glob("*.arrays")
    flip_a_bit(path, path.read_bytes().rindex(b"fees\n") / path.stat().st_size + 1e-9)
    assert scavo.found("fees") == {"/"}
    scavo.index({"/new": page("New", "feet")})
    assert scavo.found("fee*") == {"/", "/new"}
    assert not corruption_marker.is_set(scavo.home.index_path)


def test_an_index_of_another_format_is_built_again_from_the_store(scavo):
    with patch.object(toc, "FORMAT", (0,)):
        scavo.index({"/": page("Top", "fees")})
    scavo.index({"/new": page("New", "fees")})
    assert scavo.found("fees") == {"/", "/new"}
