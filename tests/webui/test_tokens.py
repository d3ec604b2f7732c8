"""Bearer tokens: making and revoking them, what they see, and how their answers are kept from others."""

import json
import re

import pytest
from click.testing import CliRunner

from indexer.admin import accounts, tokens
from indexer.admin.callers import Caller, Role
from indexer.cli import scavo as program
from indexer.store import rules
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.pages import text_of
from tests.support.people import owner_of, with_token

HR, BOARD = "https://example.org/hr/", "https://example.org/board/"
SEARCH = "/api/search?q=welcome"


@pytest.fixture
def pages(scavo):
    scavo.index({"/open": page("Open day", "Everyone is welcome")})
    private = {
        "/hr/pay": page("Pay", "A raise is welcome"),
        "/board/minutes": page("Minutes", "A welcome vote"),
    }
    scavo.index(private, private=True)


def found(client, **options):
    return {hit["title"] for hit in client.get(SEARCH, **options).json["hits"]}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def made_in_admin(person, name, status=200, **typed):
    return text_of(
        person.press("/tokens", "Make it", status, name=name, **typed), ".secret, .problem"
    ).split()[0]


@pytest.mark.usefixtures("pages")
def test_the_command_prints_only_the_token_and_keeps_only_its_hash(scavo, visitor):
    printed = CliRunner().invoke(
        program, ["token", "add", "bot", "--scope", "read"], env={"SCAVO_HOME": str(scavo.home.path)}
    )
    assert re.fullmatch(r"scavo_\w{48}\n", printed.stdout)
    token = printed.stdout.strip()
    assert found(visitor, headers=bearer(token)) == {"Open day", "Pay", "Minutes"}
    assert not [
        path for path in scavo.home.path.rglob("*") if path.is_file() and token.encode() in path.read_bytes()
    ]
    assert token not in run(scavo, "token", "list", "--json")


@pytest.mark.usefixtures("pages")
@pytest.mark.parametrize("scope", ["read", "write"])
def test_a_token_sees_the_private_pages_of_its_sites(app, scope):
    assert found(with_token(app, scope, HR)) == {"Open day", "Pay"}


@pytest.mark.parametrize(
    "limited", [lambda app: with_token(app, "read", HR), lambda app: owner_of(app, HR).client]
)
def test_whoever_is_limited_to_a_folder_learns_nothing_from_copies_and_links_outside_it(
    app, scavo, visitor, limited
):
    policy, naming = page("Travel policy"), '<a href="/hr/form">Severance for zebrafish</a>'
    private = {
        "/hr/travel-policy": policy,
        "/board/sack": policy,
        "/hr/form": page("Form"),
        "/board/": page("Minutes", naming),
    }
    scavo.index(private, private=True)
    visitor.get(SEARCH)  # the server was running before they were added
    client = limited(app)
    assert "sack" not in (answer := client.get("/api/search?q=travel")).text
    assert [hit["url"] for hit in answer.json["hits"]] == [f"{HR}travel-policy"]
    assert client.get("/api/search?q=zebrafish").json["total"] == 0


def test_a_token_for_a_public_site_has_no_page_looked_at_again_and_needs_no_settings_file(app, scavo):
    scavo.index({"/open": page("Open day", "Everyone is welcome")})
    assert found(with_token(app, "write", HR)) == {"Open day"}
    with scavo.store.reading() as connection:
        assert rules.policy(connection).scoped_places == {"example.org/hr"}
        assert rules.applied_edition(connection) == 0
    assert "defaults hold" in run(scavo, "settings")


@pytest.mark.usefixtures("pages")
def test_a_wrong_or_revoked_token_gets_401_even_beside_a_session(scavo, admin):
    token = run(scavo, "token", "add", "bot").strip()
    assert admin.client.get(SEARCH, headers=bearer(token)).status_code == 200
    run(scavo, "token", "revoke", "bot")
    for wrong in (token, "guess", "", "a=b", "\xe9"):
        for path in (SEARCH, "/search?q=welcome", "/admin/"):
            answer = admin.client.get(path, headers=bearer(wrong))
            assert (answer.status_code, answer.www_authenticate.error) == (401, "invalid_token")
            assert answer.cache_control.no_store


@pytest.mark.usefixtures("pages")
def test_what_a_proxy_uses_for_its_own_sign_in_is_no_token(scavo, visitor):
    assert found(visitor, auth=("ada", "her password")) == {"Open day"}
    scavo.configure(
        '[web]\ntrusted_proxies = ["127.0.0.1"]\nuser_header = "User"\naccess = [{users = ["ada"]}]'
    )
    assert len(found(visitor, headers={"User": "ada"} | bearer("eyJhbGciOi.e30.x"))) == 3
    assert visitor.get(SEARCH, headers={"User": "ada"} | bearer("scavo_wrong")).status_code == 401


