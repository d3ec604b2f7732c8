"""Walks every route of `route_table` as each role. All requests are aimed at zoology; the others have physics."""

import re
import shutil
from types import SimpleNamespace

import pytest
from msgspec import json
from sqlalchemy import select

from indexer.admin import accounts_file, audit, passwords
from indexer.store.backup import copy_store
from indexer.store.tables import metadata
from tests.support.pages import parsed
from tests.support.people import signed_in, with_token
from tests.support.product import Product
from tests.webui.route_table import ADMINS, EVERYONE, PUBLIC_PAGES, ROUTES
from tests.webui.two_sites import add_site
from webui import create_app
from webui.services import services

LAYOUTS = {"hosts": "https://{}.example.org/", "folders of one host": "https://example.org/{}/"}
CLIENTS = {
    "anonymous": lambda app: app.test_client(),
    "reader": lambda app: signed_in(app, "rita", "reader").client,
    "owner": lambda app: signed_in(app, "zoology-owner").client,
    "other owner": lambda app: signed_in(app, "physics-owner").client,
    "admin": lambda app: signed_in(app).client,
    "read token": lambda app: with_token(app, "read"),
    "write token": lambda app: with_token(app, "write", *sites_of(app, "zoology-owner")),
    "other write token": lambda app: with_token(app, "write", *sites_of(app, "physics-owner")),
}
OTHERS = {"other owner", "other write token"}
# Those that only read come first, since the index is not put back after a change.
REQUESTS = sorted(
    (
        (key, each)
        for key, given in ROUTES.items()
        for each in (given if isinstance(given, list) else [given])
    ),
    key=lambda request: not request[0].startswith("GET"),
)


@pytest.fixture(scope="module", autouse=True)
def _store_of_the_module():
    """Replaces the fixture behind `--postgres`: these stores are copied as files."""


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    monkeypatch.setattr(passwords, "_stretched", lambda password, salt: "no password has this hash")


def sites_of(app, name):
    return accounts_file.read(services(app).home).people[name].sites


@pytest.fixture(scope="module", params=LAYOUTS)
def folders(request, tmp_path_factory):
    """A data folder with both sites, and a copy from when it had only physics."""
    scavo = Product(tmp_path_factory.mktemp("both"))
    (scavo.home.path / "backups").mkdir()
    (scavo.home.path / "backups/old.zip").touch()
    physics = add_site(scavo, LAYOUTS[request.param].format("physics"), "physics", "photon")
    scavo.store.close()
    alone = shutil.copytree(scavo.home.path, tmp_path_factory.mktemp("alone") / "data")
    zoology = add_site(scavo, LAYOUTS[request.param].format("zoology"), "zoology", "zebra")
    scavo.store.close()
    return SimpleNamespace(both=scavo.home.path, alone=alone, physics=physics, zoology=zoology)


class Walker:
    """One role's client, on a copy of a data folder that it can put back as it was."""

    UNWATCHED = ("audit_log",)

    def __init__(self, role, original, folder):
        self.scavo = Product(shutil.copytree(original, folder / "data"))
        self.sign_in(role, create_app(self.scavo.home.path))
        self._store = folder / "kept.sqlite"
        copy_store(self.scavo.home.store_file, self._store)
        self._files = self._read_files(self.scavo.home.accounts_file)

    def sign_in(self, role, app):
        self.role, self.client, self.csrf = role, CLIENTS[role](app), ""
        if "token" not in role:
            form = self.client.get("/admin/account", follow_redirects=True)
            self.csrf = parsed(form).forms[0].fields["csrf_token"]
        self._cookie = self.client.get_cookie("scavo-session")

    def _read_files(self, *more):
        paths = [*self.scavo.home.operators_files, *more]
        return {path: path.read_bytes() if path.exists() else None for path in paths if not path.is_dir()}

    def state(self):
        """A set of texts: all that is kept, but for the log, sessions and the times of use."""
        with self.scavo.store.reading() as connection:
            tables = [table for table in metadata.sorted_tables if table.name not in self.UNWATCHED]
            rows = {f"{table.name} {row}" for table in tables for row in connection.execute(select(table))}
        kept = accounts_file.read(self.scavo.home)
        lines = {
            f"{path.name} {line}"
            for path, text in self._read_files().items()
            for line in (text or b"").split(b"\n")
        }
        links = {key for key, held in kept.grants.items() if "link" in held.grant}
        tokens = {f"{token.name} {token.scope} {token.sites}" for token in kept.tokens.values()}
        return rows | lines | links | tokens | set(map(str, kept.people.items()))

    def rights(self):
        web = self.scavo.settings.web
        people = accounts_file.read(self.scavo.home).people
        return people, web.access, web.oidc, web.trusted_proxies, web.naming_headers

    def put_back(self):
        copy_store(self._store, self.scavo.home.store_file)
        self._put_back_files_and_cookie()

    def _put_back_files_and_cookie(self):
        for path, content in self._files.items():
            path.unlink(missing_ok=True)
            if content is not None:
                path.write_bytes(content)
        if self._cookie:
            self.client.set_cookie("scavo-session", self._cookie.value)

    def ask(self, key, request, site):
        method, rule = key.split()
        text = re.sub(r"\{(\w+)\}", lambda name: str(getattr(site, name[1])), json.encode(request).decode())
        given = json.decode(text)
        path, values = re.sub(r"<(?:\w+:)?(\w+)>", lambda name: given["path"][name[1]], rule), given["values"]
        if "json" in values:
            sent = {"json": values.pop("json"), "query_string": values}
        elif method in ("GET", "DELETE"):
            sent = {"query_string": values}
        else:
            sent = {"data": values | {"csrf_token": self.csrf}}
        return self.client.open(path, method=method, buffered=True, **sent)

    def whole_text(self, answer):
        """With the page that it leads to, where a message about it would be."""
        if answer.location and answer.location.startswith("/"):
            return answer.location + self.client.get(answer.location, follow_redirects=True).text
        return answer.get_data().decode(errors="replace")


