"""Which certificates a crawl trusts."""

import ssl

import certifi
import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key
from scrapy.core.downloader.contextfactory import _ScrapyClientContextFactory

from crawler import scrapy_compat
from indexer.admin import reports
from indexer.certificates import Roots, client_context, public_roots
from tests.support.loopback import star


def certified(authority, name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    return context


def without_alternative_names(authority, file):
    """A server's context whose certificate has only a common name. trustme makes none such."""
    leaf = authority.issue_cert("example.org", common_name="example.org")
    usual = x509.load_pem_x509_certificate(leaf.cert_chain_pems[0].bytes())
    validity = usual.not_valid_before_utc, usual.not_valid_after_utc
    bare = x509.CertificateBuilder(usual.issuer, usual.subject, usual.public_key(), 1, *validity)
    signed = bare.sign(load_pem_private_key(authority.private_key_pem.bytes(), None), SHA256())
    file.write_bytes(leaf.private_key_pem.bytes() + signed.public_bytes(Encoding.PEM))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


@pytest.fixture
def bundle(tmp_path, monkeypatch):
    """The system's one file of roots, which is not there yet."""
    (tmp_path / "certs").mkdir()
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "certs"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    return tmp_path / "cert.pem"


def test_a_ca_file_adds_to_the_systems_roots_and_each_host_is_still_checked(bundle, scavo, serve, tmp_path):
    public, own = trustme.CA(), trustme.CA()
    public.cert_pem.write_to_path(bundle)
    scavo.configure('crawl.ca_file = "ca.pem"')
    own.cert_pem.write_to_path(scavo.home.path / "ca.pem")
    trusted = [serve(star(2), tls=certified(authority)) for authority in (public, own)]
    for_other_hosts = [certified(own, name) for name in ("example.org", "anna@example.org", "*.org")]
    for_other_hosts.append(without_alternative_names(own, tmp_path / "bare.pem"))
    refused = [serve(star(2), tls=tls) for tls in (certified(trustme.CA()), *for_other_hosts)]
    (tmp_path / "urls").write_text("\n".join(site.url for site in trusted + refused))
    scavo.crawl(tmp_path / "urls", spider="list", follow="site")
    for site in trusted:
        assert scavo.everything(site=site.host) == {"/", "/p1"}
    assert [site.paths for site in refused] == [[]] * len(refused)
    for site in refused:
        assert "certificate" in str(reports.failures(scavo.store, site.url))


@pytest.mark.parametrize("is_empty_file", [False, True])
def test_a_system_without_roots_gets_mozillas(bundle, is_empty_file):
    if is_empty_file:
        bundle.touch()
    assert public_roots() == Roots(certifi.where())
    assert client_context().cert_store_stats()["x509_ca"] > 50


def test_a_system_with_roots_gets_no_others(bundle):
    trustme.CA().cert_pem.write_to_path(bundle)
    assert client_context().cert_store_stats()["x509_ca"] == 1


def test_a_crawl_on_a_system_without_roots_trusts_mozillas(bundle, scavo, serve, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "mozilla.pem")
    (tmp_path / "certifi.py").write_text(f"def where(): return {str(tmp_path / 'mozilla.pem')!r}")
    scavo.environment["PYTHONPATH"] += f":{tmp_path}"
    scavo.crawl(serve(star(2), tls=certified(authority)).url)
    assert scavo.everything() == {"/", "/p1"}


def test_connections_share_one_context(monkeypatch):
    factory = _ScrapyClientContextFactory
    monkeypatch.setattr(factory, "creatorForNetloc", factory.creatorForNetloc)  # put back afterwards
    scrapy_compat.share_tls_context(lambda: [public_roots()])
    policy = factory(verify_certificates=True)
    creators = [policy.creatorForNetloc(host, 443) for host in (b"a.example", b"b.example")]
    first, second = (creator._createConnection.__self__.getContext() for creator in creators)
    assert first is second
