"""Named accounts: inviting, signing in, changing and removing them, and the limits on guessing."""

import json
import time
from zipfile import ZipFile

import pytest

from indexer.admin import accounts, passwords
from indexer.admin.accounts_file import hash_of
from indexer.admin.backup import back_up
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.pages import MARKUP, PASSWORD, Admin, assert_inert, hits, parsed, press, text_of
from tests.support.people import owner_of, signed_in
from tests.support.product import Product

HR = "https://example.org/hr/"
NEW = {"password": "battery staple", "again": "battery staple"}


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    monkeypatch.setattr(passwords, "_stretched", lambda password, salt: hash_of(password + salt))


@pytest.fixture
def admin(app, scavo):
    accounts.set_password(scavo.home, PASSWORD)
    return signed_in(app)


@pytest.fixture
def pages(scavo):
    private = {
        "/hr/pay": page("Pay", "A raise is welcome"),
        "/board/minutes": page("Minutes", "A welcome vote"),
    }
    scavo.index(private, private=True)


def sign_in(client, name, password, address="127.0.0.1"):
    client.environ_base["REMOTE_ADDR"] = address
    form = parsed(client.get("/admin/sign-in")).forms[0]
    return client.post(form.action, data=dict(form.fields) | {"name": name, "password": password}).status_code


def follow(client, link):
    return press(client, parsed(client.get(link)), "Save", **NEW)


def seen(client):
    return set(hits(parsed(client.get("/search?q=welcome"))))


def status(person, path):
    return person.client.get(f"/admin{path}").status_code


def test_the_first_releases_password_and_session_become_the_first_admins(app, scavo, visitor):
    scavo.home.create()
    released = {
        "secret": "s",
        "salt": "salt",
        "password": hash_of(PASSWORD + "salt"),
        "attempts": [["a", 1.0]],
    }
    scavo.home.accounts_file.write_text(
        json.dumps(released | {"tokens": {hash_of("session"): ["admin", time.time() + 60]}})
    )
    with (earlier := app.test_client()).session_transaction("/admin") as session:
        session["token"] = "session"
    assert "name" not in parsed(visitor.get("/admin/sign-in")).forms[0].fields
    assert sign_in(visitor, "", PASSWORD) == 303
    for client in (earlier, visitor):
        assert "signed in as admin, with the role admin" in text_of(Admin(client).see("/account"))


@pytest.mark.usefixtures("pages")
def test_an_invited_owner_chooses_a_password_once_and_then_everyone_needs_a_name(app, admin, visitor):
    invited = admin.press("/people", "Add", name="Olga@example.org", role="owner", sites=HR)
    assert "you sign in with your name too. It is admin" in text_of(invited)
    assert sign_in(visitor, "olga@example.org", "") == 403
    assert follow(visitor, link := text_of(invited, ".secret")).request.path.startswith("/admin")
    assert seen(visitor) == {"/hr/pay"}
    assert app.test_client().get(link).status_code == 403
    tries = [
        ("", PASSWORD),
        ("olga@example.org", PASSWORD),
        ("admin", PASSWORD),
        (" OLGA@example.org", NEW["again"]),
    ]
    assert [sign_in(app.test_client(), *each) for each in tries] == [403, 403, 303, 303]


@pytest.mark.usefixtures("pages")
@pytest.mark.parametrize(
    ("sites", "paths"), [((), {"/hr/pay", "/board/minutes"}), (("--site", HR), {"/hr/pay"})]
)
def test_a_reader_lands_on_the_search_page_and_sees_their_places(scavo, visitor, sites, paths):
    link = run(scavo, "account", "add", "rita", "--role", "reader", *sites).split()[0]
    landed = follow(visitor, link.removeprefix("http://127.0.0.1:8080"))
    assert "You are signed in" in text_of(parsed(landed), "body")
    assert seen(visitor) == paths


def test_a_reset_link_replaces_the_one_before_and_its_use_ends_the_sessions(app, admin, visitor):
    owner = owner_of(app, HR)
    first, second = (text_of(admin.press("/person?name=olga", "Make a link"), ".secret") for _ in range(2))
    assert (visitor.get(first).status_code, status(owner, "/account")) == (403, 200)
    follow(visitor, second)
    assert (status(Admin(visitor), "/account"), status(owner, "/account")) == (200, 303)


