"""Keeps links, redirects and DNS answers from leading to private addresses that the operator did not name.

Twisted is given only the addresses that were checked here, so a name cannot answer one way to the check and
another to the connection.
"""

import asyncio
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.exceptions import CannotResolveHostError
from scrapy.resolver import HostResolution
from twisted.internet import address as twisted_address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer  # type: ignore[import-untyped]

from crawler.addon import CrawlConfig
from crawler.fetch.errors import RefusedError
from crawler.fetch.request_state import state_of
from crawler.frontier.hosts import OwnHosts
from indexer.urls.identity import origin_of

Address = IPv4Address | IPv6Address
_FRESH_SECONDS = 300
_NAT64 = IPv6Network("64:ff9b::/96")


def is_allowed(address: Address, networks: Sequence[IPv4Network | IPv6Network]) -> bool:
    """Whether it is public, or in one of the networks. An IPv6 address that wraps an IPv4 one is judged as that."""
    if isinstance(address, IPv6Address):
        wrapped = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or wrapped or address
    is_special = address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    return (address.is_global and not is_special) or any(address in network for network in networks)


@implementer(IHostnameResolver)
class _CheckedNames:
    def __init__(self) -> None:
        self.addresses: dict[str, list[Address]] = {}

    def resolveHostName(self, receiver: Any, name: str, portNumber: int = 0, *_: Any, **__: Any) -> Any:  # noqa: N802, N803
        resolution = HostResolution(name)
        receiver.resolutionBegan(resolution)
        for address in self.addresses.get(name.strip("[]").lower(), ()):
            kind = twisted_address.IPv4Address if address.version == 4 else twisted_address.IPv6Address
            receiver.addressResolved(kind("TCP", str(address), portNumber))
        receiver.resolutionComplete()
        return resolution


class AddressMiddleware:
    def __init__(self, config: CrawlConfig, own: OwnHosts) -> None:
        self._sites, self._own = config.sites, own
        self._networks = [ip_network(each, strict=False) for each in config.crawl.allow_networks]
        self._checked = _CheckedNames()
        self._fresh_until: dict[str, float] = {}
        self._named: set[str] = set()

    def install_resolver(self) -> None:
        from twisted.internet import reactor  # at the top, this would install a reactor before Scrapy does

        reactor.installNameResolver(self._checked)

    async def process_request(self, request: Request) -> None:
        origin = origin_of(request.url)
        if self._fresh_until.get(origin, 0) <= time.monotonic():
            await self._check(request, origin)
        self._refuse_for_pages(request, self._checked.addresses.get(_name(origin), []))

    async def check_early(self, request: Request) -> None:
        """Refuses a page's request before its host is asked for robots.txt."""
        if state_of(request).is_for_a_page:
            name = _name(request.url)
            with suppress(CannotResolveHostError):  # a proxy may know the name
                self._refuse_for_pages(request, self._checked.addresses.get(name) or await _resolve(name))

    def _refuse_for_pages(self, request: Request, addresses: list[Address]) -> None:
        """A page shows what is fetched for it, so naming a host does not open the host's other ports to it."""
        if state_of(request).is_for_a_page and not self._own.includes(origin_of(request.url), self._sites):
            for address in addresses:
                if not is_allowed(address, self._networks):
                    raise _refusal(address)

    async def _check(self, request: Request, origin: str) -> None:
        name = _name(origin)
        if proxy := request.meta.get("proxy"):
            self._checked.addresses[_name(proxy)] = await _resolve(_name(proxy))
        try:
            addresses = await _resolve(name)
        except CannotResolveHostError:
            if not proxy:
                raise
        else:
            allowed = await self._allowed(origin, addresses)
            if not allowed or (proxy and allowed != addresses):  # a proxy would pick for itself
                raise _refusal(next(address for address in addresses if address not in allowed))
            self._checked.addresses[name] = allowed
        self._fresh_until[origin] = time.monotonic() + _FRESH_SECONDS

    async def _allowed(self, origin: str, addresses: list[Address]) -> list[Address]:
        name = _name(origin)
        if not self._named:
            hosts = [*self._own.named, *(site.url for site in self._sites)]
            self._named = set(map(_name, hosts))
        if name in self._named:
            return addresses
        allowed = [address for address in addresses if is_allowed(address, self._networks)]
        if not allowed and origin in self._own.origins:
            # A start may redirect to another name of the very machine that was named.
            named = {address for each in self._named for address in await self._addresses_of(each, name)}
            allowed = [address for address in addresses if address in named]
        return allowed

    async def _addresses_of(self, named: str, other: str) -> list[Address]:
        """The addresses of a named host, if it is in use or related to `other`: a list may name thousands."""
        if named not in self._checked.addresses and (
            other.endswith(f".{named}") or named.endswith(f".{other}")
        ):
            return await _resolve(named)
        return self._checked.addresses.get(named, [])


class ScriptAddressMiddleware:
    """Stands first among the middlewares."""

    def __init__(self, addresses: AddressMiddleware) -> None:
        self._addresses = addresses

    async def process_request(self, request: Request) -> None:
        await self._addresses.check_early(request)


def _refusal(private: Address) -> RefusedError:
    return RefusedError(f"{private} is a private address that you did not name (crawl.allow_networks)")


def _name(url: str) -> str:
    return urlsplit(url if "//" in url else f"//{url}").hostname or ""


async def _resolve(name: str) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise CannotResolveHostError(name) from None
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))
