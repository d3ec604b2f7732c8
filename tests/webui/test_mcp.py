"""The Model Context Protocol: with the official client on both transports, and message by message."""

import asyncio
import json
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from indexer.admin import tokens
from indexer.mcp.protocol import MAX_MESSAGE_BYTES
from tests.support.loopback import page
from tests.support.people import signed_in
from tests.support.product import ORIGIN, PROJECT
from tests.webui.programs_site import FEES, OTHER, SETTINGS, fill

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
PING = {"jsonrpc": "2.0", "id": 0, "method": "ping"}


@pytest.fixture(autouse=True)
def token(scavo):
    return fill(scavo)


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def call(client, name, **arguments):
    return client.post("/mcp", json=message("tools/call", name=name, arguments=arguments)).json["result"]


def found(client, **arguments):
    return [each["id"] for each in call(client, "search", **arguments)["structuredContent"]["results"]]


@asynccontextmanager
async def over_http(address, token, mode):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{address}mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def over_standard_streams(scavo, token, mode):
    from mcp import Client, StdioServerParameters

    environment = scavo.environment | {"SCAVO_TOKEN": token}
    command = StdioServerParameters(command=sys.executable, args=["-m", "indexer", "mcp"], env=environment)
    return Client(command, mode=mode)


async def search_and_fetch(connection, version, has_token):
    """The client checks each result against the protocol's types and the tool's output schema."""
    async with connection as client:
        assert client.protocol_version == version
        tools = (await client.list_tools()).tools
        assert [(tool.name, tool.input_schema["required"]) for tool in tools] == [
            ("search", ["query"]),
            ("fetch", ["id"]),
        ]
        answer = await client.call_tool("search", {"query": "tuition"})
        results = answer.structured_content["results"]
        assert json.loads(answer.content[0].text) == answer.structured_content
        paths = {"/fees", "/library"} | ({"/salaries"} if has_token else set())
        assert {each["url"] for each in results} == {ORIGIN + path for path in paths}
        fetched = await client.call_tool("fetch", {"id": results[0]["id"]})
        assert FEES in fetched.structured_content["text"]
        assert (await client.call_tool("fetch", {"id": f"{ORIGIN}/salaries"})).is_error != has_token
        assert (await client.call_tool("fetch", {"id": f"{OTHER}/keys"})).is_error


VERSIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


@pytest.mark.slow
def test_the_official_client_searches_and_fetches_over_http(scavo, token):
    with scavo.serving("--processes", "2", "--no-worker") as address:
        for mode, version in VERSIONS.items():
            for sent in ("", token):
                asyncio.run(search_and_fetch(over_http(address, sent, mode), version, bool(sent)))


@pytest.mark.slow
@pytest.mark.parametrize("has_token", [False, True])
@pytest.mark.parametrize("mode", VERSIONS)
def test_the_official_client_searches_and_fetches_over_standard_streams(scavo, token, mode, has_token):
    connection = over_standard_streams(scavo, token if has_token else "", mode)
    asyncio.run(search_and_fetch(connection, VERSIONS[mode], has_token))


@pytest.mark.slow
def test_the_command_outlasts_bad_lines_and_follows_changed_rules_and_a_revoked_token(scavo, token):
    environment, command = (
        scavo.environment | {"SCAVO_TOKEN": token},
        [sys.executable, "-m", "indexer", "mcp"],
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=PROJECT, env=environment, text=True, **pipes) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        def fetch(url):
            return ask(json.dumps(message("tools/call", name="fetch", arguments={"id": url})))["result"]

        assert ask("\n{")["error"]["code"] == -32700
        assert ask("x" * 3 * MAX_MESSAGE_BYTES)["error"]["code"] == -32600
        assert "isError" not in fetch(f"{OTHER}/zoo")
        scavo.configure(f'{SETTINGS}[[site]]\nurl = "{OTHER}/"\ncrawl.public = false\n')
        assert fetch(f"{OTHER}/zoo")["isError"]
        tokens.revoke_token(scavo.home, "reader")
        assert "revoked" in fetch(f"{ORIGIN}/salaries")["content"][0]["text"]
        assert process.communicate()[0] == ""
    assert process.returncode == 0
    scavo.environment = environment
    assert "SCAVO_TOKEN is wrong" in scavo.scavo("mcp", status=2).stderr
    assert "no data folder" in scavo.scavo("--home", scavo.home.path / "none", "mcp", status=2).stderr


def test_the_ranking_and_the_rights_are_those_of_the_api(app, visitor):
    for client, count in ((visitor, 2), (signed_in(app, "rita", "reader").client, 4)):
        hits = client.get("/api/search?q=tuition").json["hits"]
        assert found(client, query="tuition") == [hit["url"] for hit in hits]
        assert len(hits) == count


def test_filters_are_taken_as_models_send_them(visitor):
    assert found(visitor, query="", fields={"department": "finance"}, site=None) == [f"{ORIGIN}/fees"]
    assert found(visitor, query="tuition", limit="1", page=2) == [f"{ORIGIN}/library"]
    assert found(visitor, query=900, fields={"department": None}) == [f"{ORIGIN}/fees"]
    assert (
        found(visitor, query="tuition", until=1999)
        == found(visitor, query="", fields={"department": 6})
        == []
    )