def test_a_link_is_no_session_and_a_session_no_link(app, scavo, visitor):
    accounts.add_account(scavo.home, "ada", "admin")
    with visitor.session_transaction("/admin") as session:
        session["token"] = accounts.issue(scavo.home, accounts.Grant.PASSWORD_LINK, "ada")
    assert visitor.get("/admin/account").status_code == 303
    token = accounts.issue(scavo.home, accounts.Grant.ACCOUNT, "ada")
    assert visitor.get(f"/admin/setup?token={token}").status_code == 403


def test_the_servers_link_stops_working_once_an_admin_can_sign_in(scavo, visitor):
    printed = accounts.issue(scavo.home, accounts.Grant.SETUP_LINK)
    accounts.add_account(scavo.home, "ada", "admin")
    accounts.set_password(scavo.home, PASSWORD, "ada")
    assert visitor.get(f"/admin/setup?token={printed}").status_code == 403


def test_changing_ones_password_signs_out_only_ones_other_browsers(app, scavo, admin):
    accounts.add_account(scavo.home, "rita", "reader")
    accounts.set_password(scavo.home, PASSWORD, "rita")
    here, there = signed_in(app, "rita"), signed_in(app, "rita")
    assert "not the password" in text_of(here.press("/account", "Change it", 400, current="wrong", **NEW))
    assert "is changed" in text_of(here.press("/account", "Change it", current=PASSWORD, **NEW))
    assert [status(person, "/account") for person in (here, there, admin)] == [200, 303, 200]


@pytest.mark.usefixtures("pages")
def test_a_change_of_role_and_a_removal_take_effect_at_once(app, scavo, admin):
    ada = signed_in(app, "ada")
    assert status(ada, "/people") == 200
    admin.press("/person?name=ada", "Save", role="owner", sites=HR)
    assert (status(ada, "/people"), status(ada, "/tokens"), seen(ada.client)) == (403, 200, {"/hr/pay"})
    run(scavo, "account", "change", "ada", "--role", "reader")
    assert (status(ada, "/tokens"), seen(ada.client)) == (403, {"/hr/pay"})
    admin.press("/person?name=ada", "Remove")
    accounts.add_account(scavo.home, "ada", "admin")
    assert (status(ada, "/account"), seen(ada.client)) == (303, set())


def test_the_last_admin_who_can_sign_in_stays(scavo, admin):
    accounts.add_account(scavo.home, "ada", "admin")
    assert "last admin" in text_of(admin.press("/person?name=admin", "Remove", 400))
    assert "last admin" in run(scavo, "account", "change", "admin", "--role", "reader", status=2)
    accounts.set_password(scavo.home, PASSWORD, "ada")
    assert "Sign in" in text_of(admin.press("/person?name=admin", "Remove"))
    assert accounts.set_password(scavo.home, PASSWORD) == "ada"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("add", "Admin", "--role", "reader"), "already"),
        (("add", "olga", "--role", "owner"), "at least one site"),
        (("add", "olga", "--role", "admin", "--site", HR), "has every site"),
        (("add", "olga", "--role", "owner", "--site", "file:///srv/../etc"), "not the plain address"),
        (("add", "olga", "--role", "owner", "--site", f"{HR}*"), "without *"),
        (("add", "a\nb", "--role", "reader"), "cannot be a name"),
        (("change", "admin"), "Give --role"),
        (("reset", "nobody"), "no account named"),
        (("remove", "nobody"), "no account named"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(scavo, admin, arguments, cause):
    assert cause in run(scavo, "account", *arguments, status=2)
    assert [(row["name"], row["role"]) for row in json.loads(run(scavo, "account", "list", "--json"))] == [
        ("admin", "admin")
    ]


def test_typed_text_stays_text(admin):
    assert_inert(admin.press("/people", "Add", 400, name=MARKUP, sites=MARKUP))
    assert_inert(admin.see("/person", 400, name=MARKUP))


def test_the_navigation_shows_only_what_the_role_may_open(app, admin):
    for person in (admin, owner_of(app, HR), signed_in(app, "rita", "reader")):
        links = [link.get("href") for link in person.see("/account").cssselect("header a")]
        assert {person.client.get(link).status_code for link in links} == {200}
        assert ("/admin/people" in links) == (person is admin)


def test_a_refused_form_brings_back_no_page_that_is_closed_to_its_sender(app, admin):
    refused = owner_of(app, HR).press("/tokens", "Make it", 400, name="", back="/admin/people")
    assert "cannot be a name" in text_of(refused)
    assert "Accounts" not in text_of(refused)


def test_the_proxy_signs_in_by_rule_or_by_an_account_that_is_meant_for_it(scavo, admin, visitor):
    scavo.configure(f"""
        [web]
        trusted_proxies = ["127.0.0.1"]
        user_header = "User"
        groups_header = "Groups"
        access = [
            {{groups = ["web"], role = "admin"}},
            {{users = ["*@hr.example.org"], role = "owner", under = ["{HR}"]}},
        ]
    """)
    run(scavo, "account", "add", "olga", "--role", "owner", "--site", HR, "--sso")

    def opens(address="127.0.0.1", **headers):
        visitor.environ_base["REMOTE_ADDR"] = address
        return [
            path
            for path in ("people", "tokens")
            if visitor.get(f"/admin/{path}", headers=headers).status_code == 200
        ]

    assert opens(User="bo", Groups="staff, web") == ["people", "tokens"]
    assert opens(User="Olga") == opens(User="bo@hr.example.org") == ["tokens"]
    assert (
        opens(User="admin")
        == opens(User="bo@example.org")
        == opens("127.0.0.2", User="bo", Groups="web")
        == []
    )
    assert "single sign-on" in run(scavo, "account", "reset", "olga", status=2)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ('users = ["ada"], role = "owner"', "needs `under`"),
        ('users = ["ada"], role = "admin", under = ["example.org"]', "has every site"),
        ('users = ["*"], role = "admin"', "name the users"),
    ],
)
def test_a_rule_that_would_give_more_than_it_seems_to_is_refused(scavo, rule, cause):
    scavo.configure(f"[web]\naccess = [{{{rule}}}]")
    assert cause in run(scavo, "settings", status=1)


