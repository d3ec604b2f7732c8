"""The rate limit for anonymous callers."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from indexer.config.web import WebSettings
from tests.support.pages import parsed, text_of
from tests.support.people import signed_in, with_token
from webui.http import metering
from webui.traffic import Allowances

SEARCH = "/api/search?q=fees"


@pytest.fixture(autouse=True)
def clock(scavo, monkeypatch):
    scavo.configure('[web]\nrate_limit = 2\ntrusted_proxies = ["127.0.0.1", "10.0.0.0/8"]')
    now = [1000.0]
    monkeypatch.setattr(metering, "monotonic", lambda: now[0])
    return now


def statuses(client, *chains, peer="127.0.0.1"):
    return [
        client.get(SEARCH, headers={"X-Forwarded-For": chain}, environ_base={"REMOTE_ADDR": peer}).status_code
        for chain in chains
    ]


def test_a_caller_over_the_limit_is_told_how_long_to_wait(visitor, clock):
    assert statuses(visitor, "", "") == [200, 200]
    refused = visitor.get(SEARCH)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "30")
    assert "2 requests a minute" in refused.json["error"]
    assert refused.headers["Cache-Control"] == "no-store"
    assert "Try again in a moment" in text_of(parsed(visitor.get("/search?q=fees"), 429))
    assert [visitor.get(path, buffered=True).status_code for path in ("/healthz", "/static/base.css")] == [
        200,
        200,
    ]
    clock[0] += 30
    assert statuses(visitor, "", "") == [200, 429]


def test_a_script_on_a_listed_origin_can_read_how_long_to_wait(scavo, visitor):
    scavo.configure('[web]\nrate_limit = 1\ncors_origins = ["*"]')
    _, refused = (visitor.get(SEARCH, headers={"Origin": "https://example.org"}) for _ in range(2))
    assert (refused.status_code, list(refused.access_control_expose_headers)) == (429, ["Retry-After"])


def test_tokens_and_accounts_are_neither_limited_nor_counted_but_wrong_tokens_are(app, visitor):
    for client in (with_token(app, "read"), signed_in(app).client):
        assert statuses(client, "", "", "") == [200, 200, 200]
    wrong = [visitor.get(SEARCH, headers={"Authorization": "Bearer x"}).status_code for _ in range(3)]
    assert wrong == [401, 401, 429]
    assert "scavo_rate_limited_total 1\n" in with_token(app, "read").get("/metrics").text


def test_behind_trusted_proxies_each_client_has_its_own_allowance(visitor):
    one_client = "192.0.2.1", "198.51.100.9, 192.0.2.1:5000, 10.1.1.1", "::ffff:192.0.2.1"
    assert statuses(visitor, *one_client, "192.0.2.2") == [200, 200, 429, 200]
    one_network = "2001:db8:0:1::1", "[2001:db8:0:1::2]:443", "2001:db8:0:1:ffff::3"
    assert statuses(visitor, *one_network, "2001:db8:0:2::1") == [200, 200, 429, 200]


def test_a_proxy_is_known_by_its_ipv4_address_on_a_socket_of_both_families(visitor):
    chains = "192.0.2.1", "192.0.2.2", "192.0.2.1, ::ffff:10.1.1.1", "192.0.2.1"
    assert statuses(visitor, *chains, peer="::ffff:127.0.0.1") == [200, 200, 200, 429]


def test_a_strangers_forwarded_header_counts_for_nothing(visitor):
    assert statuses(visitor, "192.0.2.1", "192.0.2.2", "192.0.2.3", peer="203.0.113.5") == [200, 200, 429]


def test_a_changed_setting_holds_at_once(scavo, visitor):
    assert statuses(visitor, "", "", "") == [200, 200, 429]
    scavo.configure("[web]\nrate_limit = 0")
    assert statuses(visitor, "") == [200]


def test_by_default_one_address_may_go_on_at_4000_requests_a_second():
    allowances, limit = Allowances(), WebSettings().rate_limit
    assert not any(allowances.take("127.0.0.1", limit, 10**6 + n / 4000) for n in range(4000 * 70))


def test_many_clients_over_the_limit_hold_up_no_others():
    allowances = Allowances()
    for number in range(100):
        assert [bool(allowances.take(f"192.0.2.{number}", 1, 5.0)) for _ in range(2)] == [False, True]
    waits = [allowances.take(f"2001:db8:{number:x}::1", 1000, 5.0) for number in range(2000)]
    assert sum(map(bool, waits)) <= 2  # each has a chance of 1 in 400,000


@pytest.mark.slow
def test_the_processes_of_a_server_share_the_allowance_and_write_no_address(scavo):
    scavo.configure('[web]\nrate_limit = 4\ntrusted_proxies = ["127.0.0.1"]')

    def status(_):
        with requests.Session() as session:
            session.trust_env = False
            return session.get(address + SEARCH[1:], headers={"X-Forwarded-For": "192.0.2.77"}).status_code

    with scavo.serving("--processes", "4", "--no-worker") as address, ThreadPoolExecutor(8) as pool:
        answers = [*map(status, range(4)), *pool.map(status, range(60))]
    assert answers[:4] == [200] * 4
    assert answers[4:].count(429) >= 58  # another is allowed every 15 seconds
    assert not any(
        b"192.0.2.77" in path.read_bytes() for path in scavo.home.path.rglob("*") if path.is_file()
    )
