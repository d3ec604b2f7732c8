"""`/openapi.json` has all that the API reads and answers."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from flask import Request
from werkzeug.datastructures import ImmutableMultiDict

from indexer.admin import tokens
from indexer.search import request as search_request
from tests.support.people import with_token
from tests.support.product import ORIGIN, PROJECT
from tests.webui.programs_site import fill
from tests.webui.route_table import PUBLIC_PAGES

OF_OTHER_SPECIFICATIONS = {"/mcp", "/openapi.json", "/IndexNow"}


@pytest.fixture(autouse=True)
def _pages(scavo):
    fill(scavo)


def parameters(client, path="/api/search", method="get"):
    return {each["name"] for each in client.get("/openapi.json").json["paths"][path][method]["parameters"]}


def test_every_route_of_the_api_is_described(app, visitor):
    routes = {
        (rule.rule, method.lower())
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if not rule.rule.startswith("/admin") and rule.rule not in PUBLIC_PAGES | OF_OTHER_SPECIFICATIONS
    }
    paths = visitor.get("/openapi.json").json["paths"]
    described = {(path, method) for path in paths for method in paths[path]}
    assert described == routes | {("/healthz", "get")}, "Declare it with webui.views.operations.described."


def test_every_parameter_that_a_view_reads_is_described(app):
    read = set()

    class Noting(ImmutableMultiDict):
        def get(self, key, *arguments, **named):
            read.add(key)
            return super().get(key, *arguments, **named)

        def getlist(self, key, *arguments, **named):
            read.add(key)
            return super().getlist(key, *arguments, **named)

    app.request_class = type("NotingRequest", (Request,), {"parameter_storage_class": Noting})
    client = with_token(app, "write")
    for path in ("/api/search", "/api/suggest", "/api/page"):
        described = parameters(client, path)
        read.clear()
        assert client.get(path, query_string={"q": "fees", "url": f"{ORIGIN}/fees"}).status_code == 200
        assert set() < read <= described, path


def test_every_parameter_that_a_search_reads_is_described(visitor):
    """`from_parameters` reads each one through a few small functions, whose argument `name` is noted here."""
    read, earlier = set(), sys.getprofile()

    def note(frame, event, _):
        if event == "call" and re.search(r"from_parameters\.<locals>\.\w+$", frame.f_code.co_qualname):
            read.add(frame.f_locals["name"])

    sys.setprofile(note)
    try:
        search_request.Request.from_parameters({})
    finally:
        sys.setprofile(earlier)
    assert {"q", "since", "year", "passages"} < read <= parameters(visitor)


def test_the_manual_and_the_description_have_the_same_parameters(visitor):
    table = (
        (PROJECT / "docs/reference/api.md").read_text().partition("## Parameters")[2].partition("\n## ")[0]
    )
    names = " ".join(row.split("|")[1] for row in table.splitlines() if row.startswith("|"))
    assert set(re.findall(r"`(\w+)", names)) - {"format"} == parameters(visitor) - {"author"}


@pytest.mark.slow
def test_named_fields_are_described_to_those_who_see_their_pages(app, visitor):
    writer = with_token(app, "write")
    document = {"url": f"{ORIGIN}/p", "text": "Pay", "fields": {"grade": "A", "sort": "B"}, "private": True}
    assert writer.put("/api/documents?wait=1", json=document).json["indexed"]
    assert "department" in parameters(visitor)
    assert parameters(writer) - parameters(visitor) == {"grade", "field.sort"}


def test_the_types_explain_themselves_and_the_address_is_the_public_one(scavo, visitor):
    scavo.configure('[web]\npublic_url = "https://example.org/find/"')
    described = visitor.get("/openapi.json").json
    assert described["servers"] == [{"url": "https://example.org/find"}]
    assert (
        "320 characters" in described["components"]["schemas"]["Hit"]["properties"]["snippet"]["description"]
    )


@pytest.mark.slow
def test_schemathesis_finds_no_mismatch(scavo, tmp_path):
    """With no worker, nothing that it asks for is ever fetched."""
    token = tokens.add_token(scavo.home, "schemathesis", "write")
    with scavo.serving("--processes", "1", "--no-worker") as address:
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "--no-color"),
            *("--config-file", Path(__file__).with_name("schemathesis.toml")),
            *("run", f"{address}openapi.json", "--header", f"Authorization: Bearer {token}"),
        ]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert re.search(r"Tested: 10\b", run.stdout), run.stdout
