"""Digests by mail, against a real SMTP server on loopback."""

# ruff: noqa: F811
import ssl
from datetime import date
from html import escape

import pytest
import trustme
from aiosmtpd.smtp import AuthResult
from hypothesis import given
from hypothesis import strategies as st

from indexer.admin.notices import notification_date
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.mail import post  # noqa: F401
from tests.support.pages import MARKUP
from tests.support.product import ORIGIN


def tagged(title, **tags):
    head = "".join(
        f'<meta name="{name.replace("_", "-")}" content="{escape(text)}">' for name, text in tags.items()
    )
    return page(title, f"All about {title}", head=head)


def test_each_owner_gets_one_digest_and_hears_again_only_of_news(scavo, post):
    postbox = post("""
        stale_days = 365
        owner = [
            {url = "example.org/law", address = "law@example.org"},
            {url = "example.org/law/archive", address = "archive@example.org", stale_days = 0},
        ]
        check = [{query = "tuition", url = "example.org/law/fees"}, {query = "fees", url = "example.org/law/fees"}]
    """)
    old = {
        path: tagged(path, date="2011-01-01")
        for path in ("/law/fees", "/law/a", "/law/archive/b", "/law-old/c")
    }
    scavo.index(old | {"/fresh": tagged("Fresh", date=date.today().isoformat())})  # noqa: DTZ011
    assert "To: law@example.org" in run(scavo, "notify", "--dry-run")
    assert not postbox.take()
    run(scavo, "notify")
    mails = postbox.take()
    assert mails.keys() == {"law@example.org", "web@example.org"}
    assert "Pages not updated for a long time (2)" in mails["law@example.org"]
    assert (
        "“tuition” should show example.org/law/fees in the top 3: it is not found."
        in mails["law@example.org"]
    )
    assert "“fees”" not in mails["law@example.org"]
    assert mails["web@example.org"].count(ORIGIN) == 1

    assert "No owner has anything new" in run(scavo, "notify")
    scavo.index({"/history": tagged("History", date="2012-01-01")})
    run(scavo, "notify")
    assert postbox.take().keys() == {"web@example.org"}


def test_a_page_can_send_reminders_only_within_the_allowed_domains_and_only_as_text(scavo, post):
    postbox = post('page_domains = ["example.org"]')

    def reminder(to, when="8/28/1995", subject="Update me"):
        return tagged(to + when, htdig_email=to, htdig_notification_date=when, htdig_email_subject=subject)

    scavo.index(
        {
            "/due": reminder(
                "Pat@Example.org, x@elsewhere.example", subject=f"{MARKUP}\r\nBcc: y@elsewhere.example"
            ),
            "/later": reminder("later@example.org", "2999-01-01"),
            "/garbled": reminder("lee@example.org", "soon"),
            "/tricks": reminder(
                'a@example.org.elsewhere.example, b%elsewhere.example@example.org, "c@d"@example.org'
            ),
        }
    )
    run(scavo, "notify")
    assert "elsewhere" not in str(postbox.messages["pat@example.org"].items())
    mails = postbox.take()
    assert mails.keys() == {"pat@example.org", "lee@example.org", "web@example.org"}
    assert f"due 1995-08-28: {MARKUP} Bcc:" in mails["pat@example.org"]
    assert "'soon' is no date" in mails["lee@example.org"]
    assert "/tricks" in mails["web@example.org"]


@given(st.dates(date(1970, 1, 1), date(2069, 12, 31)), st.sampled_from(["/", "-", ". ", " "]))
def test_notification_dates_are_read_as_htdig_reads_them(day, mark):
    orders = ["%Y|%m|%d", "%m|%d|%Y", "%m|%d|%y"]
    if day.day > 12:
        orders.append("%d|%m|%Y")
    assert {notification_date(day.strftime(order).replace("|", mark)) for order in orders} == {day}


def test_a_refused_address_costs_the_others_nothing_and_is_tried_again(scavo, post):
    postbox = post('stale_days = 1\nowner = [{url = "example.org/a", address = "departed@example.org"}]')
    scavo.index({path: tagged(path, date="2011-01-01") for path in ("/a", "/b")})
    for _ in range(2):
        assert "departed@example.org" in run(scavo, "notify", status=1)
    assert postbox.take().keys() == {"web@example.org"}


def test_mail_is_off_until_configured(scavo):
    scavo.index({"/a": tagged("A", date="2011-01-01")})
    assert "nobody to write to" in run(scavo, "notify", "--dry-run", status=1)
    assert "Mail is off" in run(scavo, "notify", status=1)


def test_mail_never_falls_back_to_plain_text(scavo, post):
    scavo.index({"/a": tagged("A", date="2011-01-01")})
    postbox = post("stale_days = 1", "starttls")
    assert "STARTTLS" in run(scavo, "notify", status=1)
    assert not postbox.take()


@pytest.mark.filterwarnings(
    "ignore:Session.login_data is deprecated", "ignore:Requiring AUTH while not requiring TLS"
)
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_it_signs_in_over_checked_tls(scavo, post, monkeypatch, tmp_path, security):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    postbox = post(
        'stale_days = 1\nuser = "scavo"',
        security,
        **(
            {"tls_context": context}
            if security == "starttls"
            else {"ssl_context": context, "auth_require_tls": False}
        ),
        auth_required=True,
        authenticator=lambda *given: AuthResult(
            success=tuple(given[-1]) == (b"scavo", b"stamp"), handled=False
        ),
    )
    scavo.index({"/a": tagged("A", date="2011-01-01")})
    assert "SCAVO_MAIL_PASSWORD" in run(scavo, "notify", status=1)
    monkeypatch.setenv("SCAVO_MAIL_PASSWORD", "stamp")
    assert "certificate verify failed" in run(scavo, "notify", status=1)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("SCAVO_MAIL_PASSWORD", "wrong")
    assert "it answered 535" in run(scavo, "notify", status=1)
    monkeypatch.setenv("SCAVO_MAIL_PASSWORD", "stamp")
    run(scavo, "notify")
    assert postbox.take().keys() == {"web@example.org"}
