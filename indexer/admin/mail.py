"""Sends the digests by SMTP: when one has news, or as a reminder."""

import os
import smtplib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from indexer.admin.checks import CheckResult
from indexer.admin.notices import Digest, Owners, check_notice, digests
from indexer.certificates import client_context
from indexer.config.settings import Settings
from indexer.config.web import MailSettings
from indexer.errors import ScavoError
from indexer.store import notices
from indexer.store.database import Store

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_PASSWORD = "SCAVO_MAIL_PASSWORD"
_DAY = 86400
RETRY_SECONDS = 300


def due_digests(store: Store, settings: Settings, again: bool = False) -> list[Digest]:
    """Also forgets what has ended since it was mailed, so that it is news if it comes back."""
    # An hour early, or a daily run would miss the day by seconds.
    long_ago = time.time() - settings.mail.repeat_days * 86400 + 3600
    current = digests(store, settings)
    lasting = {digest.address: digest.fingerprints for digest in current}
    sent = _forget(store, lambda address, matters: matters - lasting.get(address, set()))
    due = [
        digest
        for digest in current
        if again
        or (last := sent.get(digest.address)) is None
        or last.at < long_ago
        or digest.fingerprints - last.matters
    ]
    if not due:
        _note_failure(store, None)
    return due


def note_checks(store: Store, mail: MailSettings, results: list[CheckResult]) -> bool:
    """Forgets that the checks which pass were mailed. Returns whether someone must now be told of one that fails."""
    passing = {check_notice(result).fingerprint for result in results if result.passed}
    sent = _forget(store, lambda _, matters: matters & passing)
    told, owners = {address: last.matters for address, last in sent.items()}, Owners(mail)
    # While mail fails, its next try takes the news along.
    return not mail_failure(store) and any(
        check_notice(result).fingerprint not in told.get(address.lower(), ())
        for result in results
        if not result.passed
        for address in owners.of(result.check.url)
    )


def _forget(store: Store, ended_of: Callable[[str, set[int]], set[int]]) -> dict[str, notices.Sent]:
    """Forgets some of the matters of each address's last mail. Returns those mails as they were."""
    with store.reading() as connection:
        sent = notices.last_sent(connection)
    for address, last in sent.items():
        if ended := ended_of(address, last.matters):
            with store.writing() as connection:
                notices.forget_matters(connection, address, ended)
    return sent


def mail_failure(store: Store) -> notices.MailFailure | None:
    """Why the last try failed, if it did."""
    with store.reading() as connection:
        return notices.failure(connection)


def seconds_between_runs(store: Store) -> float:
    """A day. After a failure it is a few minutes, and twice as long after each further one."""
    failure = mail_failure(store)
    return min(_DAY, RETRY_SECONDS << min(failure.tries - 1, 20)) if failure else _DAY


def _note_failure(store: Store, problem: str | None) -> None:
    if problem or mail_failure(store):
        with store.writing() as connection:
            notices.note_failure(connection, problem)


def send_digests(store: Store, mail: MailSettings, due: list[Digest]) -> Iterator[str]:
    """Yields each address as its digest is sent. One that is refused costs the others nothing."""
    try:
        yield from _send(store, mail, due)
    except ScavoError as error:
        _note_failure(store, str(error))
        raise
    _note_failure(store, None)


def _send(store: Store, mail: MailSettings, due: list[Digest]) -> Iterator[str]:
    refused = []
    with _connected(mail) as server:
        for digest in due:
            try:
                server.send_message(_message(mail, digest))
            except (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError) as error:
                refused.append(f"{digest.address} ({_cause(error)})")
                if server.sock is None:  # after a 421, the server has gone
                    break
            else:
                with store.writing() as connection:
                    notices.note_sent(connection, digest.address, digest.fingerprints)
                yield digest.address
    if refused:
        raise ScavoError(f"{mail.host} refused the mail for {', '.join(refused)}.")


def _cause(error: Exception) -> str:
    """The server's answer as it sent it, where smtplib would print a tuple of bytes."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        error = smtplib.SMTPResponseException(*next(iter(error.recipients.values())))
    if not isinstance(error, smtplib.SMTPResponseException):
        return str(error)
    text = (
        error.smtp_error if isinstance(error.smtp_error, str) else error.smtp_error.decode(errors="replace")
    )
    return f"it answered {error.smtp_code} {''.join(filter(str.isprintable, text))[:300]}"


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
        raise ScavoError(f"Cannot send mail through {mail.host}, port {port}: {_cause(error)}") from error