def test_the_fields_of_a_result_find_it_again(scavo, visitor):
    scavo.index({"/joint": page("Joint", "<p class=department>Law<p class=department>Medicine")})
    (result,) = call(visitor, "search", query="joint")["structuredContent"]["results"]
    assert result["fields"] == {"department": "Law\nMedicine"}
    assert found(visitor, query="", fields=result["fields"]) == [result["id"]]


def test_a_mistake_in_the_arguments_is_a_result_that_the_model_can_read(visitor):
    for arguments, cause in (
        ({}, "`query`"),
        ({"query": " "}, "Give some words"),
        ({"query": "a", "limit": 500}, "limit"),
        ({"query": "a", "since": "soon"}, "since must be"),
        ({"query": "a", "private": True}, "unknown field `private`"),
        ({"q": "a"}, "`search` takes: query, site,"),
        ({"query": "a", "since": "x" * 500_000}, "20,000 characters in all"),
    ):
        result = call(visitor, "search", **arguments)
        assert (result["isError"], cause in result["content"][0]["text"]) == (True, True), arguments


def test_a_long_page_is_fetched_in_parts(scavo, visitor):
    text = " ".join(f"Sentence {n} tells of a thing." for n in range(2000))
    scavo.index({"/long": page("Long", f"<p>{text}")})
    first = call(visitor, "fetch", id=f"{ORIGIN}/long")["structuredContent"]
    second = call(visitor, "fetch", id=f"{ORIGIN}/long", offset=first["next_offset"])["structuredContent"]
    assert (first["text"] + second["text"], "next_offset" in second) == (text, False)


def test_the_description_names_only_sites_that_the_caller_sees(scavo, visitor):
    scavo.index({"https://secret.example.com/": page("Secret", "<p>Hidden")}, private=True)
    search, _ = visitor.post("/mcp", json=message("tools/list")).json["result"]["tools"]
    assert "Example University (example.org, other.example.net)." in search["description"]
    assert "$ref" not in json.dumps(search)


def test_messages_get_the_codes_and_statuses_of_the_specification(visitor):
    new = {"MCP-Protocol-Version": "2026-07-28"}
    future = META | {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    fetch = message("tools/call", name="fetch", _meta=META)
    for body, headers, status, code in (
        ("{", {}, 400, -32700),
        ({"id": 1, "method": "ping"}, {}, 400, -32600),
        (PING | {"id": None}, {}, 400, -32600),
        ([], {}, 400, -32600),
        ([PING], {"MCP-Protocol-Version": "2025-06-18"}, 400, -32600),
        (" " * (MAX_MESSAGE_BYTES + 1), {}, 413, -32600),
        (message("resources/list"), {}, 200, -32601),
        (message("tools/call", name=["search"]), {}, 200, -32602),
        (message("tools/list"), {"MCP-Protocol-Version": "1999"}, 400, -32602),
        (message("tools/list", _meta=META), new, 400, -32020),
        (fetch, new | {"Mcp-Method": "tools/call", "Mcp-Name": "search"}, 400, -32020),
        (message("ping", _meta=META), new | {"Mcp-Method": "ping"}, 404, -32601),
        (message("x", _meta=future), {"MCP-Protocol-Version": "2099-01-01", "Mcp-Method": "x"}, 400, -32022),
        (PING, {"Content-Type": "text/plain"}, 415, -32600),
        (PING, {"Accept": "text/html"}, 406, -32600),
        (PING, {"Authorization": "Bearer wrong"}, 401, -32600),
    ):
        data = body if isinstance(body, str) else json.dumps(body)
        answer = visitor.post("/mcp", data=data, headers={"Content-Type": "application/json"} | headers)
        assert (answer.status_code, answer.json["error"]["code"]) == (status, code), (data[:200], headers)
    assert [visitor.open("/mcp", method=method).status_code for method in ("GET", "DELETE")] == [405, 405]


def test_older_clients_agree_on_a_version_and_may_send_batches(visitor):
    for wanted, agreed in (("2025-03-26", "2025-03-26"), ("2031-01-01", "2025-11-25")):
        answer = visitor.post("/mcp", json=message("initialize", protocolVersion=wanted))
        assert answer.json["result"]["protocolVersion"] == agreed
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    accepted = visitor.post("/mcp", json=notice)
    assert (accepted.status_code, accepted.data) == (202, b"")
    assert visitor.post("/mcp", json=[notice, PING]).json == [{"jsonrpc": "2.0", "id": 0, "result": {}}]


def test_only_our_own_origin_and_listed_ones_are_answered(scavo, visitor):
    def ask(origin, host="localhost", method="POST"):
        return visitor.open("/mcp", method=method, json=PING, headers={"Origin": origin, "Host": host})

    assert [ask(origin).status_code for origin in ("http://localhost", ORIGIN, "null")] == [200, 403, 403]
    assert ask("http://rebound.example", "rebound.example").status_code == 403
    scavo.configure(f'[web]\ncors_origins = ["{ORIGIN}"]\npublic_url = "https://search.example.org/"')
    assert ask("https://search.example.org").status_code == 200
    assert ask(ORIGIN).access_control_allow_origin == ORIGIN
    assert "mcp-method" in ask(ORIGIN, method="OPTIONS").access_control_allow_headers


def test_a_message_with_no_method_is_refused_under_its_id(visitor):
    assert visitor.post("/mcp", json={"jsonrpc": "2.0", "id": 0}).json["id"] == 0