@pytest.mark.usefixtures("pages")
def test_an_answer_for_a_token_is_kept_by_nobody_and_a_kept_one_is_not_for_it(app, visitor):
    public = visitor.get(SEARCH)
    assert "Authorization" in public.vary
    answer = with_token(app, "read").get(SEARCH, headers={"If-None-Match": public.headers["ETag"]})
    assert (answer.status_code, answer.headers["Cache-Control"]) == (200, "private, no-store")
    assert not {"ETag", "Set-Cookie"} & set(answer.headers.keys())
    assert found(visitor) == {"Open day"}


@pytest.mark.usefixtures("pages")
def test_use_is_listed_and_only_the_first_of_many_writes_anything(app, scavo):
    client = with_token(app, "read")
    assert "never used" in run(scavo, "token")
    client.get(SEARCH, buffered=True)
    assert json.loads(run(scavo, "token", "list", "--json"))[0]["used_at"]
    kept = scavo.home.accounts_file.read_bytes()
    client.get(SEARCH, buffered=True)
    assert scavo.home.accounts_file.read_bytes() == kept


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("add", "Bot"), "is taken"),
        (("add", "<b>"), "cannot be a name"),
        (("add", "new", "--scope", "all"), "is not one of"),
        (("add", "new", "--site", "/hr"), "not a web address"),
        (("add", "new", "--site", ""), "not a web address"),
        (("revoke", "other"), "no token named"),
    ],
)
def test_bad_input_is_named(scavo, arguments, cause):
    run(scavo, "token", "add", "bot")
    assert cause in run(scavo, "token", *arguments, status=2)


@pytest.mark.usefixtures("pages")
def test_an_owner_makes_sees_and_revokes_tokens_only_for_their_sites(app, scavo, visitor):
    tokens.add_token(scavo.home, "boardbot", "read", [BOARD, HR])
    owner = owner_of(app, HR)
    assert found(visitor, headers=bearer(made_in_admin(owner, "cms", sites=""))) == {"Open day", "Pay"}
    for sites in (BOARD, f"{HR}\n{BOARD}", "https://example.org/", f"{HR}../board/"):
        refused = owner.press("/tokens", "Make it", 400, name="wide", sites=sites)
        assert "only for your own sites" in text_of(refused)
    listing = owner.see("/tokens")
    assert "board" not in text_of(listing)
    assert "no token named" in text_of(owner.press(listing, "Revoke", 400, name="boardbot"))
    assert "There are no tokens" in text_of(owner.press(listing, "Revoke"))


@pytest.mark.usefixtures("pages")
def test_a_token_goes_when_its_maker_loses_its_sites_or_the_account(app, scavo, visitor):
    owner = owner_of(app, HR, BOARD)
    hr, board = (
        bearer(made_in_admin(owner, name, sites=url)) for name, url in [("hr", HR), ("board", BOARD)]
    )
    assert "revoked: board." in run(scavo, "account", "change", "olga", "--site", HR)
    assert [visitor.get(SEARCH, headers=each).status_code for each in (hr, board)] == [200, 401]
    accounts.remove_account(scavo.home, "olga")
    accounts.add_account(scavo.home, "olga", "owner", [HR])
    assert visitor.get(SEARCH, headers=hr).status_code == 401


@pytest.mark.parametrize(
    ("url", "is_theirs"),
    [
        ("https://example.org/hr", True),
        ("http://EXAMPLE.org/hr/pay?year=2#top", True),
        ("example.org/hr/pay", True),
        ("file:///srv/hr/a.txt", True),
        ("https://example.org/hr-board/", False),
        ("https://example.org/", False),
        ("https://example.org/?/hr/", False),
        ("https://example.org:8443/hr/", False),
        ("https://www.example.org/hr/", False),
        ("https://example.org.example.net/hr/", False),
        ("https://example.org@example.net/hr/", False),
        ("https://example.org/hr/../board/", False),
        ("https://example.org/hr/%2e%2e/board/", False),
        ("https://example.org/hr/..%2Fboard/", False),
        ("https://example.org/hr/..;/board/", False),
        ("https://example.org/#/hr/", False),
        ("file:///srv/hr/../board/a.txt", False),
        ("", False),
        ("https://[", False),
    ],
)
def test_a_site_covers_what_lies_under_it_and_nothing_that_only_looks_so(url, is_theirs):
    sites = (HR, "file:///srv/hr")
    assert Caller("cms", Role.WRITE_TOKEN, sites).may_change(url) == is_theirs
    assert not Caller("bot", Role.READ_TOKEN, sites).may_change(url)
