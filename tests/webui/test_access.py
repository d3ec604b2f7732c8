"""Signing in, the admin's gate, and who sees private pages."""

import subprocess
import sys
import time

import pytest
from flask import url_for

from indexer.admin import accounts, directory, passwords, removals
from indexer.admin.accounts import Grant
from indexer.admin.accounts_file import ATTEMPT_SECONDS
from indexer.admin.tuning import set_pin
from tests.support.loopback import page
from tests.support.pages import PASSWORD, hits, parsed, press, text_of

WAYS_IN = {"/admin/sign-in", "/admin/setup", "/admin/oidc", "/admin/oidc/callback"}
SECRET = "https://example.org/hr/pay"


def routes(app, prefix="/"):
    with app.test_request_context():
        return [
            (method, url_for(rule.endpoint, _method=method, **dict.fromkeys(rule.arguments, 1)))
            for rule in app.url_map.iter_rules()
            for method in rule.methods - {"HEAD", "OPTIONS"}
            if rule.rule.startswith(prefix)
        ]


def sign_in(client, password, address="127.0.0.1", **options):
    client.environ_base["REMOTE_ADDR"] = address
    return press(client, parsed(client.get("/admin/sign-in", **options)), "Sign in", password=password)


def is_in(client):
    return client.get("/admin/embed").status_code == 200


def as_reader(app, scavo):
    client = app.test_client()
    client.get("/sign-in", query_string={"token": accounts.issue(scavo.home, Grant.READER_LINK)})
    return client


def test_every_admin_route_is_closed_to_those_not_signed_in(app, scavo, visitor):
    accounts.set_password(scavo.home, PASSWORD)
    closed = [(method, path) for method, path in routes(app, "/admin") if path not in WAYS_IN]
    assert len(closed) > 35
    with (with_link := app.test_client()).session_transaction() as session:
        session["token"] = accounts.issue(scavo.home, Grant.SETUP_LINK)
    for client in (visitor, as_reader(app, scavo), with_link):
        token = parsed(client.get("/admin/sign-in")).forms[0].fields["csrf_token"]
        for method, path in [*closed, ("GET", "/admin"), ("GET", "/admin/nothing"), ("HEAD", "/admin/sites")]:
            answer = client.open(path, method=method, data={"csrf_token": token})
            assert (answer.status_code, answer.location.partition("?")[0]) == (303, "/admin/sign-in"), path
    assert not scavo.home.store_file.exists()


def test_every_admin_route_is_closed_to_other_sites(app, admin):
    own = admin.see("/embed").forms[0].fields["csrf_token"]
    with app.test_request_context():
        strangers = app.jinja_env.globals["csrf_token"]()
    for method, path in routes(app, "/admin"):
        attempts = [
            ({"Sec-Fetch-Site": site, "Sec-Fetch-Dest": use}, own)
            for site in ("cross-site", "same-site")
            for use in ("empty", "iframe", "script", *["document"] * (method == "POST"))
        ]
        # An old browser says nothing of where a request comes from.
        attempts += [({}, token) for token in ("", strangers) if method == "POST"]
        for headers, token in attempts:
            answer = admin.client.open(path, method=method, headers=headers, data={"csrf_token": token})
            assert answer.status_code == 403, (path, headers)
    linked = admin.client.get(
        "/admin/embed", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    )
    assert linked.status_code == 200
    assert "frame-ancestors 'none'" in linked.headers["Content-Security-Policy"]
    assert linked.cache_control.no_store


def test_there_is_no_default_password(scavo, visitor):
    assert "No password is set" in text_of(parsed(visitor.get("/admin", follow_redirects=True)))
    assert not passwords.is_password(scavo.home, "admin", "", "127.0.0.1")


def test_a_readers_link_sets_no_password(scavo, visitor):
    assert (
        visitor.get(f"/admin/setup?token={accounts.issue(scavo.home, Grant.READER_LINK)}").status_code == 403
    )


