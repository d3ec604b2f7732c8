"""A real SMTP server on loopback."""

from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.product import free_port

_BUSY = "421 Try later"


class Postbox:
    def __init__(self):
        self.messages = {}
        self.is_busy_at = None
        """The command that is answered with 421."""

    async def handle_MAIL(self, server, session, envelope, address, options):  # noqa: N802
        if self.is_busy_at == "MAIL":
            return _BUSY
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if self.is_busy_at == "RCPT":
            return _BUSY
        if address.startswith("departed@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.is_busy_at == "DATA":
            return _BUSY
        (address,) = envelope.rcpt_tos
        assert address not in self.messages
        self.messages[address] = message_from_bytes(envelope.content, policy=policy.default)
        return "250 OK"

    def take(self):
        taken, self.messages = self.messages, {}
        assert {message.get_content_type() for message in taken.values()} <= {"text/plain"}
        return {address: message.get_content() for address, message in taken.items()}


@pytest.fixture
def post(scavo):
    """Starts a mail server, and points Scavo at it."""
    servers = []

    def start(toml, security="none", **options):
        servers.append(server := Controller(Postbox(), hostname="127.0.0.1", port=free_port(), **options))
        server.start()
        scavo.configure(
            f'[mail]\nhost = "127.0.0.1"\nport = {server.port}\nsecurity = "{security}"\n'
            f'sender = "search@example.org"\nadmin = "web@example.org"\n{toml}'
        )
        return server.handler

    yield start
    for server in servers:
        server.stop()
