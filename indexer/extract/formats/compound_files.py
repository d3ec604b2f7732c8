"""Tells Outlook's messages from the other compound files, which are old Word, Excel and PowerPoint files."""

from io import BytesIO


def is_outlook_message(body: bytes) -> bool:
    from olefile import OleFileIO  # late, since most sites have no such file

    try:
        with OleFileIO(BytesIO(body)) as file:
            return bool(file.exists("__properties_version1.0"))
    except (OSError, ValueError):
        return False