def test_the_setup_link_works_once(app, scavo, visitor):
    address = f"/admin/setup?token={accounts.issue(scavo.home, Grant.SETUP_LINK)}"
    form, latecomer = parsed(visitor.get(address)), app.test_client()
    late_form = parsed(latecomer.get(address))
    assert "differ" in text_of(parsed(press(visitor, form, "Save", password=PASSWORD, again="x"), 400))
    assert "from 10" in text_of(parsed(press(visitor, form, "Save", password="short", again="short"), 400))
    assert "Add your first site" in text_of(
        parsed(press(visitor, form, "Save", password=PASSWORD, again=PASSWORD))
    )
    assert press(latecomer, late_form, "Save", password="x" * 10, again="x" * 10).status_code == 403
    kept = scavo.home.path / "accounts.json"
    assert PASSWORD not in kept.read_text()
    assert kept.stat().st_mode & 0o077 == 0


def test_the_command_sets_the_password_and_ends_every_session(scavo, admin, visitor):
    command = [sys.executable, "-m", "indexer", "password"]
    subprocess.run(command, input=f"{PASSWORD}\r\n", text=True, env=scavo.environment, check=True)
    assert not is_in(admin.client)
    answer = sign_in(visitor, PASSWORD, query_string={"next": "/admin/embed"})
    assert answer.request.path == "/admin/embed"


def test_guessing_is_limited_for_each_address(scavo, visitor, monkeypatch):
    monkeypatch.setattr(passwords, "_stretched", lambda password, salt: password + salt)
    accounts.set_password(scavo.home, PASSWORD)
    assert [sign_in(visitor, "wrong").status_code for _ in range(6)] == [403] * 5 + [429]
    assert sign_in(visitor, PASSWORD).status_code == 429
    assert sign_in(visitor, "wrong", "127.0.0.2").status_code == 403
    later = time.time() + ATTEMPT_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert sign_in(visitor, PASSWORD).status_code == 200


def test_signing_out_ends_the_session_on_the_server(app, admin):
    copy = app.test_client()
    copy.set_cookie("scavo-session", admin.client.get_cookie("scavo-session").value)
    assert is_in(copy)
    admin.press("/embed", "Sign out")
    assert not is_in(copy)


def test_a_session_ends_when_it_is_old(admin, monkeypatch):
    assert is_in(admin.client)
    later = time.time() + 8 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert not is_in(admin.client)


def test_changing_the_password_needs_the_old_one(scavo, visitor):
    accounts.set_password(scavo.home, PASSWORD)
    sign_in(visitor, PASSWORD)
    form, new = (
        parsed(visitor.get("/admin/account")),
        {"password": "battery staple", "again": "battery staple"},
    )
    assert "not the password" in text_of(
        parsed(press(visitor, form, "Change it", current="wrong", **new), 400)
    )
    assert "is changed" in text_of(parsed(press(visitor, form, "Change it", current=PASSWORD, **new)))


def test_the_cookie_is_safe(scavo, visitor):
    scavo.configure('[web]\npublic_url = "https://example.com/find/"')
    answer = visitor.get(
        "/find/sign-in", query_string={"token": accounts.issue(scavo.home, Grant.READER_LINK)}
    )
    assert {"Secure", "HttpOnly", "SameSite=Lax", "Path=/find"} <= set(
        answer.headers["Set-Cookie"].split("; ")
    )


@pytest.fixture
def secrets(scavo):
    scavo.index({"/open": page("Open day", "Everyone is welcome", links=["/hr/pay"])})
    scavo.index(
        {
            SECRET: page("Zanzibar bonus", "Zanzibar is welcome", lang="it"),
            "/board/minutes": page("Minutes", "The board is welcome"),
        },
        private=True,
    )


