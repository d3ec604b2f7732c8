"""OCR in the background: what is read, what is read only once, who finds it, and a Tesseract that is absent."""

import os
import shutil
import time

import pytest

from indexer.enrich import run as enriching
from indexer.enrich import tesseract
from indexer.enrich.queue import Progress
from indexer.errors import ScavoError
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import rebuild
from indexer.jobs.post_crawl import scans_hint
from indexer.model.visit import Outcome, Visit
from indexer.store import scans
from indexer.store.enrichments import Task
from tests.support.commands import run
from tests.support.jobs import worker
from tests.support.loopback import page
from tests.support.messages import message
from tests.support.model import enrich
from tests.support.pdfs import PICTURE, drawn, picture_of, scanned_pdf, tiff, typed
from tests.support.product import ORIGIN, outside_data, wait_for
from tests.support.samples import archive

TESSERACT = shutil.which("tesseract")
pytestmark = pytest.mark.skipif(TESSERACT is None, reason="Tesseract is not on the PATH")
DOGS = "Dogs and cats are forbidden in the library"
SCAN, URL = scanned_pdf(DOGS), f"{ORIGIN}/a.pdf"


def read(scavo, waiting=lambda *_: None):
    """Returns the number of pages that Tesseract was given."""
    return enriching.enrich(scavo.store, scavo.settings, Progress(print, waiting)).scans


@pytest.fixture
def waiting_scan(scavo):
    scavo.index({"/a.pdf": SCAN})
    return scavo


@pytest.fixture
def scanned(waiting_scan):
    assert read(waiting_scan) == 1
    return waiting_scan


@pytest.fixture
def wrap(tmp_path, monkeypatch):
    """Puts a script before the real Tesseract."""
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def write(line):
        (tmp_path / "tesseract").write_text(f'#!/bin/sh\n{line}\nexec {TESSERACT} "$@"\n')
        (tmp_path / "tesseract").chmod(0o755)

    return write


def test_only_the_scanned_page_is_read_and_a_hit_opens_there(scavo):
    scavo.index({"/a.pdf": drawn(typed("Agenda"), PICTURE, typed("Appendix"), picture=picture_of(DOGS))})
    assert scavo.found("forbidden") == set()
    assert read(scavo) == 1
    links = [scavo.search(word).hits[0].link for word in ("agenda", "forbidden", "appendix")]
    assert links[1:] == [f"{URL}#page=2", f"{URL}#page=3"]
    assert "All scanned pages have been read." in run(scavo, "why", URL)


def test_the_pages_of_a_fax_are_read(scavo):
    pages = [picture_of(text).resize((1200, 150)).convert("1", dither=0) for text in ("Cover sheet", DOGS)]
    scavo.index({"/fax.tif": tiff(*pages, compression="group4", dpi=(204, 98))}, content_type="image/tiff")
    assert read(scavo) == 2
    (hit,) = scavo.search("type:tif forbidden").hits
    assert hit.link == f"{ORIGIN}/fax.tif#page=2"


def test_a_scan_is_read_inside_a_message_inside_an_archive(scavo):
    forwarded = message(
        "Fwd", "See this", attachments={"old.eml": message("Scan", "", None, {"a.pdf": SCAN})}
    )
    scavo.index({"/mail.zip": archive({"note.txt": "belfry", "a.eml": bytes(forwarded)})}, content_type="")
    assert read(scavo) == 1
    assert scavo.found("belfry forbidden") == {"/mail.zip"}


def test_a_cut_tiff_is_not_read():
    visit = extract(Source(f"{ORIGIN}/a.tif", tiff(picture_of(DOGS))[:-999], ""))
    assert (visit.reason, visit.copy.scans_id) == ("it is cut short", None)


@pytest.mark.parametrize("share", [0.2, 0.5, 0.7, 0.9])
def test_a_tiff_that_is_cut_in_any_page_counts_as_unread(share):
    whole = tiff(*map(picture_of, "abc"), compression="tiff_lzw")
    assert extract(Source(f"{ORIGIN}/a.tif", whole[: int(share * len(whole))], "")).is_unread


def test_a_rebuild_and_a_recrawl_keep_the_text_and_read_nothing_again(scanned):
    scanned.configure(f'[[site]]\nurl = "{ORIGIN}"\ntext.drop = "aside"')
    rebuild(scanned.store, scanned.settings)
    scanned.index({"/a.pdf": SCAN, "/copy.pdf": SCAN})
    assert scanned.search("forbidden").total == 1
    assert not enriching.has_scan_work(scanned.store)


def test_the_same_picture_in_another_file_is_not_read_again(scanned):
    scanned.index({"/a.pdf": scanned_pdf(DOGS, properties="/Title(House rules)")})
    assert read(scanned) == 0
    assert scanned.found("forbidden house") == {"/a.pdf"}


def test_a_new_version_of_tesseract_reads_again_while_the_old_text_stays(scanned, wrap):
    wrap('[ "$1" = --version ] && echo tesseract 9.0 && exit')
    assert "wait for OCR: 1," in run(scanned, "status")
    assert scanned.found("forbidden") == {"/a.pdf"}
    assert (read(scanned), read(scanned)) == (1, 0)


