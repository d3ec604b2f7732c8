"""Works out, before Flask sees a request, where it was really sent and whether a trusted proxy passed it on."""

import re
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix

from indexer.errors import UnavailableError
from webui.services import PROBLEM, Services

_MAX_PROXIES, _MAX_ADDRESS = 10, 64
_WITH_PORT = re.compile(r"([\d.]+):\d+|\[(.+)\](?::\d+)?")


class BehindProxy:
    def __init__(self, application: WSGIApplication, services: Services) -> None:
        self._application = application
        self._services = services
        self._forwarded = ProxyFix(self._mounted, x_for=0, x_proto=1, x_host=1, x_prefix=1)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if self._services.node:
            try:
                self._services.node.require_files()
            except UnavailableError as error:
                environ[PROBLEM] = error
        environ["scavo.settings"] = settings = self._services.settings()
        environ["scavo.trusted"] = trusted = _is_among(environ.get("REMOTE_ADDR"), settings.trusted_proxies)
        if trusted and (chain := environ.get("HTTP_X_FORWARDED_FOR")):
            environ["REMOTE_ADDR"] = _client_in(chain, settings.trusted_proxies) or environ["REMOTE_ADDR"]
        return (self._forwarded if trusted else self._mounted)(environ, start_response)

    def _mounted(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if public_url := environ["scavo.settings"].public_url:
            public = urlsplit(public_url)
            prefix = public.path.rstrip("/")
            environ.update({"wsgi.url_scheme": public.scheme, "HTTP_HOST": public.netloc})
            # Some proxies take the prefix off and some leave it on. Under /search, a bare /search is the
            # search page either way.
            has_prefix = prefix and f"{environ['PATH_INFO']}/".startswith(prefix + "/")
            if has_prefix and not environ.get("SCRIPT_NAME"):
                environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix) or "/"
            environ["SCRIPT_NAME"] = prefix
        return self._application(environ, start_response)


def _client_in(chain: str, proxies: tuple[str, ...]) -> str:
    """The last address that is no trusted proxy's. Those before it are whatever the client has sent."""
    for hop in reversed(chain.rsplit(",", _MAX_PROXIES)):
        address = hop.strip()[:_MAX_ADDRESS]
        if with_port := _WITH_PORT.fullmatch(address):  # as Azure's gateway writes it
            address = with_port[1] or with_port[2]
        if not _is_among(address, proxies):
            break
    return address


@lru_cache(maxsize=4096)
def _is_among(address: str | None, networks: tuple[str, ...]) -> bool:
    try:
        parsed = ip_address(address or "")
    except ValueError:  # a Unix socket has no address
        return False
    # A socket that takes both families spells 10.0.0.1 as ::ffff:10.0.0.1.
    spellings = (parsed, getattr(parsed, "ipv4_mapped", None) or parsed)
    return any(each in ip_network(network) for each in spellings for network in networks)
