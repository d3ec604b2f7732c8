"""Zip archives and saved mail."""

import struct
import zipfile
from base64 import encodebytes
from io import BytesIO
from quopri import encodestring

import compressed_rtf
import pytest

from indexer.config.reading import SiteTextSettings
from indexer.extract import unpacking
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from indexer.model.visit import Outcome
from tests.support.messages import compound_file, message, outlook_storage
from tests.support.product import ORIGIN
from tests.support.samples import archive, docx, pdf

WORD = docx("<w:p><w:r><w:t>cloister</w:t></w:r></w:p>")
SEPTEMBER_15 = 1789430400


def visit(name, body, content_type="", **rules):
    return extract(Source(f"{ORIGIN}/{name}", bytes(body), content_type, SiteTextSettings(**rules)))


def content(*arguments, **rules):
    return unpack_content(visit(*arguments, **rules).copy.content)


def text(*arguments, **rules):
    return "\n".join(passage.text for passage in content(*arguments, **rules).passages)


def with_stated_size(body, size):
    """An archive of one file, whose directory gives that size."""
    at = body.rindex(b"PK\x01\x02") + 24
    return body[:at] + struct.pack("<I", size) + body[at + 4 :]


def test_an_archive_is_found_by_the_names_and_the_text_of_its_files(scavo):
    inner = archive({"notes.txt": "refectory"})
    files = {"plans/a.pdf": pdf("belfry"), "b.docx": WORD, "more.zip": inner, "gargoyle.jpg": "JFIF"}
    scavo.index({"/pack.zip": archive(files)}, content_type="application/zip")
    assert scavo.found("type:zip belfry cloister refectory gargoyle plans") == {"/pack.zip"}
    assert scavo.search("belfry").hits[0].link.partition("#:~:")[0] == f"{ORIGIN}/pack.zip"


def test_an_archive_hides_what_a_folder_would():
    files = {".env": "secret", "__MACOSX/a.txt": "fork", "key.pem": "secret", "../up.txt": "shown"}
    files |= {"a.csv": "secret", "a.html": "<meta name=robots content=noindex>secret"}
    files |= {"b.html": "<meta name=robots content=nosnippet>secret", "c.html": "<div data-nosnippet>secret"}
    names = "key.pem\nup.txt\nshown\na.csv\na.html\nb.html\nc.html"
    assert text("a.zip", archive(files), skip_types=("csv",)) == names


def test_a_damaged_file_in_an_archive_costs_only_itself():
    body = archive({"a.pdf": "%PDF-1.4", "b.txt": "belfry"})
    assert "belfry" in text("a.zip", body)
    assert visit("a.zip", body).reason == "a file in it was not read: a.pdf: it is damaged"


def test_an_encrypted_archive_is_found_by_its_names():
    body = bytearray(archive({"salaries.txt": "secret"}))
    body[body.rindex(b"PK\x01\x02") + 8] |= 1
    assert text("a.zip", body) == "salaries.txt"
    assert "needs a password" in visit("a.zip", body).reason


def test_names_in_utf8_are_read_without_their_flag():
    body = archive({"caf__.txt": "x"}).replace(b"caf__", "café".encode())
    assert text("a.zip", body) == "café.txt\nx"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (with_stated_size(archive({"a.txt": "x"}), 2**31), "unpack to more than 128 MB"),
        (archive({"in.zip": with_stated_size(archive({"a.txt": "x"}), 2**31)}), "unpack to more than 128 MB"),
        (archive({"a.docx": with_stated_size(WORD, 2**29)}), "unpack to more than 128 MB"),
        (archive({f"{n}.zip": archive({str(m): "" for m in range(80)}) for n in range(80)}), "5,000 files"),
    ],
    ids=["large", "large inside", "large Office file", "many"],
)
def test_a_bomb_is_refused_by_what_it_states(body, reason):
    assert reason in visit("a.zip", body).reason
    assert text("a.zip", body) == ""


def test_a_file_that_is_larger_than_it_states_is_not_read():
    body = with_stated_size(archive({"a.txt": "belfry " * 100_000}), 70)
    assert (text("a.zip", body), visit("a.zip", body).reason[-13:]) == ("a.txt", "it is damaged")


def test_archives_are_opened_only_so_deep():
    body = archive({"a.txt": "belfry"})
    for _ in range(unpacking.MAX_DEPTH):
        assert "belfry" in text("a.zip", body)
        body = archive({"in.zip": body})
    assert "belfry" not in text("a.zip", body)
    assert "deep" in visit("a.zip", body).reason


def test_other_methods_of_compression_are_read():
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_LZMA) as packed:
        packed.writestr("a.txt", "belfry")
    assert text("a.zip", file.getvalue()) == "a.txt\nbelfry"


def test_an_office_file_that_is_served_as_an_archive_is_an_office_file():
    assert content("download?id=7", WORD, "application/zip").type == "docx"
    assert visit("a.jar", archive({"a.txt": "x"}), "application/zip").outcome is Outcome.SKIPPED


def test_a_message_is_found_by_its_people_text_and_attachments(scavo):
    forwarded = message("Fwd", "refectory", attachments={"b.docx": WORD})
    attachments = {"plan.pdf": pdf("belfry"), "old.eml": forwarded}
    people = {"To": "Zoë Reed <zoe@example.org>", "Bcc": "hidden@example.org"}
    mail = message("Café menu", "crypt", None, attachments, Date="Tue, 15 Sep 2026 12:00:00 +0200", **people)
    scavo.index({"/a.eml": bytes(mail)}, content_type="text/plain")
    (hit,) = scavo.search("quill zoë crypt plan belfry refectory cloister").hits
    assert (hit.type, hit.title, hit.date) == ("eml", "Café menu", "2026-09-15")
    assert scavo.found("hidden") == set()


