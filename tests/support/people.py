"""Test clients that are signed in to an account, or that send a token."""

from indexer.admin import accounts, tokens
from indexer.admin.accounts import Grant
from tests.support.pages import Admin
from webui.services import services


def signed_in(app, name="admin", role="admin", sites=()):
    """A browser with a session of this account, which is added if need be. It skips the slow password."""
    home = services(app).home
    if name not in accounts.all_accounts(home):
        accounts.add_account(home, name, role, sites)
    client = app.test_client()
    with client.session_transaction("/admin") as session:
        session["token"] = accounts.issue(home, Grant.ACCOUNT, name)
    return Admin(client)


def owner_of(app, *sites, name="olga"):
    return signed_in(app, name, "owner", sites)


def with_token(app, scope, *sites):
    """A program that sends a new token with each request."""
    home = services(app).home
    name = f"program-{len(tokens.list_tokens(home, services(app).settings())) + 1}"
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {tokens.add_token(home, name, scope, sites)}"
    return client
