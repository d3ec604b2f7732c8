"""Tells which hosts have one owner, by the public suffix list."""

from contextlib import suppress
from functools import cache
from ipaddress import ip_address

from tldextract import TLDExtract


@cache
def suffix_list() -> TLDExtract:
    """The copy that comes with tldextract, which would otherwise download one."""
    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def registered_domain(host: str) -> str:
    """`example.ac.uk` for `www.example.ac.uk:8443`. An IP address stands for itself, and loopback is `localhost`."""
    name = (host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]).lower()
    with suppress(ValueError):
        return "localhost" if ip_address(name).is_loopback else name
    # A name that no registry knows, such as `wiki.office.internal`, keeps its last two labels.
    return suffix_list()(name).top_domain_under_public_suffix or ".".join(name.split(".")[-2:])