def test_a_message_in_two_forms_is_read_once_and_its_links_are_not_followed():
    mail = message(
        "Hi",
        "crypt",
        "<meta name=robots content=noindex><p>crypt <a href=https://example.org/unsubscribe>stop</a>",
    )
    assert text("a.eml", mail) == "Hi\nFrom: Ann Quill <ann@example.org>\ncrypt stop"
    assert visit("a.eml", mail).links == ()


@pytest.mark.parametrize(
    "body",
    [
        b"Subject: =?iso-8859-1?q?Caf=E9?=\nContent-Type: text/plain; charset=latin1\n\ncr\xe8me",
        "Subject: Café\r\nFrom: <<a@\r\nDate: soon\r\n\r\ncrème".encode(),
        "Subject: Café\nContent-Type: text/plain; charset=unknown\n\ncrème".encode(),
        "\nFrom ann Tue Sep 15\nSubject: Café\n\ncrème".encode(),
        "Subject: Café\nContent-Transfer-Encoding: base64\n\nY3LDqG1l".encode("utf-8-sig"),
        "Subject: Café\n\ncrème".encode("utf-16"),
        "Subject: Café \nContent-Transfer-Encoding: base64 \n\nY3LDqG1l ".encode(),
        "Subject: Café\n\ncrème\0".encode(),
    ],
)
def test_messages_are_read_as_programs_really_save_them(body):
    assert (content("a.eml", body).title, text("a.eml", body).split("\n")[-1]) == ("Café", "crème")


def test_a_message_is_known_without_its_name():
    assert content("get?id=7", message("Hi", "crypt"), "application/octet-stream").type == "eml"


def test_a_cut_message_says_so():
    whole = bytes(message("Hi", "crypt", attachments={"a.pdf": pdf("belfry")}))
    assert visit("a.eml", whole[:-200]).reason == "it is cut short"


def test_a_message_of_too_many_parts_is_refused():
    body = b"Content-Type: multipart/mixed; boundary=b\n" + b"\n--b\nContent-Type: text/plain\n\nx" * 5001
    assert visit("a.eml", body).reason == "it has more than 5,000 parts"


def test_an_encrypted_message_says_so():
    body = b"Subject: Hi\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAG"
    assert "encrypted" in visit("a.eml", body).reason


def test_an_outlook_message_is_read_with_its_attachments():
    sent = struct.pack("<HH4xQ", 0x40, 0x39, (SEPTEMBER_15 + 11644473600) * 10**7)
    inner = outlook_storage({"0037001F": "Fwd", "1000001F": "refectory"}, is_inner=True)
    own = {"0037001F": "Café", "0C1A001F": "Ann", "0E04001F": "Zoë", "0E02001F": "Bcc", "1000001F": "crypt"}
    attachments = {"3707001F": "plan.pdf", "37010102": pdf("belfry")}, {"3701000D": inner}
    body = compound_file(outlook_storage(own, *attachments, fixed=sent))
    assert text("get?id=7", body) == "Café\nFrom: Ann\nTo: Zoë\ncrypt\nplan.pdf\nbelfry\nFwd\nrefectory"
    assert (content("a.msg", body).title, visit("a.msg", body).copy.date) == ("Café", SEPTEMBER_15)
    assert visit("a.msg", body[:-600]).reason.startswith("it is cut short")


@pytest.mark.parametrize(
    "body",
    [
        {"1000001E": "склеп".encode("cp1251")},
        {"10130102": "<meta charset=utf-8><p>склеп".encode()},
        {"10090102": compressed_rtf.compress(rb"{\rtf1\ansi\ansicpg1251 \'f1\'ea\'eb\'e5\'ef}")},
    ],
)
def test_an_outlook_message_may_hold_its_text_in_other_forms(body):
    code_page = struct.pack("<HH4xQ", 3, 0x3FFD, 1251)
    assert text("a.msg", compound_file(outlook_storage(body, fixed=code_page))) == "склеп"


def test_a_programs_message_catalogue_is_no_mail():
    assert visit("de.msg", b"namespace eval ::tk {}").outcome is Outcome.SKIPPED


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("alternative", "\nbelfry cloister", "Content-Type: text/html\n\n"),
        ("alternative", "\nbelfry", "Content-Disposition: attachment; filename=a.txt\n\ncloister"),
        ("mixed", "\nbelfry", "Content-Type: text/plain; name*\n\ncloister"),
    ],
)
def test_an_odd_part_of_a_message_costs_no_text(kind, first, second):
    body = f"Content-Type: multipart/{kind}; boundary=x\n\n--x\n{first}\n--x\n{second}\n--x--\n"
    assert {"belfry", "cloister"} <= set(text("a.eml", body.encode()).split())


@pytest.mark.parametrize("name", ["", "; name=old.eml", '; name="Fwd: plans"'])
@pytest.mark.parametrize(
    ("encoding", "encode"), [("BASE64", encodebytes), ("quoted-printable", encodestring)]
)
def test_an_attached_message_is_read_in_any_transfer_encoding(name, encoding, encode):
    inner = bytes(message("Plans", "The belfry café", attachments={"b.docx": WORD}))
    part = f"Content-Type: message/rfc822{name}\nContent-Transfer-Encoding: {encoding}\n\n{encode(inner).decode()}"
    body = f"Content-Type: multipart/mixed; boundary=x\n\n--x\n\nSee below\n--x\n{part}\n--x--\n"
    assert {"below", "Plans", "café", "cloister"} <= set(text("a.eml", body.encode()).split())
