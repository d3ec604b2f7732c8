import pytest

from indexer.admin import accounts
from indexer.admin.accounts import Grant
from tests.support.pages import Admin
from webui import create_app


@pytest.fixture
def app(scavo):
    application = create_app(scavo.home.path)
    application.testing = True
    return application


@pytest.fixture
def visitor(app):
    return app.test_client()


@pytest.fixture
def admin(app, scavo):
    client = app.test_client()
    with client.session_transaction("/admin") as session:
        session["token"] = accounts.issue(scavo.home, Grant.ADMIN)
    return Admin(client)
