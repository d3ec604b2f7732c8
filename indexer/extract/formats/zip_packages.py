"""Opens the zip archives that Office, OpenDocument and EPUB files are."""

from io import BytesIO
from zipfile import BadZipFile, ZipFile

from indexer.errors import UnreadableError
from indexer.extract.file_types import stated_type

MAX_UNPACKED_MB = 1024
_OFFICE_FOLDERS = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}


def open_package(body: bytes) -> ZipFile:
    """Opens an archive unless it unpacks too large. `zipfile` reads no more of a member than its stated size."""
    package = ZipFile(BytesIO(body))
    if sum(member.file_size for member in package.infolist()) > MAX_UNPACKED_MB << 20:
        raise UnreadableError(f"it unpacks to more than {MAX_UNPACKED_MB} MB")
    return package


def unpacked_size(body: bytes) -> int:
    """That of a package's parts that grow much when unpacked, as text does and pictures do not; 0 if it is none."""
    if not body.startswith(b"PK\x03\x04"):
        return 0
    with ZipFile(BytesIO(body)) as package:
        members = package.infolist()
    return sum(each.file_size for each in members if each.file_size > 2 * each.compress_size)


def package_type(body: bytes) -> str:
    """The type of document in an archive; empty for a plain or a broken archive."""
    try:
        with ZipFile(BytesIO(body)) as package:
            names = package.namelist()
            if "mimetype" in names:
                with package.open("mimetype") as member:
                    return stated_type("", member.read(100).decode("latin-1").removesuffix("-template"))
    except (BadZipFile, RuntimeError):
        return ""
    folders = (name.partition("/")[0] for name in names) if "[Content_Types].xml" in names else ()
    return next((_OFFICE_FOLDERS[folder] for folder in folders if folder in _OFFICE_FOLDERS), "")