def test_a_backup_brings_accounts_without_secrets_to_a_new_installation_and_undoes_no_removal(
    scavo, admin, tmp_path
):
    scavo.index({"/": page("Fees")})
    accounts.add_account(scavo.home, "olga", "owner", [HR], is_external=True)
    backup = back_up(scavo.store)
    with ZipFile(backup) as archive:
        assert b"password" not in archive.read("people.json")
    accounts.remove_account(scavo.home, "olga")
    run(scavo, "restore", backup)
    assert list(accounts.all_accounts(scavo.home)) == ["admin"]
    accounts.set_password((fresh := Product(tmp_path / "fresh")).home, "another password")
    assert "Added 1 account" in run(fresh, "restore", backup)
    assert accounts.find_account(fresh.home, "olga").sites == (HR,)
    assert passwords.is_password(fresh.home, "admin", "another password", "127.0.0.1")


def test_guesses_at_one_name_shut_out_nobody_else_at_that_address(app, scavo, admin, visitor):
    accounts.add_account(scavo.home, "rita", "reader")
    for name in ("rita", "nobody"):
        assert [sign_in(visitor, name, "wrong") for _ in range(6)] == [403] * 5 + [429]
    assert sign_in(visitor, "admin", PASSWORD) == 303
    assert sign_in(app.test_client(), "rita", "wrong") == 429


def test_one_ipv6_network_counts_as_one_address(admin, visitor):
    assert [sign_in(visitor, "admin", "wrong", f"2001:db8::{last}") for last in range(6)] == [403] * 5 + [429]


def test_one_address_cannot_try_every_name(admin, visitor, monkeypatch):
    monkeypatch.setattr(passwords, "_FROM_AN_ADDRESS", 3)
    assert [sign_in(visitor, name, "wrong") for name in "abcd"] == [403] * 3 + [429]


def test_guesses_from_many_addresses_shut_out_neither_others_nor_a_known_browser(
    app, scavo, admin, monkeypatch
):
    monkeypatch.setattr(passwords, "_FROM_ALL_ADDRESSES", 3)
    accounts.add_account(scavo.home, "rita", "reader")
    accounts.set_password(scavo.home, PASSWORD, "rita")
    known, stranger = app.test_client(), app.test_client()
    sign_in(known, "admin", PASSWORD)
    Admin(known).press("/account", "Sign out")
    assert [sign_in(stranger, "admin", "wrong", f"127.0.1.{last}") for last in range(4)] == [403] * 3 + [429]
    assert sign_in(stranger, "rita", PASSWORD) == 303
    assert sign_in(stranger, "admin", PASSWORD) == 429  # it is known for another name
    assert sign_in(known, "admin", PASSWORD, "127.0.1.0") == 303