@pytest.mark.usefixtures("secrets")
def test_a_private_word_gives_an_anonymous_visitor_nothing_by_any_route(app, scavo, admin, visitor):
    set_pin(scavo.home, "welcome", [SECRET])
    directory.list_site(scavo.store, directory.add_category(scavo.home, 0, "Staff"), SECRET)
    questions = [
        dict.fromkeys(("q", "words"), query) | {"url": SECRET, "facets": 1, "closest": 1, "private": 1} | more
        for query in ("zanzibar", "zanz", "zanzibra", "zanz*", "welcome", "welcome zanzibar")
        for more in ({}, {"match": "part", "mode": "any"}, {"category": 1})
    ]
    addresses = [path for method, path in routes(app) if method == "GET" and not path.startswith("/admin")]

    def answers(client):
        return [
            (path, asked, client.get(path, query_string=asked, buffered=True, follow_redirects=True))
            for path in addresses
            for asked in questions
        ]

    # The admin asks first, so whatever is cached is theirs.
    with_secret = [answer for _, _, answer in answers(admin.client) if "Zanzibar" in answer.text]
    assert len(with_secret) > 20
    assert all(answer.cache_control.no_store and "Cookie" in answer.vary for answer in with_secret)
    for path, asked, answer in answers(visitor):
        assert "bonus" not in answer.text, (path, asked)
        assert "zanzibar" not in answer.text.lower() or "zanzibar" in asked["q"], (path, asked)
    answer = visitor.get("/api/search?q=welcome&facets=1").json
    assert (answer["total"], answer["facets"]["language"]) == (1, {"en": 1})
    assert visitor.get("/healthz").json == {"pages": 1}
    assert "1 page to search" in visitor.get("/").text


@pytest.mark.usefixtures("secrets")
def test_the_printed_link_opens_private_pages(app, scavo, visitor):
    assert hits(parsed(as_reader(app, scavo).get("/search?q=zanzibar"))) == ["/hr/pay"]
    assert visitor.get("/sign-in?token=guess").status_code == 403


@pytest.mark.usefixtures("secrets")
@pytest.mark.parametrize(
    ("address", "headers", "seen"),
    [
        ("127.0.0.2", {"Remote-User": "hélène".encode().decode("latin-1")}, {"/hr/pay", "/board/minutes"}),
        ("127.0.0.2", {"Remote-User": "bo", "Remote-Groups": "staff, hr"}, {"/hr/pay"}),
        ("127.0.0.2", {"Remote-User": "bo", "Remote-Groups": "staff,hr-interns"}, set()),
        ("127.0.0.2", {}, set()),
        (
            "127.0.0.1",
            {"Remote-User": "hélène", "Remote-Groups": "hr", "X-Forwarded-For": "127.0.0.2"},
            set(),
        ),
    ],
)
def test_a_trusted_proxy_names_who_sees_private_pages(scavo, visitor, address, headers, seen):
    scavo.configure("""
        [web]
        trusted_proxies = ["127.0.0.2"]
        user_header = "Remote-User"
        groups_header = "Remote-Groups"
        cors_origins = ["*"]
        access = [{users = ["hélène"]}, {groups = ["hr"], under = ["example.org/hr"]}]
    """)
    visitor.environ_base["REMOTE_ADDR"] = address
    answer = visitor.get("/search?q=welcome", headers=headers)
    assert set(hits(parsed(answer))) == {"/open", *seen}
    assert {"Remote-User", "Remote-Groups"} <= set(answer.vary)
    assert bool(visitor.get("/api/search?q=welcome", headers=headers).access_control_allow_origin) != bool(
        seen
    )
    assert visitor.get("/admin/", headers=headers).status_code == 303


@pytest.mark.usefixtures("secrets")
@pytest.mark.parametrize("fate", ["private", "removed"])
def test_the_directory_withdraws_what_it_took_from_a_page_that_is_no_longer_public(
    scavo, admin, visitor, fate
):
    html = page("Zanzibar bonus", "Paid in cloves")
    scavo.index({SECRET: html})
    directory.list_site(scavo.store, directory.add_category(scavo.home, 0, "Staff"), SECRET)
    admin.press("/directory/1", "Save the entry", keywords="payroll")

    def shown(client):
        paths = [
            "/directory/1",
            *(f"/search?category=1&q={q}" for q in ("payroll", "cloves", "payroll+bonus")),
        ]
        return [text_of(parsed(client.get(path)), "ul.hits, .listed") for path in paths]

    whole = shown(visitor)
    assert all("Zanzibar bonus" in text and "Paid in cloves payroll" in text for text in whole)
    if fate == "private":
        scavo.index({SECRET: html}, private=True)
    else:
        removals.remove(scavo.store, scavo.settings, SECRET, subtree=False)
    assert shown(visitor) == ["example.org/hr/pay payroll"] * 2 + [""] * 2
    assert shown(admin.client) == whole
    assert "private or gone" in text_of(admin.see("/directory/1"))
    scavo.index({SECRET: html})
    assert shown(visitor) == whole
