"""Chooses a result's title, since a document's metadata often holds only a placeholder."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from indexer.analysis.words import clean
from indexer.extract.file_types import file_name
from indexer.extract.source import one_line
from indexer.model.content import Content

_PLACEHOLDER = re.compile(
    r"""
    microsoft\ (?:office\ )?(?:word|powerpoint|excel)\b(?:\ -\ .*|\ document)?
    | .*\.(?:docx?|xlsx?|pptx?|od[tsp]|rtf|pdf|e?ps|txt|tex|dvi|indd|qx[dp]|pages|fm|cdr|psd|wpd|tmp|jpe?g|png|tiff?)
    | [a-z]:\\.* | /\S* | [\W\d_]*
    | \W*(?:
        untitled(?:\ document)? | no\ title | title | unknown | none | anonymous | unbenannt | sans\ titre
        | senza\ titolo | sin\ título | do[ck]umento? | slide | folie | diapositiv[ae] | (?:work)?book | sheet
        | (?:powerpoint[ -])?pr[eéä]senta(?:tion|zione|ción)(?:\ (?:standard\ )?(?:d[ei]\ )?powerpoint)?
        | mappe | classeur | layout | scan | print
    )[\W\d_]*
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Words that say what a link does, and nothing of where it leads.
_GENERIC_WORDS = frozenset(
    """
    click here download view open read more link file document attachment full text version the this as in
    kb mb gb bytes pages pdf doc docx word xls xlsx excel ppt pptx odt ods odp rtf epub ps csv xml txt zip
    clicca qui scarica allegato il hier herunterladen klicken cliquez ici télécharger le aquí descargar
    aqui baixar скачать ダウンロード 下载 다운로드 הורדה indir
    """.split()  # noqa: SIM905
)
_FORMAT_NOTE = re.compile(r"[(\[][^()\[\]]*(?:\d\s*[kmg]i?[bo]|\bpdf)\b[^()\[\]]*[)\]]\s*$", re.IGNORECASE)


def best_title(content: Content, url: str, link_texts: Iterable[str]) -> str:
    """The first informative one of: metadata, link texts (commonest first), first heading, file name."""
    name = one_line(clean(file_name(url.rstrip("/"))))
    if content.title and (content.type in ("html", "md") or not _PLACEHOLDER.fullmatch(content.title)):
        return content.title
    for text in link_texts:
        text = _FORMAT_NOTE.sub("", one_line(text)).rstrip()
        is_informative = not _GENERIC_WORDS.issuperset(re.findall(r"[^\W\d_]{2,}", text.lower()))
        # A server's listing of a folder cuts long names short, as in `annual-rep..>`.
        is_address = "://" in text or text == name or text.endswith("..>") or _PLACEHOLDER.fullmatch(text)
        if is_informative and not is_address:
            return text
    heading = content.headings.partition("\n")[0]
    return (name or urlsplit(url).netloc) if _PLACEHOLDER.fullmatch(heading) else heading
