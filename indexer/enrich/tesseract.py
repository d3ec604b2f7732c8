"""Finds the system's Tesseract, and runs it on one picture."""

import os
import re
import shutil
import subprocess
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from indexer.analysis.words import clean, is_unspaced
from indexer.errors import ScavoError, UnreadableError
from indexer.extract.formats.hyphens import BREAK
from indexer.extract.source import one_line
from indexer.processes.serving import scratch_folder

PROGRAM = "tesseract"
_ORIENTATION = "osd"
_NO_LANGUAGES = (_ORIENTATION, "equ", "snum")
_ANSWER_SECONDS = 60
_LEAST_CONFIDENCE = 35
"""Out of 100. A paragraph below it is a photograph or a stain."""
_BLANK_PICTURE = b"P5 64 64 255\n" + b"\xff" * 64 * 64
_HYPHEN_AT_END = re.compile(r"(?<=[^\W\d_])[-‐¬]\n(?=[^\W\d_])")
_SPACE = re.compile(r"(?<=(\S)) (?=(\S))")


class BrokenTesseractError(ScavoError):
    """The fault is the installation's, and no page's."""


class Reading(NamedTuple):
    text: str
    """One paragraph a line, with `BREAK` where a hyphen ended a printed line."""
    confidence: float
    """Out of 100, over all that it took for words; 0 if there are none."""


class Tesseract(NamedTuple):
    version: str
    languages: tuple[str, ...]
    """Those whose data is installed, by Tesseract's names."""
    turns_pages: bool
    """Whether it has the data that tells a page's orientation and script."""

    @property
    def id(self) -> str:
        """Marks a result, which holds until this changes."""
        return self.version if self.turns_pages else f"{self.version} without {_ORIENTATION}"

    @property
    def id_with_languages(self) -> str:
        """Marks a result that another language's data might improve."""
        return f"{self.id} ({' '.join(self.languages)})"

    @property
    def ids(self) -> tuple[str, str]:
        return self.id, self.id_with_languages

    def read(self, picture: bytes, languages: str) -> Reading:
        """`languages` are joined by `+`."""
        layout = "1" if self.turns_pages else "3"
        table = _run(picture, "-l", languages, "--psm", layout, "-c", "tessedit_create_tsv=1")
        # The columns: level, page, block, paragraph, line, word, four for the box, confidence, text.
        rows = (line.split("\t") for line in table.split("\n")[1:])
        words = [row for row in rows if len(row) == 12 and row[11].strip()]
        paragraphs = (list(some) for _, some in groupby(words, lambda word: word[2:4]))
        texts = [_paragraph(some) for some in paragraphs if _confidence(some) >= _LEAST_CONFIDENCE]
        return Reading("\n".join(texts), _confidence(words))

    def script(self, picture: bytes) -> str:
        """Such as `Latin` or `Han`; empty if it cannot tell."""
        try:
            found = re.search(
                r"^Script: (\w+)", _run(picture, "-l", _ORIENTATION, "--psm", "0"), re.MULTILINE
            )
        except UnreadableError:  # too few letters
            return ""
        return found[1] if found else ""

    def check(self, languages: str) -> None:
        """Tells a broken installation from a bad page."""
        try:
            self.read(_BLANK_PICTURE, languages)
        except UnreadableError as error:
            raise BrokenTesseractError(f"Tesseract cannot read even a blank page: {error}.") from None


def installed() -> Tesseract | None:
    """None if the program is not on the PATH."""
    if shutil.which(PROGRAM) is None:
        return None
    version, listed = _ask("--version").partition("\n")[0], _ask("--list-langs").split("\n")
    names = sorted(name for name in map(str.strip, listed) if re.fullmatch(r"[a-z]{3}(?:_[a-z]+)?", name))
    languages = tuple(name for name in names if name not in _NO_LANGUAGES and not name.endswith("_vert"))
    if not languages:
        raise BrokenTesseractError(
            "Tesseract has the data of no language. Install tesseract-ocr-eng, or another."
        )
    return Tesseract(one_line(version), languages, _ORIENTATION in names)


def _ask(option: str) -> str:
    try:
        done = subprocess.run(
            [PROGRAM, option],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise BrokenTesseractError(f"Tesseract does not run: {str(error).rstrip('.')}.") from None
    return (done.stdout or done.stderr).decode(errors="replace")


def _run(picture: bytes, *options: str) -> str:
    """The program inherits its worker's limits. It gets one thread, since more cost far more than they gain."""
    with scratch_folder() as folder:
        (file := folder / "page.pgm").write_bytes(picture)  # it reads standard input a byte at a time
        try:
            done = subprocess.run(
                [PROGRAM, file, "stdout", "--dpi", "300", *options],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            )
        except OSError as error:
            raise BrokenTesseractError(f"Tesseract does not run: {error.strerror}.") from None
    if done.returncode:
        said = one_line(clean(done.stderr.decode(errors="replace")), 200)
        raise UnreadableError(f"{PROGRAM} failed (status {done.returncode}) {said}".strip())
    return done.stdout.decode(errors="replace")


def _confidence(words: list[list[str]]) -> float:
    return fmean([float(word[10]) for word in words], [len(word[11]) for word in words]) if words else 0


def _paragraph(words: list[list[str]]) -> str:
    lines = (" ".join(clean(word[11]) for word in line) for _, line in groupby(words, lambda word: word[4]))
    text = _HYPHEN_AT_END.sub(BREAK, "\n".join(lines)).replace("\n", " ")
    return _SPACE.sub(lambda space: "" if all(map(_is_set_close, space.groups())) else " ", text)


def _is_set_close(character: str) -> bool:
    """Tesseract cuts Chinese, Japanese and Thai into words of its own. Korean has real spaces."""
    return (
        is_unspaced(character) and not "가" <= character <= "힣"
    ) or character in "，。、；：！？（）《》「」"
