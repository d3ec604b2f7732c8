"""The nginx example in deploy/one-machine."""

import ssl

import trustme

from indexer.admin.accounts import set_password
from tests.support.loopback import page
from tests.support.nginx import nginx
from tests.support.pages import PASSWORD, Admin, hits, parsed, text_of
from tests.support.product import free_port
from tests.support.remote import Remote


def test_visitors_and_the_admin_come_through_nginx_over_tls(scavo, tmp_path):
    scavo.configure('[web]\ntrusted_proxies = ["127.0.0.1"]')
    scavo.index({"/": page("Fees")})
    set_password(scavo.home, PASSWORD)
    authority, context, port = trustme.CA(), ssl.create_default_context(), free_port()
    authority.configure_trust(context)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "both.pem")
    certificates = "/etc/letsencrypt/live/search.example.org"
    with scavo.serving("--no-worker", "--processes=1") as address:
        ours = {
            "listen 80": f"listen 127.0.0.1:{free_port()}",
            "listen 443": f"listen 127.0.0.1:{port}",
            "http://127.0.0.1:8080": address.rstrip("/"),
            **{f"{certificates}/{name}.pem": tmp_path / "both.pem" for name in ("fullchain", "privkey")},
        }
        with nginx("one-machine/nginx.conf", port, ours):
            visitor = Remote(f"https://127.0.0.1:{port}/", context)
            assert hits(parsed(visitor.get("/search?q=fees"))) == ["/"]
            feed = visitor.get("/feed.atom?q=fees", {"X-Forwarded-Prefix": "/forged"}).text
            assert f"{visitor.address}feed.atom" in feed
            assert "Dashboard" in text_of(Admin(visitor).press("/", "Sign in", password=PASSWORD))
            assert [cookie.secure for cookie in visitor.cookies] == [
                True,
                True,
            ]  # the session, and the known browser
