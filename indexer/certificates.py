"""Finds the certificate authorities that this machine trusts."""

import ssl
from pathlib import Path
from typing import NamedTuple

import certifi


class Roots(NamedTuple):
    """Where OpenSSL finds authorities: in one PEM file, and in a folder of files that are named by hash."""

    file: str | None
    folder: str | None = None


def public_roots() -> Roots:
    """The system's authorities, or Mozilla's if OpenSSL finds none, as on a Mac, which has them in its keychain.

    Mozilla's are never added to the system's, since an administrator may have taken some out on purpose.
    """
    paths = ssl.get_default_verify_paths()
    file = paths.cafile if paths.cafile and _holds_certificates(paths.cafile) else None
    folder = paths.capath if paths.capath and any(Path(paths.capath).glob("*.0")) else None
    return Roots(file, folder) if file or folder else Roots(certifi.where())


def _holds_certificates(file: str) -> bool:
    try:
        return b"CERTIFICATE-----" in Path(file).read_bytes()
    except OSError:
        return False


def client_context() -> ssl.SSLContext:
    """A context for the standard library's clients, which trusts the public roots."""
    file, folder = public_roots()
    return ssl.create_default_context(cafile=file, capath=folder)
