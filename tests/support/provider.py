"""A real OpenID provider on loopback: the library oidc-provider, on Node. It insists on PKCE."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from joserfc.jwk import RSAKey

FOLDER = Path(os.environ.get("SCAVO_TEST_OIDC", "/opt/scavo-oidc"))
CLIENT, PUBLIC_CLIENT, SECRET = "scavo", "scavo-with-no-secret", "the client's secret"


class Provider:
    def __init__(self, issuer, key):
        self.issuer, self.key = issuer, key

    def sign_in(self, address, falsify=None, **claims):
        """Signs a person with these claims in at the provider's address, and returns where it sends the browser.

        `falsify` gets a sound ID token's claims and the provider's key, and returns the token to send instead.
        """
        person = {"claims": claims}
        if falsify:
            now, nonce = int(time.time()), dict(parse_qsl(urlsplit(address).query))["nonce"]
            sound = {"iss": self.issuer, "sub": "someone", "aud": CLIENT, "iat": now, "exp": now + 600}
            person["id_token"] = falsify(sound | {"nonce": nonce} | claims, self.key)
        with requests.Session() as browser:
            browser.trust_env = False
            browser.put(f"{self.issuer}/person", json=person).raise_for_status()
            while address.startswith(self.issuer):
                answer = browser.get(address, allow_redirects=False)
                assert answer.is_redirect, answer.text
                address = requests.compat.urljoin(address, answer.headers["Location"])
        return address


@contextmanager
def running_provider(*callbacks):
    if not (shutil.which("node") and (FOLDER / "node_modules/oidc-provider").is_dir()):
        pytest.skip(f"Node, or oidc-provider in {FOLDER}, is absent")
    key = RSAKey.generate_key(2048, auto_kid=True)
    clients = [
        {"client_id": CLIENT, "client_secret": SECRET, "redirect_uris": callbacks},
        {"client_id": PUBLIC_CLIENT, "token_endpoint_auth_method": "none", "redirect_uris": callbacks},
    ]
    given = json.dumps({"folder": str(FOLDER), "key": key.as_dict(private=True), "clients": clients})
    command = ["node", str(Path(__file__).with_suffix(".mjs")), given]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Provider(next(line.split()[1] for line in server.stdout if line.startswith("Issuer")), key)
        finally:
            server.terminate()
