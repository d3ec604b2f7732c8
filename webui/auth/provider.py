"""Talks to the OpenID Connect provider. Authlib does discovery, PKCE, state and nonce, and checks the ID token."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import BoundedSemaphore
from typing import Any, NamedTuple

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client.errors import MismatchingIssuerError
from authlib.integrations.flask_client import FlaskIntegration, FlaskOAuth2App
from cachetools.func import ttl_cache
from joserfc.errors import JoseError
from requests import RequestException
from werkzeug.wrappers import Response

from indexer.certificates import public_roots
from indexer.config.web import OIDC_SECRET, OidcSettings, is_safe_for_sign_in
from indexer.errors import ScavoError, UnavailableError

_TIMEOUT_SECONDS = 5
_REDISCOVER_SECONDS = 600
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_calls = BoundedSemaphore(2)
"""Anyone can begin to sign in, and a provider that hangs must leave threads for searching."""


class RefusedError(ScavoError):
    """The provider's answer signs nobody in."""


class Person(NamedTuple):
    name: str
    groups: list[str]


def redirect_to(settings: OidcSettings, callback: str) -> Response:
    """Sends the browser to the provider, and keeps the state, the nonce and PKCE's secret in its session."""
    with _talking_to(settings) as client:
        return client.authorize_redirect(callback)


def signed_in_person(settings: OidcSettings) -> Person:
    """Checks the request by which the provider has sent the browser back, and says who signed in."""
    with _talking_to(settings) as client:
        token = client.authorize_access_token()
        if not (claims := token.get("userinfo")):
            raise RefusedError("The provider sent no ID token.")
        sources = [claims]
        wanted = filter(None, (settings.user_claim, settings.groups_claim))
        if "userinfo_endpoint" in client.server_metadata and any(
            _claim(sources, name) is None for name in wanted
        ):
            sources.append(client.userinfo(token=token))
    name, groups = _claim(sources, settings.user_claim), _claim(sources, settings.groups_claim)
    if not isinstance(name, str) or not 0 < len(name.strip()) <= 255:
        raise RefusedError(f"The provider did not name the user in the claim `{settings.user_claim}`.")
    if settings.user_claim == "email" and any(
        each.get("email_verified") in (False, "false") for each in sources
    ):
        raise RefusedError("The provider has not verified this mail address.")
    listed = groups if isinstance(groups, list) else [groups]
    return Person(name, [group for group in listed if isinstance(group, str)])


def _claim(sources: list[Mapping[str, Any]], name: str) -> object:
    """The first value that a source has for the claim. A name with dots is a path, unless a claim has it whole."""
    for source in sources:
        value: object = source
        for step in [name] if name in source else name.split("."):
            value = value.get(step) if isinstance(value, Mapping) else None
        if value is not None:
            return value
    return None


@ttl_cache(maxsize=1, ttl=_REDISCOVER_SECONDS)
def _client(settings: OidcSettings, secret: str | None) -> FlaskOAuth2App:
    """It keeps the provider's description and keys, and fetches the keys again when it meets a new one."""
    roots = public_roots()
    return FlaskOAuth2App(
        FlaskIntegration("provider"),
        "provider",
        client_id=settings.client_id,
        client_secret=secret,
        server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(("openid", *settings.scopes))),
            "code_challenge_method": "S256",
            "default_timeout": _TIMEOUT_SECONDS,
            "verify": roots.file or roots.folder,
        },
    )


@contextmanager
def _talking_to(settings: OidcSettings) -> Iterator[FlaskOAuth2App]:
    if not _calls.acquire(timeout=1):
        raise UnavailableError(f"{settings.issuer} is slow to answer.")
    try:
        client = _client(settings, os.environ.get(OIDC_SECRET) or None)
        _check_endpoints(client.load_server_metadata())
        yield client
    except (RequestException, MismatchingIssuerError) as error:
        raise UnavailableError(f"Cannot use the provider {settings.issuer}: {error}") from error
    except (AuthlibBaseError, JoseError, ValueError) as error:
        raise RefusedError(f"The provider's answer was refused: {error}") from error
    finally:
        _calls.release()


def _check_endpoints(metadata: Mapping[str, Any]) -> None:
    for name in (*_ENDPOINTS, *metadata.keys() & {"userinfo_endpoint"}):
        if not is_safe_for_sign_in(str(metadata.get(name))):
            raise UnavailableError(f"The provider's description has no https address for `{name}`.")
