"""Roles and single sign-on on two web nodes, with PostgreSQL and OpenSearch. Each request goes to the other node."""

import pytest
from sqlalchemy import delete, insert, select

from indexer.admin import accounts
from indexer.cluster import mirror
from indexer.cluster.editing import editing
from indexer.config.web import OIDC_SECRET
from indexer.store.tables import metadata
from tests.support.loopback import page
from tests.support.pages import Admin, hits, parsed
from tests.support.product import Product
from tests.support.provider import SECRET
from tests.webui.test_roles import (
    CLIENTS,
    LAYOUTS,
    REQUESTS,
    Walker,
    _quick_hashes,  # noqa: F401
    assert_as_the_table_says,
)
from tests.webui.test_single_sign_on import HR, come_back, configure, leave, provider, role  # noqa: F401
from tests.webui.two_sites import add_site
from webui import create_app
from webui.services import services


@pytest.fixture
def operator(tmp_path, database, index_url, monkeypatch):
    monkeypatch.setenv("SCAVO_STORE_URL", database)
    monkeypatch.setenv("SCAVO_INDEX_URL", index_url)
    monkeypatch.setenv(OIDC_SECRET, SECRET)
    return Product(tmp_path / "operator")


@pytest.fixture
def nodes(operator, tmp_path):
    apps = [create_app(tmp_path / name) for name in ("one", "two")]
    yield apps
    for app in apps:
        services(app).node.stop()


def move_on(client, nodes):
    """Sends the client's next request, with its cookies, to the other node."""
    client.application = next(app for app in nodes if app is not client.application)
    return client


class ClusterWalker(Walker):
    """Watches from the operator's node, and puts the store back row by row."""

    UNWATCHED = ("audit_log", "files")

    def __init__(self, role, operator, nodes):
        self.scavo, self._nodes = operator, nodes
        self.sign_in(role, nodes[0])

    def keep(self):
        mirror.sync(self.scavo.home)
        tables = [table for table in metadata.sorted_tables if table.name not in self.UNWATCHED]
        with self.scavo.store.reading() as connection:
            self._rows = {table: connection.execute(select(table)).mappings().all() for table in tables}
        self._files = self._read_files(self.scavo.home.accounts_file)

    def ask(self, key, request, site):
        move_on(self.client, self._nodes)
        return super().ask(key, request, site)

    def state(self):
        mirror.sync(self.scavo.home)
        return super().state()

    def put_back(self):
        with self.scavo.store.writing() as connection:
            changed = {
                table: rows
                for table, rows in self._rows.items()
                if connection.execute(select(table)).mappings().all() != rows
            }
            for table, rows in changed.items():
                connection.execute(delete(table))
                if rows:
                    connection.execute(insert(table), list(map(dict, rows)))
        with editing(self.scavo.home):
            self._put_back_files_and_cookie()


def test_each_role_gets_what_the_table_says_on_either_node(operator, nodes):
    for app in nodes:
        (backups := services(app).home.path / "backups").mkdir(parents=True)
        (backups / "old.zip").touch()
    place = LAYOUTS["folders of one host"]
    add_site(operator, place.format("physics"), "physics", "photon")
    zoology = add_site(operator, place.format("zoology"), "zoology", "zebra")
    mirror.sync(services(nodes[0]).home)
    walkers = [ClusterWalker(name, operator, nodes) for name in CLIENTS]
    for walker in walkers:  # a token's first use is noted in a file
        walker.client.get("/api/search?q=welcome&log=0", buffered=True)
    for walker in walkers:
        walker.keep()
    before, rights = walkers[0].state(), walkers[0].rights()
    for key, request in REQUESTS:
        for walker in walkers:
            assert_as_the_table_says(walker, key, request, zoology, before, rights)


def test_a_sign_in_begins_on_one_node_and_ends_on_the_other(operator, nodes, provider):  # noqa: F811
    configure(operator, provider)
    operator.index({path: page(path, f"Welcome {path}") for path in ("/hr/pay", "/law/case")}, private=True)
    accounts.add_account(operator.home, "olga@example.org", "owner", [HR], is_external=True)
    browser = nodes[0].test_client()

    def sign_in():
        way_back = provider.sign_in(leave(browser, "/admin/tokens"), email="olga@example.org")
        assert come_back(move_on(browser, nodes), way_back).request.path == "/admin/tokens"

    sign_in()
    for _ in nodes:
        assert hits(parsed(move_on(browser, nodes).get("/search?q=welcome"))) == ["/hr/pay"]
    stolen = browser.get_cookie("scavo-session").value
    Admin(browser).press("/account", "Sign out")
    browser.set_cookie("scavo-session", stolen)
    assert role(move_on(browser, nodes)) is None

    sign_in()
    assert role(browser) == "owner"
    accounts.remove_account(operator.home, "olga@example.org")
    assert [role(move_on(browser, nodes)) for _ in nodes] == [None, None]
