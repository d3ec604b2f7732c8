"""An OpenSearch index in an older format is built again with no step by hand."""

from unittest.mock import patch

import pytest

from indexer.engines.opensearch import writer
from indexer.jobs import queue
from tests.support.commands import run
from tests.support.loopback import page


@pytest.fixture(autouse=True)
def outdated(scavo, index_url):
    scavo.configure(f'[index]\nurl = "{index_url}"')
    with patch.object(writer, "FORMAT", 0):
        scavo.index({"/fees": page("Fees", "tuition")})


def test_a_command_builds_it_and_answers(scavo):
    ran = scavo.scavo("search", "tuition")
    assert "Building it again" in ran.stderr
    assert ran.stdout.startswith("1 result")


def test_the_worker_builds_it_before_anyone_has_searched(scavo):
    run(scavo, "worker", "--until-idle")
    assert [(job.task, job.state) for job in queue.recent_jobs(scavo.store)] == [("rebuild", "done")]
    assert scavo.found("tuition") == {"/fees"}


def test_an_index_that_keeps_its_metadata_as_the_first_release_did_is_built_again(
    scavo, opensearch, index_url
):
    alias = index_url.rpartition("/")[2]
    opensearch.call("DELETE", f"/{alias}-*")
    mappings = {"properties": {"stamp": {"type": "object", "enabled": False}}}
    opensearch.call("PUT", f"/{alias}-scavo-{12 * '0'}", {"mappings": mappings, "aliases": {alias: {}}})
    opensearch.call("PUT", f"/{alias}/_doc/stamp", {"stamp": {"format": "1 2"}})
    assert scavo.scavo("search", "tuition").stdout.startswith("1 result")
