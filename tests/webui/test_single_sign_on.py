"""Signing in with OpenID Connect, against a real provider on loopback."""

import base64
import json
import time

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey

from indexer.admin import accounts
from indexer.admin.backup import back_up
from indexer.admin.restore import restore
from indexer.config.web import OIDC_SECRET
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.pages import PASSWORD, Admin, hits, link, parsed, press, text_of
from tests.support.product import free_port
from tests.support.provider import CLIENT, PUBLIC_CLIENT, SECRET, running_provider

pytestmark = pytest.mark.slow

HR = "https://example.org/hr/"
ADMIN = {"email": "ada@example.org", "groups": ["web"]}
RULES = f"""[
    {{groups = ["web"], role = "admin"}},
    {{groups = ["hr-editors"], role = "owner", under = ["{HR}"]}},
    {{groups = ["board"], under = ["example.org/board"]}},
]"""


@pytest.fixture(scope="module")
def provider():
    with running_provider("http://localhost/admin/oidc/callback") as provider:
        yield provider


@pytest.fixture(autouse=True)
def _configured(provider, scavo, monkeypatch):
    monkeypatch.setenv(OIDC_SECRET, SECRET)
    configure(scavo, provider)


def configure(scavo, provider, rules=RULES, issuer=None, client=CLIENT, more=""):
    oidc = f'issuer = "{issuer or provider.issuer}"\nclient_id = "{client}"\nlabel = "Campus"\n{more}'
    scavo.configure(f"[web]\naccess = {rules}\n[web.oidc]\n{oidc}")


def leave(client, wanted="/admin/"):
    """Returns the provider's address that the button leads to."""
    return client.get(link(parsed(client.get(wanted, follow_redirects=True)), "Sign in with Campus")).location


def come_back(client, address):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    return client.get(address, headers=headers, follow_redirects=True)


def sign_in(client, provider, wanted="/admin/", **claims):
    return come_back(client, provider.sign_in(leave(client, wanted), **claims))


def role(client):
    answer = client.get("/admin/account")
    return text_of(parsed(answer), ".lead").split()[-1].rstrip(".") if answer.status_code == 200 else None


def test_signing_in_leads_to_the_page_that_was_wanted(scavo, provider, visitor):
    assert sign_in(visitor, provider, "/admin/tokens", **ADMIN).request.path == "/admin/tokens"
    Admin(visitor).press("/tokens", "Make it", name="bot")
    assert "is in order" in run(scavo, "settings")
    assert "ada@example.org" in run(scavo, "audit", "bot")


@pytest.mark.parametrize(
    ("groups", "expected", "seen"),
    [
        (["web"], "admin", {"/hr/pay", "/board/minutes", "/law/case"}),
        (["hr-editors", "board"], "owner", {"/hr/pay", "/board/minutes"}),
        ("board", "reader", {"/board/minutes"}),
        (["board", *(f"course-{number**9}" for number in range(400))], "reader", {"/board/minutes"}),
        (["webmasters"], None, set()),
    ],
)
def test_groups_give_a_role_and_private_pages(scavo, provider, visitor, groups, expected, seen):
    scavo.index(
        {path: page(path, f"Welcome {path}") for path in ("/hr/pay", "/board/minutes", "/law/case")},
        private=True,
    )
    answer = sign_in(
        visitor,
        provider,
        link(parsed(visitor.get("/search?q=welcome")), "Sign in"),
        email="bo@example.org",
        groups=groups,
    )
    assert (
        (answer.request.path == "/search") if expected else ("has no access" in text_of(parsed(answer, 403)))
    )
    assert role(visitor) == expected
    assert set(hits(parsed(visitor.get("/search?q=welcome&mode=all")))) == seen


def test_only_an_account_that_is_meant_for_it_is_opened_by_the_provider(app, scavo, provider):
    accounts.add_account(scavo.home, "ada@example.org", "admin")
    accounts.add_account(scavo.home, "olga@example.org", "owner", [HR], is_external=True)
    ada, olga = app.test_client(), app.test_client()
    sign_in(ada, provider, email="ada@example.org")
    sign_in(olga, provider, email="Olga@example.org")
    assert (role(ada), role(olga)) == (None, "owner")
    accounts.remove_account(scavo.home, "olga@example.org")
    assert role(olga) is None


def test_the_claims_can_be_chosen_and_a_client_needs_no_secret(scavo, provider, visitor, monkeypatch):
    monkeypatch.delenv(OIDC_SECRET)
    configure(
        scavo, provider, client=PUBLIC_CLIENT, more='user_claim = "login"\ngroups_claim = "realm.roles"'
    )
    sign_in(visitor, provider, login="ada", realm={"roles": ["web"]})
    assert role(visitor) == "admin"


def signed(claims, key, kid=None, algorithm="RS256"):
    return jwt.encode({"alg": algorithm, "kid": kid or key.kid}, claims, key)


def unsigned(claims, _key):
    parts = (
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({"alg": "none"}, claims)
    )
    return "".join(f"{part.rstrip('=')}." for part in parts)


