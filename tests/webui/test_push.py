"""Putting and deleting documents through the API."""

import http.client
import json
import os
import signal
import socket
from contextlib import closing, suppress
from threading import Thread
from urllib.parse import urlsplit

import psutil
import pytest

from indexer.admin import audit, tokens
from indexer.processes.operations import interrupted
from indexer.store import pages
from tests.support.loopback import prose
from tests.support.people import with_token
from tests.support.product import ORIGIN, wait_for
from webui.http.connections import MAX_BODY_BYTES

PATH = "/api/documents"


def document(path, text="pushed", **keys):
    return {"url": ORIGIN + path, "title": f"About {path}", "text": text, **keys}


@pytest.fixture
def program(app):
    return with_token(app, "write")


def total(client, q):
    return client.get("/api/search", query_string={"q": q, "mode": "all"}).json["total"]


def test_only_a_write_token_may_put_or_delete(app, visitor, admin):
    for method in ("PUT", "DELETE"):
        request = {"method": method, "query_string": {"url": ORIGIN}, "json": document("/a")}
        assert visitor.open(PATH, **request).status_code == 401
        assert with_token(app, "read").open(PATH, **request).status_code == 403


@pytest.mark.parametrize("body", ["", "[", "title=x"])
def test_a_body_that_is_no_json_is_refused(program, body):
    answer = program.put(PATH, data=body, content_type="application/x-www-form-urlencoded")
    assert (answer.status_code, "body cannot be used" in answer.json["error"]) == (400, True)


@pytest.mark.slow
def test_the_good_documents_of_a_batch_are_stored_and_each_bad_one_is_named(app, scavo, visitor):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}/"\ncrawl.exclude = ["/drafts/"]')
    batch = [
        document("/law/a"),
        {"url": "javascript:alert(1)", "text": "pushed"},
        document("/law/drafts/b"),
        document("/medicine/c"),
        {"url": f"{ORIGIN}/law/d", "html": '<meta name="robots" content="noindex"><p>pushed'},
        {"url": f"{ORIGIN}/law/e", "html": "<title>E</title><p>pushed"},
    ]
    answer = with_token(app, "write", f"{ORIGIN}/law/").put(f"{PATH}?wait=1", json=batch)

    assert (answer.status_code, answer.json["stored"], answer.json["indexed"]) == (207, 2, True)
    assert [(each["index"], each["url"]) for each in answer.json["refused"]] == [
        (n, batch[n]["url"]) for n in (1, 2, 3, 4)
    ]
    for refused, cause in zip(
        answer.json["refused"], ("http://", "exclude", "token", "not to be"), strict=True
    ):
        assert cause in refused["error"]
    assert total(visitor, "pushed") == 2
    assert audit.entries(scavo.store, 1)[0].what == "Put 2 documents."


@pytest.mark.slow
def test_a_document_that_turns_private_or_is_deleted_is_gone_when_the_answer_comes(program, visitor, scavo):
    assert program.put(PATH, json=[document(f"/{name}") for name in "abcd"]).status_code == 200
    wait_for(lambda: total(visitor, "pushed") == 4)

    assert program.put(PATH, json=document("/a", private=True)).json["indexed"]
    assert (total(visitor, "pushed"), total(program, "pushed")) == (3, 4)
    assert program.delete(PATH, query_string={"url": f"{ORIGIN}/b"}).json["deleted"] == 1
    assert total(visitor, "pushed") == 2
    answer = program.delete(PATH, json={"urls": [f"{ORIGIN}/{name}" for name in "bcd"]})
    assert (answer.status_code, answer.json["deleted"], total(visitor, "pushed")) == (207, 2, 0)
    assert program.delete(PATH, query_string={"url": f"{ORIGIN}/b"}).status_code == 404
    wait_for(lambda: not any(scavo.home.operations_path.iterdir()))


@pytest.mark.slow
def test_a_token_changes_nothing_outside_its_sites(app, program, visitor):
    program.put(f"{PATH}?wait=1", json=document("/medicine/a"))
    law = with_token(app, "write", f"{ORIGIN}/law/")
    for path in ("/medicine/a", "/law/../medicine/a", "/law/%2e%2e/medicine/a", "/law-school/a"):
        assert law.put(PATH, json=document(path, "other")).status_code == 403
        assert law.delete(PATH, query_string={"url": ORIGIN + path}).status_code == 403
    assert total(visitor, "pushed") == 1


@pytest.mark.slow
def test_the_first_document_of_a_data_folder_obeys_its_settings(scavo, program, visitor):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}/"\ncrawl.public = false')
    assert total(visitor, "pushed") == 0
    program.put(f"{PATH}?wait=1", json=document("/a"))
    assert (total(visitor, "pushed"), total(program, "pushed")) == (0, 1)


def put(address, token, body):
    """A list of pieces is sent in chunks."""
    with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=120)) as connection:
        connection.request("PUT", PATH, body, {"Authorization": f"Bearer {token}"})
        answer = connection.getresponse()
        return answer.status, json.load(answer)


def status_before_body(address, token, length):
    with socket.create_connection(("127.0.0.1", urlsplit(address).port), timeout=60) as connection:
        head = f"PUT {PATH} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}"
        connection.sendall(f"{head}\r\n\r\n".encode())
        return int(connection.recv(100).split()[1])


@pytest.mark.slow
def test_a_large_body_is_read_only_from_a_write_token(scavo):
    writer, reader = (tokens.add_token(scavo.home, scope, scope) for scope in ("write", "read"))
    pieces = [b"[", b" " * (MAX_BODY_BYTES + 100), json.dumps(document("/a")).encode(), b"]"]
    with scavo.serving("--processes=1", "--no-worker") as address:
        assert status_before_body(address, "wrong", 50 << 20) == 401
        assert status_before_body(address, reader, 50 << 20) == 403
        assert status_before_body(address, writer, 200 << 20) == 413
        for body in (b"".join(pieces), pieces):
            assert put(address, writer, body) == (200, {"stored": 1, "indexed": False, "refused": []})


@pytest.mark.slow
def test_a_kill_in_the_middle_of_a_batch_loses_nothing_that_was_acknowledged(scavo):
    token = tokens.add_token(scavo.home, "cms", "write")
    first = [document(f"/first/{n}", "acknowledged") for n in range(300)]
    second = [document(f"/second/{n}", f"unanswered {prose(n % 50, 300)}") for n in range(5000)]
    answers = []

    def stored():
        with scavo.store.reading() as connection:
            return pages.pushed_count(connection)

    def put_second():
        with suppress(OSError, http.client.HTTPException):
            answers.append(put(address, token, json.dumps(second)))

    with scavo.start("webui", "--port=0", "--processes=1", "--no-worker") as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert put(address, token, json.dumps(first))[0] == 200
            sending = Thread(target=put_second)
            sending.start()
            wait_for(lambda: stored() > len(first))
        finally:
            ours = [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]
            for sign in (signal.SIGSTOP, signal.SIGKILL):
                for process in ours:
                    with suppress(ProcessLookupError):
                        os.kill(process.pid, sign)
    sending.join()

    # The kill came while the second batch was being written, and before the index had it.
    assert not answers
    assert len(first) < stored() < len(first) + len(second)
    wait_for(lambda: interrupted(scavo.home))
    assert scavo.searcher.page_count(private=True) < stored()

    scavo.scavo("search", "acknowledged")
    assert scavo.search("acknowledged", fold=0).total == len(first)
    assert scavo.searcher.page_count(private=True) == stored()
