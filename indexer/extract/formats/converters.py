"""Reads files through other programs: the operator's converters, and Ghostscript.

A program inherits its worker's memory limit, and is killed with the worker when time is up.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from indexer.config.reading import Converter
from indexer.errors import UnreadableError
from indexer.extract.file_types import converted_type, media_type
from indexer.extract.formats.html import read_html
from indexer.extract.formats.plain import decode
from indexer.extract.source import Extraction, Source, document, one_line
from indexer.processes.pool import scratch_folder

MAX_OUTPUT_MB = 128
# By way of PDF, since the `txtwrite` device loses the spaces between words.
_GHOSTSCRIPT = ("gs", "-q", "-dSAFER", "-dBATCH", "-dNOPAUSE", "-sstdout=%stderr", "-sDEVICE=pdfwrite")


def read_postscript(source: Source) -> Extraction:
    from indexer.extract.formats.pdf import read_pdf

    if shutil.which("gs") is None:
        raise UnreadableError("PostScript needs Ghostscript (gs), which is not installed")
    reading = read_pdf(replace(source, body=_run([*_GHOSTSCRIPT, "-sOutputFile=-", "{file}"], source, "ps")))
    passages = tuple(replace(passage, anchor="") for passage in reading.content.passages)
    return Extraction(replace(reading.content, type="ps", passages=passages))  # the PDF's date is today


def read_through(source: Source, converter: Converter) -> Extraction:
    file_type = converted_type(source.url, source.content_type, converter)
    # One of the operator's words, so that a server cannot pass an option to the program.
    media = [entry for entry in converter.types if "/" in entry] or converter.types
    given = media_type(source.content_type)
    output = _run(converter.command, source, file_type, given if given in media else media[0])
    if converter.output == "html":
        rules = source.rules if file_type == "html" else replace(source.rules, keep="", drop="")
        reading = read_html(replace(source, body=output, content_type="", rules=rules))
        return replace(reading, content=replace(reading.content, type=file_type))
    text = decode(output, "")
    return _read_records(text, file_type) if converter.output == "htdig" else document(file_type, text)


def _run(command: Sequence[str], source: Source, file_type: str, media: str = "") -> bytes:
    with scratch_folder() as folder:
        file, complaints = Path(folder, "file." + re.sub(r"\W", "", file_type)), Path(folder, "stderr")
        file.write_bytes(source.body)
        values = {"{file}": str(file), "{type}": media, "{url}": source.url}
        arguments = [re.sub(r"\{(?:file|type|url)\}", lambda name: values[name[0]], part) for part in command]
        with file.open("rb") as stdin, complaints.open("w+b") as stderr:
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


def _read_records(text: str, file_type: str) -> Extraction:
    """An ht://Dig parser prints a record a line: `t` the title, `w` a word, `h` the top, `m` a meta tag."""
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
