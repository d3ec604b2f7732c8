"""Sends the digests by SMTP: when one has news, or as a reminder."""

import os
import smtplib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from indexer.admin.notices import Digest, digests
from indexer.certificates import client_context
from indexer.config.settings import Settings
from indexer.config.web import MailSettings
from indexer.errors import ScavoError
from indexer.store import notices
from indexer.store.database import Store

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_PASSWORD = "SCAVO_MAIL_PASSWORD"


def due_digests(store: Store, settings: Settings, again: bool = False) -> list[Digest]:
    # An hour early, or a daily run would miss the day by seconds.
    long_ago = time.time() - settings.mail.repeat_days * 86400 + 3600
    with store.reading() as connection:
        sent = {} if again else notices.last_sent(connection)
    return [
        digest
        for digest in digests(store, settings)
        if (last := sent.get(digest.address)) is None
        or last.at < long_ago
        or digest.fingerprints - last.matters
    ]


def send_digests(store: Store, mail: MailSettings, due: list[Digest]) -> Iterator[str]:
    """Yields each address as its digest is sent. One that is refused costs the others nothing."""
    refused = []
    with _connected(mail) as server:
        for digest in due:
            try:
                server.send_message(_message(mail, digest))
            except (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError) as error:
                refused.append(f"{digest.address} ({error})")
            else:
                with store.writing() as connection:
                    notices.note_sent(connection, digest.address, digest.fingerprints)
                yield digest.address
    if refused:
        raise ScavoError(f"{mail.host} refused the mail for {', '.join(refused)}.")


def _message(mail: MailSettings, digest: Digest) -> EmailMessage:
    message = EmailMessage()
    message["From"] = mail.sender
    message["To"] = digest.address
    message["Subject"] = digest.subject
    message["Date"] = formatdate()
    message["Message-ID"] = make_msgid(domain=mail.sender.partition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(digest.text, cte="quoted-printable")
    return message


@contextmanager
def _connected(mail: MailSettings) -> Iterator[smtplib.SMTP]:
    port = mail.port or _PORTS[mail.security]
    context = client_context()
    if mail.user and _PASSWORD not in os.environ:
        raise ScavoError(f"`mail.user` is set, but the environment variable {_PASSWORD} is not.")
    try:
        with (
            smtplib.SMTP_SSL(mail.host, port, timeout=30, context=context)
            if mail.security == "tls"
            else smtplib.SMTP(mail.host, port, timeout=30)
        ) as server:
            if mail.security == "starttls":
                server.starttls(context=context)
            if mail.user:
                server.login(mail.user, os.environ[_PASSWORD])
            yield server
    except (OSError, UnicodeError) as error:  # smtplib's own errors are OSErrors
        raise ScavoError(f"Cannot send mail through {mail.host}, port {port}: {error}") from error
