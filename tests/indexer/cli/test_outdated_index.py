"""An index in an older format is built again with no step by hand."""

import json
from unittest.mock import patch

import pytest

from indexer.index import toc
from indexer.jobs import queue
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.product import ORIGIN


@pytest.fixture(autouse=True)
def outdated(scavo):
    with patch.object(toc, "FORMAT", (0,)):
        scavo.index({"/fees": page("Fees", "tuition")})


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        (["search", "tuition"], "1 result"),
        (["status"], "Searchable pages: 1"),
        (["tree", ORIGIN], "/fees"),
        (["why", f"{ORIGIN}/fees", "tuition"], "It ranks 1 of 1"),
        (["pin", "cost", f"{ORIGIN}/fees"], f"cost: {ORIGIN}/fees"),
    ],
)
def test_a_command_builds_it_once_and_answers(scavo, command, answer):
    first = run(scavo, *command)
    assert "Building it again" in first
    assert answer in first
    assert "Building it again" not in run(scavo, *command)


def test_the_notice_stays_out_of_the_answer(scavo):
    ran = scavo.scavo("search", "--json", "tuition")
    assert json.loads(ran.stdout)["total"] == 1
    assert "Building it again" in ran.stderr


def test_the_worker_builds_it_before_anyone_has_searched(scavo):
    run(scavo, "worker", "--until-idle")
    assert [(job.task, job.state) for job in queue.recent_jobs(scavo.store)] == [("rebuild", "done")]
    assert scavo.found("tuition") == {"/fees"}
