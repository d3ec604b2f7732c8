"""`/openapi.json` has all that the API reads and answers."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from flask import Request
from jsonschema import Draft202012Validator
from msgspec import json
from werkzeug.datastructures import ImmutableMultiDict

from indexer.admin import tokens
from indexer.config.settings import Settings
from indexer.json_schemas import inline_schema
from indexer.search import request as search_request
from indexer.sources.push_batches import Refusal, checked
from indexer.sources.push_documents import PushedDocument
from tests.support.loopback import page
from tests.support.people import with_token
from tests.support.product import ORIGIN, PROJECT
from tests.webui.programs_site import OTHER, SETTINGS, fill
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


def test_nothing_is_named_that_only_private_pages_have(scavo, app, visitor):
    scavo.configure(
        f'{SETTINGS}[[site]]\nurl = "{OTHER}/"\ntext.fields.paygrade.selector = "i"\n'
        f'[collections.payroll]\nunder = ["{OTHER}/pay"]'
    )
    scavo.index({f"{OTHER}/pay/a": page("Pay", "<p>It is <i>high</i>")}, private=True)
    for client, is_told in ((with_token(app, "read"), True), (visitor, False)):
        assert ("paygrade" in client.get("/api/search?sort=none").json["error"]) is is_told
        described = client.get("/openapi.json").text
        assert ("paygrade" in described, "payroll" in described) == (is_told, is_told)


def test_each_choice_that_is_described_is_taken(visitor):
    described = visitor.get("/openapi.json").json["paths"]["/api/search"]["get"]["parameters"]
    choices = [
        (each["name"], value)
        for each in described
        for value in each["schema"].get("items", each["schema"]).get("enum", ())
    ]
    assert {("sort", "department"), ("facet", "author"), ("collection", "news")} < set(choices)
    for name, value in choices:
        assert visitor.get("/api/search", query_string={"q": "fees", name: value}).status_code == 200


@pytest.mark.parametrize(
    ("value", "status"),
    [
        *((each, 400) for each in ("example.org,example.net", "0.5", "é", "me@example.org")),
        *((each, 200) for each in ("münchen.example", "3com:8080", "[::1]", "example.org?to=me@example.org")),
    ],
)
def test_a_filter_by_address_needs_one_host(visitor, value, status):
    for name in ("site", "host", "under"):
        assert visitor.get("/api/search", query_string={name: value}).status_code == status


def test_the_last_month_of_the_calendar_is_a_period(visitor):
    assert visitor.get("/api/search?q=fees&until=9999-12").status_code == 200


@pytest.mark.parametrize(
    "keys",
    [
        *({}, {"text": "a"}, {"text": "a", "html": "b"}, {"text": " "}, {"title": "a", "html": ""}),
        *({"text": "a", "kind": kind, "starts": "2024-02-29T19:00Z"} for kind in ("event", "person", None)),
        *({"text": "a", key: "2023-02-28"} for key in ("date", "ends", "kind", "language", "image")),
        *({"text": "a", "date": "2023-02-29"}, {"text": "a", "fields": {"Name": "b"}}),
    ],
    ids=str,
)
def test_a_document_fits_the_description_if_it_is_taken(keys):
    document = {"url": f"{ORIGIN}/a", **keys}
    outcome = checked(0, json.encode(document), Settings(), lambda _: True)
    assert Draft202012Validator(inline_schema(PushedDocument)).is_valid(document) != isinstance(
        outcome, Refusal
    )


def body_schema(client, path, method):
    described = client.get("/openapi.json").json
    schema = described["paths"][path][method]["requestBody"]["content"]["application/json"]["schema"]
    return Draft202012Validator(schema | {"components": described["components"]})


def test_a_list_fits_the_description_unless_all_its_items_are_refused(app):
    writer, good, bad = with_token(app, "write"), {"url": f"{ORIGIN}/a", "text": "a"}, {"url": "a"}
    schema = body_schema(writer, "/api/documents", "put")
    for items, status in (([], 200), ([good], 200), ([bad, good, 7], 207), ([bad], 400)):
        assert writer.put("/api/documents", json=items).status_code == status
        assert schema.is_valid(items) == (status != 400)


def test_the_description_of_a_ping_asks_for_a_host_and_an_address(visitor):
    schema = body_schema(visitor, "/indexnow", "post")
    ping = {"host": "example.org", "key": "a" * 8, "urlList": [f"{ORIGIN}/a"]}
    changes = {}, {"keyLocation": f"{ORIGIN}/k.txt"}, {"keyLocation": "k.txt"}, {"host": "my site"}
    assert [schema.is_valid(ping | each) for each in changes] == [True, True, False, False]


@pytest.mark.slow
@pytest.mark.parametrize("has_token", [True, False])
def test_schemathesis_finds_no_mismatch(scavo, tmp_path, has_token):
    """With no worker, nothing that it asks for is ever fetched."""
    token = tokens.add_token(scavo.home, "schemathesis", "write")
    with scavo.serving("--processes", "1", "--no-worker") as address:
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "--no-color"),
            *("--config-file", Path(__file__).with_name("schemathesis.toml")),
            *(
                "run",
                f"{address}openapi.json",
            ),
            *(("--header", f"Authorization: Bearer {token}") if has_token else ()),
        ]
        hooks = {"SCHEMATHESIS_HOOKS": "tests.webui.schemathesis_hooks", "PYTHONPATH": str(PROJECT)}
        run = subprocess.run(
            command, cwd=tmp_path, env=os.environ | hooks, capture_output=True, text=True, check=False
        )
    assert run.returncode == 0, run.stdout + run.stderr
    assert re.search(r"Tested: 10\b", run.stdout), run.stdout
