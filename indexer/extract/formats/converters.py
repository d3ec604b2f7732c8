"""Extracts files by running other programs on them: the operator's converters, and Ghostscript for PostScript.

A program inherits its worker's memory limit, and is killed with the worker when time is up.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from indexer.errors import UnreadableError
from indexer.extract.file_types import converter_for, media_type
from indexer.extract.formats.cut_files import check_postscript
from indexer.extract.formats.html import extract_html
from indexer.extract.formats.pdf import extract_pdf
from indexer.extract.formats.plain import decode
from indexer.extract.headers import named_url
from indexer.extract.source import Extraction, Source, document, one_line
from indexer.processes.serving import scratch_folder

MAX_OUTPUT_MB = 128
_GHOSTSCRIPT = ("gs", "-q", "-dSAFER", "-dBATCH", "-dNOPAUSE", "-sstdout=%stderr", "-sDEVICE=pdfwrite")


def extract_with_converter(source: Source, file_type: str) -> Extraction:
    converter = converter_for(named_url(source.url, source.headers), source.content_type, source.reading)
    assert converter is not None
    # {type} is always one of the operator's own words, so that a server cannot pass an option to the program.
    media = [entry for entry in converter.types if "/" in entry] or converter.types
    given = media_type(source.content_type)
    output = run_program(converter.command, source, file_type, given if given in media else media[0])
    if converter.output == "html":
        rules = source.rules if file_type == "html" else replace(source.rules, keep="", drop="")
        return extract_html(replace(source, body=output, content_type="", rules=rules), file_type)
    text = decode(output, "")
    return _extract_records(text, file_type) if converter.output == "htdig" else document(file_type, text)


def run_program(command: Sequence[str], source: Source, file_type: str, media: str = "") -> bytes:
    """Runs a program on a copy of the file, and returns what it prints."""
    with scratch_folder() as folder:
        file, error_file = Path(folder, "file." + re.sub(r"\W", "", file_type)), Path(folder, "stderr")
        file.write_bytes(source.body)
        values = {"{file}": str(file), "{type}": media, "{url}": source.url}
        arguments = [re.sub(r"\{(?:file|type|url)\}", lambda name: values[name[0]], part) for part in command]
        with file.open("rb") as stdin, error_file.open("w+b") as stderr:
            try:
                process = subprocess.Popen(
                    arguments,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    env=os.environ | {"TMPDIR": str(folder)},
                )
            except OSError as error:
                raise UnreadableError(f"the converter {command[0]} cannot be run: {error.strerror}") from None
            with process:
                assert process.stdout is not None
                output = bytearray()
                while chunk := process.stdout.read(1 << 16):
                    output += chunk
                    if len(output) > MAX_OUTPUT_MB << 20:
                        process.kill()
                        raise UnreadableError(f"{command[0]} printed more than {MAX_OUTPUT_MB} MB for it")
            if process.returncode:
                stderr.seek(0)
                said = one_line(stderr.read(2000).decode(errors="replace").replace(f"{folder}/", ""), 200)
                raise UnreadableError(
                    f"{command[0]} failed on it (status {process.returncode}) {said}".strip()
                )
    return bytes(output)


def _extract_records(text: str, file_type: str) -> Extraction:
    """Parses an ht://Dig parser's lines: `t` is the title, `w` a word, `h` the opening, `m` a meta tag."""
    records = [line.split("\t") for line in text.splitlines()]

    def joined(kind: str) -> str:
        return " ".join(record[1] for record in records if record[0] == kind and len(record) > 1)

    meta = {record[2].lower(): record[3] for record in records if record[0] == "m" and len(record) > 3}
    return document(
        file_type,
        joined("w") or joined("h"),
        title=joined("t"),
        description=meta.get("description") or joined("h"),
        keywords=meta.get("keywords", ""),
    )


def extract_postscript(source: Source, file_type: str) -> Extraction:
    """Extracts PostScript by way of PDF: Ghostscript's `txtwrite` device loses the spaces between words."""
    if shutil.which("gs") is None:
        raise UnreadableError("PostScript needs Ghostscript (gs), which is not installed")
    check_postscript(source.body)
    pdf = run_program([*_GHOSTSCRIPT, "-sOutputFile=-", "{file}"], source, file_type)
    content = extract_pdf(replace(source, body=pdf), file_type).content
    passages = tuple(replace(passage, anchor="") for passage in content.passages)
    return Extraction(replace(content, passages=passages, scans=()))  # with no date, since the PDF's is today
