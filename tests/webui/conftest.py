import pytest

from tests.support.people import signed_in
from webui import create_app
from webui.services import services


@pytest.fixture
def app(scavo):
    application = create_app(scavo.home.path)
    application.testing = True
    yield application
    services(application).pusher.close()


@pytest.fixture
def visitor(app):
    return app.test_client()


@pytest.fixture
def admin(app):
    return signed_in(app)