def test_the_text_goes_with_the_file_that_had_it(scanned):
    scanned.index({"/a.pdf": scanned_pdf("Bicycles are welcome")})
    assert scanned.found("forbidden") == set()


def test_the_text_follows_privacy_closing_removal_and_undo(scanned):
    def seen():
        return tuple(bool(scanned.found("forbidden", private=private)) for private in (False, True))

    scanned.index({"/a.pdf": SCAN}, private=True)
    assert seen() == (False, True)
    scanned.index({"/a.pdf": Visit(URL, Outcome.CLOSED, "it asks to sign in")})
    assert seen() == (False, False)
    scanned.index({"/a.pdf": SCAN})
    assert seen() == (True, True)
    run(scanned, "remove", URL)
    assert seen() == (False, False)
    run(scanned, "undo", "1")
    assert (seen(), read(scanned)) == ((True, True), 0)


def test_a_closed_scan_is_not_read_until_it_opens(waiting_scan):
    waiting_scan.index({"/a.pdf": Visit(URL, Outcome.CLOSED, "it asks to sign in")})
    assert read(waiting_scan) == 0
    waiting_scan.index({"/a.pdf": Visit(URL, Outcome.UNCHANGED)})
    assert read(waiting_scan) == 1


def test_the_text_of_a_removed_file_is_deleted_when_undo_ends(scanned):
    run(scanned, "remove", URL)
    scans_id, kept = extract(Source(URL, SCAN, "")).copy.scans_id, []
    with scanned.store.writing() as connection:
        for days in (0, 89, 91):
            scans.expire(connection, time.time() + days * 86400)
            kept.append(bool(scans.texts(connection, scans_id)))
    assert kept == [True, True, False]


def test_a_backup_holds_the_text(scanned, tmp_path):
    run(scanned, "backup", tmp_path / "backup.zip")
    other = type(scanned)(tmp_path / "other")
    run(other, "restore", tmp_path / "backup.zip")
    assert (other.found("forbidden"), read(other)) == ({"/a.pdf"}, 0)


def test_without_tesseract_it_says_how_many_wait_and_what_to_install(waiting_scan, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert not enriching.has_work(waiting_scan.store, waiting_scan.settings)
    said = [run(waiting_scan, *command) for command in (["status"], ["why", URL], ["enrich"])]
    for text in (*said, scans_hint(waiting_scan.store)[0]):
        assert "wait for OCR: 1, in 1 file." in text
        assert "apt install tesseract-ocr" in text


def test_a_broken_tesseract_is_reported_and_costs_no_page(waiting_scan, wrap):
    wrap('[ "$2" = stdout ] && echo no data >&2 && exit 1')
    with pytest.raises(ScavoError, match="even a blank page"):
        read(waiting_scan)
    assert "no data" in run(waiting_scan, "status")
    wrap("")
    assert read(waiting_scan) == 1


def test_a_page_that_crashes_tesseract_waits_for_a_rebuild(waiting_scan, wrap):
    wrap('[ "$2" = stdout ] && [ $(wc -c < "$1") -gt 9999 ] && exit 139')
    assert (read(waiting_scan), read(waiting_scan)) == (1, 0)
    assert "OCR failed on: 1 (tesseract failed (status 139))" in run(waiting_scan, "status")
    rebuild(waiting_scan.store, waiting_scan.settings)
    assert enriching.has_work(waiting_scan.store, waiting_scan.settings)


def test_scans_are_read_although_the_model_cannot_be_had(waiting_scan, monkeypatch, tmp_path):
    monkeypatch.setenv("SCAVO_MODEL", str(tmp_path))
    with pytest.raises(ScavoError):
        read(waiting_scan)
    assert waiting_scan.found("forbidden") == {"/a.pdf"}


@pytest.mark.slow
def test_the_quick_stage_comes_before_and_after_the_scans(waiting_scan, monkeypatch):
    monkeypatch.delenv("SCAVO_MODEL")
    waiting_scan.index({"/fees": page("Fees", "Tuition is due in May.")})
    assert enrich(waiting_scan, quick=True) == 2
    assert waiting_scan.found("forbidden") == set()
    waiting_scan.index({"/rooms": page("Rooms", "Students share a room.")})
    tasks = []
    read(waiting_scan, lambda task, _: tasks.append(task))
    assert tasks[::2] == [Task.QUICK, Task.SCANS, Task.QUICK]
    assert waiting_scan.ranked("may I bring my pet", mode="best")[0] == "/a.pdf"


@pytest.mark.slow
def test_the_worker_reads_scans_with_meaning_off(waiting_scan):
    with worker(waiting_scan):
        wait_for(lambda: waiting_scan.found("forbidden"))


@pytest.mark.slow
def test_a_lacking_language_is_named_and_only_its_pages_are_read_again(scavo, wrap):
    if "deu" not in tesseract.installed().languages:
        pytest.skip("Tesseract has no German")
    scavo.index({"/a.pdf": SCAN, "/de.pdf": outside_data("data/scans/de-clean.pdf").read_bytes()})
    wrap('[ "$1" = --list-langs ] && printf "eng\\nosd\\n" && exit')
    assert read(scavo) == 2
    assert "install tesseract-ocr-deu" in run(scavo, "status")
    wrap("")
    assert read(scavo) == 1
    assert scavo.found('lang:de "für"') == {"/de.pdf"}