FALSE_TOKENS = {
    "audience": (lambda claims, key: signed(claims | {"aud": ["another"]}, key), "aud"),
    "issuer": (lambda claims, key: signed(claims | {"iss": "http://localhost:1"}, key), "iss"),
    "nonce": (lambda claims, key: signed(claims | {"nonce": "another"}, key), "nonce"),
    "age": (lambda claims, key: signed(claims | {"exp": int(time.time()) - 600}, key), "expired"),
    "signature": (lambda claims, key: signed(claims, RSAKey.generate_key(2048), key.kid), "bad_signature"),
    "public key as a secret": (
        lambda claims, key: signed(claims, OctKey.import_key(key.as_dict()["n"]), key.kid, "HS256"),
        "algorithm",
    ),
    "no signature": (unsigned, "algorithm"),
    "no token": (lambda claims, key: None, "no ID token"),
    "nonsense": (lambda claims, key: "nonsense", "refused"),
    "unverified address": (
        lambda claims, key: signed(claims | {"email_verified": False}, key),
        "not verified",
    ),
}


def test_the_token_that_the_false_ones_are_made_from_is_accepted(provider, visitor):
    sign_in(visitor, provider, falsify=lambda claims, key: signed(claims | ADMIN, key))
    assert role(visitor) == "admin"


@pytest.mark.parametrize("fault", FALSE_TOKENS)
def test_a_false_id_token_is_refused_and_the_log_names_its_fault(provider, visitor, caplog, fault):
    falsify, cause = FALSE_TOKENS[fault]
    assert "did not work" in text_of(parsed(sign_in(visitor, provider, falsify=falsify, **ADMIN), 403))
    assert role(visitor) is None
    assert cause in caplog.text.partition("Single sign-on failed.")[2]


def test_an_answer_counts_once_in_the_browser_that_asked_and_with_its_state(app, provider, visitor):
    answer = provider.sign_in(leave(visitor), **ADMIN)
    leave(other := app.test_client())
    for client, address in [
        (visitor, answer.replace("state=", "state=x")),
        (other, answer),
        (app.test_client(), answer),
    ]:
        assert (come_back(client, address).status_code, role(client)) == (403, None)
    assert [come_back(visitor, answer).status_code for _ in range(2)] == [200, 403]


def test_a_wrong_secret_is_refused_and_not_logged(provider, visitor, monkeypatch, caplog):
    monkeypatch.setenv(OIDC_SECRET, "hunter2")
    assert sign_in(visitor, provider, **ADMIN).status_code == 403
    assert "invalid_client" in caplog.text
    assert "hunter2" not in caplog.text


def test_signing_in_leads_to_no_other_site(provider, visitor):
    address = visitor.get("/admin/oidc?next=//localhost:1/").location
    assert visitor.get(provider.sign_in(address, **ADMIN)).location == "/admin/"


@pytest.mark.parametrize("end", ["sign out", "age", "rule", "password", "provider"])
def test_a_session_ends_for_every_copy_of_its_cookie(app, scavo, provider, visitor, monkeypatch, end):
    sign_in(visitor, provider, **ADMIN)
    (copy := app.test_client()).set_cookie("scavo-session", visitor.get_cookie("scavo-session").value)
    assert role(copy) == "admin"
    later = time.time() + 13 * 3600
    {
        "sign out": lambda: press(visitor, Admin(visitor).see("/account"), "Sign out"),
        "age": lambda: monkeypatch.setattr(time, "time", lambda: later),
        "rule": lambda: configure(scavo, provider, rules="[]"),
        "password": lambda: accounts.set_password(scavo.home, PASSWORD),
        "provider": lambda: configure(scavo, provider, issuer=f"http://127.0.0.1:{free_port()}"),
    }[end]()
    assert role(copy) is None


def test_a_token_stops_when_its_makers_group_loses_the_site(app, scavo, provider, visitor):
    sign_in(visitor, provider, email="olga@example.org", groups=["hr-editors"])
    token = text_of(Admin(visitor).press("/tokens", "Make it", name="cms"), ".secret").split()[0]
    configure(scavo, provider, rules=RULES.replace("/hr/", "/hr/news/"))
    assert (
        app.test_client().get("/api/search?q=a", headers={"Authorization": f"Bearer {token}"}).status_code
        == 401
    )
    assert "stopped: olga@example.org has lost" in run(scavo, "token")


def test_while_the_provider_is_away_passwords_work(scavo, provider, visitor):
    accounts.set_password(scavo.home, PASSWORD)
    configure(scavo, provider, issuer=f"http://127.0.0.1:{free_port()}")
    form = parsed(visitor.get("/admin/oidc"), 503)
    assert "unavailable" in text_of(form)
    press(visitor, form, "Sign in", password=PASSWORD)
    assert role(visitor) == "admin"


def test_a_restore_brings_back_no_provider_that_was_dropped(scavo, provider):
    scavo.index({"/": page("Fees")})
    backup = back_up(scavo.store)
    scavo.configure(f"[web]\naccess = {RULES}")
    assert restore(scavo.home, backup).unused_settings
    assert not scavo.settings.web.oidc.issuer


def test_a_provider_without_https_is_refused(scavo, provider):
    configure(scavo, provider, issuer="http://localhost.example.org")
    assert "only loopback may use http" in run(scavo, "settings", status=1)