def is_turned_away(answer):
    return answer.status_code in (401, 403) or (answer.location or "").startswith("/admin/sign-in")


def assert_as_the_table_says(walker, key, request, site, before, rights):
    """`before` and `rights` are the walker's `state` and `rights` at the start."""
    role = walker.role
    logged = audit.entries(walker.scavo.store, 1)
    answer = walker.ask(key, request, site)
    text, changed = walker.whole_text(answer).lower(), walker.state() != before
    where = f"{key} {request['values']} answered {answer.status_code}"
    assert answer.status_code < 500, where
    if role not in request["who"]:
        assert is_turned_away(answer), where
    elif request["who"] == ADMINS:
        assert not is_turned_away(answer), where
    elif role not in OTHERS:  # so the others were refused a request that works
        assert answer.status_code == request["status"] if request["status"] else answer.status_code < 400, (
            where
        )
        assert "/sign-in" not in (answer.location or "") or key == "POST /admin/sign-out", where
    if role not in request["who"] or role in OTHERS:
        assert not changed, where
        if role != "owner" and request["who"] != EVERYONE:  # searching shows every site's public pages
            assert "zebra" not in text, where
            assert "zoology" not in text or "{" in str(list(request["values"].values())), where
    if role in {"anonymous", *OTHERS}:
        assert "zebrasecret" not in text, where
    if role != "admin":
        assert walker.rights() == rights, where
    if changed:
        assert audit.entries(walker.scavo.store, 1) != logged, f"{where}, and is not in the log"
    if not key.startswith("GET"):
        walker.put_back()


def test_every_route_is_in_the_table(app):
    routes = {
        f"{method} {rule.rule}"
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule not in PUBLIC_PAGES
    }
    assert routes == set(ROUTES), "Say in tests/webui/route_table.py who may use it."
    assert set(CLIENTS) == EVERYONE


@pytest.mark.slow
@pytest.mark.parametrize("role", CLIENTS)
def test_each_role_gets_what_the_table_says(folders, tmp_path, role):
    walker = Walker(role, folders.both, tmp_path)
    before, rights = walker.state(), walker.rights()
    for key, request in REQUESTS:
        assert_as_the_table_says(walker, key, request, folders.zoology, before, rights)


@pytest.mark.slow
@pytest.mark.parametrize("role", sorted(OTHERS))
def test_work_on_ones_own_site_neither_shows_nor_changes_anything_of_another(folders, tmp_path, role):
    """The answers are the same whether or not the other site exists, so they hold none of its counts either."""
    both, alone = (Walker(role, getattr(folders, name), tmp_path / name) for name in ("both", "alone"))
    theirs = {text for text in both.state() if "zoology" in text or "zebra" in text}
    theirs = {text for text in theirs if not text.startswith("rules ")}  # one row has those of all sites
    for key, request in REQUESTS:
        if role in request["who"] and request["who"] != EVERYONE:
            texts = [each.whole_text(each.ask(key, request, folders.physics)) for each in (both, alone)]
            assert theirs <= both.state(), key
            assert not re.search("zoology|zebra", texts[0], re.IGNORECASE), key
            if key.startswith("GET"):
                assert without_what_varies(texts[0]) == without_what_varies(texts[1]), key
            else:
                both.put_back()
                alone.put_back()


def without_what_varies(text):
    return re.sub(r'name="csrf_token" value="[^"]*"|<time.*?</time>', "", text).splitlines()
