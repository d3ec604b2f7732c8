"""A real OpenID provider on loopback, whose ID tokens a test can falsify on their way out."""

import warnings
from contextlib import contextmanager
from threading import Thread

import requests
from flask import request
from joserfc import jwt
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server

with warnings.catch_warnings():
    import authlib.deprecate  # noqa: F401 - importing it switches its warnings on

    warnings.simplefilter("ignore")  # the provider uses parts of Authlib that are deprecated
    import oidc_provider_mock


class Provider:
    def __init__(self):
        self.app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        self.app.after_request(self._intercept)
        self._server = make_server("127.0.0.1", 0, self.app)
        self.issuer = f"http://localhost:{self._server.server_port}"
        self._http = requests.Session()
        self._http.trust_env = False
        self.falsify = None
        """Given an ID token's claims and the provider's key, it returns the token to send instead."""
        self.token_requests = []

    def _intercept(self, response):
        if request.path == "/oauth2/token":
            self.token_requests.append(request.form.to_dict())
            if self.falsify and response.status_code == 200:
                from oidc_provider_mock._storage import storage

                key = RSAKey.import_key(storage.jwk.as_dict(is_private=True))
                answer = response.get_json()
                answer["id_token"] = self.falsify(jwt.decode(answer["id_token"], key).claims, key)
                response.data = self.app.json.dumps({name: value for name, value in answer.items() if value})
        return response

    def register(self, *callbacks):
        """Returns a new client's id and secret."""
        client = self._http.post(f"{self.issuer}/oauth2/clients", json={"redirect_uris": callbacks}).json()
        return client["client_id"], client["client_secret"]

    def sign_in(self, address, **claims):
        """Fills in the provider's form at this address, and returns where it sends the browser."""
        self._http.put(f"{self.issuer}/users/someone", json=claims).raise_for_status()
        return self._http.post(address, {"sub": "someone"}, allow_redirects=False).headers["Location"]


@contextmanager
def running_provider():
    provider = Provider()
    thread = Thread(target=provider._server.serve_forever, args=[0.02])
    thread.start()
    try:
        yield provider
    finally:
        provider._server.shutdown()
        thread.join()
