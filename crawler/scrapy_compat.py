"""Every use of a private name of Scrapy or Twisted. They have no setting, hook or public call for any of these."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

from scrapy.core.downloader import contextfactory
from scrapy.core.downloader.handlers import http11
from scrapy.core.engine import ExecutionEngine
from twisted.internet import _sslverify
from twisted.internet._sslverify import ClientTLSOptions
from twisted.internet.endpoints import HostnameEndpoint
from twisted.internet.ssl import CertificateOptions, OpenSSLDefaultPaths

from indexer.certificates import Roots

MAX_BYTES = 256 << 10
HEADERS_TOO_LONG = f"its headers are longer than {MAX_BYTES >> 10} KB"


@cache
def limit_headers() -> None:
    """Hangs up on a response whose headers never end. Twisted would keep them all in memory."""
    parser: Any = http11._LenientHTTPClientParser  # each instance reads one response
    take_line = parser.lineReceived

    def count_and_take_line(self: Any, line: bytes) -> None:
        self.header_bytes += len(line) + 1
        if self.header_bytes > MAX_BYTES:
            raise ValueError(HEADERS_TOO_LONG)
        take_line(self, line)

    def refuse(self: Any, line: bytes) -> None:
        raise ValueError(HEADERS_TOO_LONG)

    parser.header_bytes = 0
    parser.MAX_LENGTH, parser.lineLengthExceeded = MAX_BYTES, refuse  # Twisted takes lines of 16 KB
    parser.lineReceived = count_and_take_line


@cache
def remember_host_names() -> None:
    """Has Twisted encode a host's name once. It would for each request, even over a connection that is open."""
    endpoint: Any = HostnameEndpoint
    endpoint._hostAsBytesAndText = staticmethod(lru_cache(maxsize=1024)(endpoint._hostAsBytesAndText))


def use_bundled_suffix_list() -> None:
    """Checks cookie domains by the public suffix list that comes with tldextract. Scrapy would download one."""
    from scrapy.downloadermiddlewares import cookies  # late: both load tldextract, and so Requests

    from indexer.urls.domains import suffix_list

    cookies._split_domain = suffix_list()


def share_tls_context(find_roots: Callable[[], Iterable[Roots]]) -> None:
    """Gives all https connections one context, which also trusts these roots. Each would load all roots again.

    The host's name is checked by the connection, not by the context.
    """

    @cache
    def options_of(policy: Any) -> CertificateOptions:
        system_roots: Any = OpenSSLDefaultPaths()
        options = CertificateOptions(trustRoot=system_roots, **policy._get_cert_options_kwargs())
        for roots in find_roots():
            options.getContext().load_verify_locations(roots.file, roots.folder)
        return options

    def creator_for(policy: Any, hostname: bytes, port: int) -> ClientTLSOptions:
        return ClientTLSOptions(options_of(policy)._makeTLSConnection, hostname.decode("ascii"))

    policy_class: Any = contextfactory._ScrapyClientContextFactory
    policy_class.creatorForNetloc = creator_for


@cache
def refuse_nameless_certificates() -> None:
    """Refuses a certificate that names no host, or names one wrongly. Twisted would accept it for every host.

    Its check fails only on a `VerificationError`. It logs any other error, and goes on.
    """
    module: Any = _sslverify
    names_of, refusal = module.extract_patterns, module.VerificationError

    def names_or_refusal(certificate: Any) -> Any:
        try:
            names = names_of(certificate)
        except Exception as error:  # a name such as `*.org`, or any part that cannot be parsed
            raise refusal(errors=[]) from error
        if not names:
            raise refusal(errors=[])
        return names

    module.extract_patterns = names_or_refusal


def wake_engine(engine: ExecutionEngine) -> None:
    """Makes the engine ask the scheduler for requests now. An idle one would ask every five seconds."""
    if engine._slot is not None:
        engine._slot.nextcall.schedule()
