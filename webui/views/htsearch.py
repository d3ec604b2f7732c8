"""Answers the search forms that were written for ht://Dig's `htsearch`."""

import calendar
import html
import re
from datetime import UTC, date, datetime, timedelta
from urllib.parse import parse_qsl, urlencode

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import Headers, MultiDict
from werkzeug.formparser import MultiPartParser

from indexer.analysis.words import clean, written_words
from indexer.errors import InputError
from indexer.htdig.url_patterns import url_patterns
from indexer.query.boolean import operator
from indexer.query.clauses import Clause
from indexer.query.parse import QueryOptions, read_clauses
from indexer.query.tree import Term
from indexer.search.parameters import MAX_PER_PAGE
from webui.auth.access import search_request, visitor_access
from webui.http.caching import cached_page
from webui.services import services
from webui.views.query_counting import counts_searches
from webui.views.search import page_request, results_page

blueprint = Blueprint("htsearch", __name__)

Form = MultiDict[str, str]

_MAX_BYTES = 1 << 16
_LONGEST_ADDRESS = 3000
"""By default, nginx passes on no answer whose headers are over 4 kB."""
_MODES = {"and": "all", "or": "any", "boolean": "boolean"}
_SORTS = {"score": "score", "time": "date", "date": "date", "title": "title"}
_REFERENCE = re.compile(r"&#[0-9]{1,7};")
_PATTERN = re.compile(r"\[.*?\](?=\||\s|$)|[^|\s]+")


def _parameters() -> dict[str, list[str]]:
    options = services().searcher.query_options(visitor_access())
    return search_parameters(_form(), datetime.now(UTC).date(), options)


@blueprint.route("/cgi-bin/htsearch", methods=["GET", "POST"])
@blueprint.route("/cgi-bin/htsearch.cgi", methods=["GET", "POST"])
@counts_searches(lambda: page_request(search_request(_parameters())), is_page=True)
@cached_page
def htsearch() -> ResponseReturnValue:
    parameters = _parameters()
    asked = search_request(parameters)
    address = f"{url_for('search_page.search')}?{urlencode(parameters, doseq=True)}"
    if request.method == "POST" and len(address) <= _LONGEST_ADDRESS:
        return redirect(address, 303)  # a browser cannot go back to the answer to a POST
    return results_page(asked, parameters)


class _BytewiseParser(MultiPartParser):
    def get_part_charset(self, headers: Headers) -> str:
        return "latin-1"


def _form() -> Form:
    """Parses the request. htsearch's own links separate with `;`."""
    request.max_content_length = _MAX_BYTES
    if request.mimetype == "multipart/form-data":
        boundary = request.mimetype_params.get("boundary", "").encode()
        try:
            fields = list(_BytewiseParser().parse(request.stream, boundary, None)[0].items(multi=True))
        except ValueError:
            raise InputError("The form is not valid multipart/form-data.") from None
    else:
        raw = b"&".join([request.query_string, request.get_data()]).replace(b";", b"&")
        fields = parse_qsl(raw.decode("latin-1"), encoding="latin-1")
    return Form((name, _as_typed(value.encode("latin-1"))) for name, value in fields)


def _as_typed(sent: bytes) -> str:
    """From a Latin-1 page, browsers send windows-1252, and `&#1513;` for each character that it lacks."""
    try:
        text = sent.decode()
    except UnicodeDecodeError:
        text = sent.decode("cp1252", errors="replace")
    return _REFERENCE.sub(lambda found: html.unescape(found[0]), text)


def search_parameters(form: Form, today: date, options: QueryOptions) -> dict[str, list[str]]:
    """The same search in the parameters of /search."""
    method, sort = (form.get(name, "").strip().lower() for name in ("method", "sort"))
    if method and method not in _MODES:
        raise InputError(f"method must be and, or or boolean, not {method!r}.")
    if sort and sort.removeprefix("rev") not in _SORTS:
        raise InputError(f"sort must be score, time, date or title, with or without rev, not {sort!r}.")
    per_page = _number(form, "matchesperpage")
    words, keywords = (" ".join(form.getlist(name)).strip() for name in ("words", "keywords"))
    query, mode = _query(words, keywords, _MODES.get(method, "all"), options)
    parameters = {
        "q": [query],
        "mode": [mode],
        "sort": [_SORTS.get(sort.removeprefix("rev"), "")],
        "reverse": ["1" if sort.startswith("rev") else ""],
        "per_page": [str(min(per_page, MAX_PER_PAGE)) if per_page > 0 else ""],
        "page": [str(max(_number(form, "page"), 1))],
        "format": ["short" if form.get("format", "").lower().endswith("short") else ""],
        "since": [_day(form, "start", today)],
        "until": [_day(form, "end", today)],
    }
    for name in ("restrict", "exclude"):
        patterns = _PATTERN.findall(" ".join(form.getlist(name))[:10_000])
        parameters[name] = [ours for pattern in patterns for ours in url_patterns(pattern)]
    return {name: values for name, values in parameters.items() if any(values)}


def _query(words: str, keywords: str, mode: str, options: QueryOptions) -> tuple[str, str]:
    """The query and its mode. A page needs the keywords besides the words, whatever the method."""
    required = [word for word in re.sub(r'["()]', " ", keywords).split() if written_words(word)]
    if not (required and words and mode != "all"):
        return " ".join([words, *required]).strip(), mode if words else "all"
    if mode == "boolean":
        return " and ".join([f"({words})", *map(_literal, required)]), mode
    found = [clause for clause in read_clauses(clean(words), "any", "word", options) if clause.node]
    plain = [clause for clause in found if isinstance(clause.node, Term) and not clause.sign]
    if not plain or any(clause.sign == "+" and isinstance(clause.node, Term) for clause in found):
        return " ".join([*(word if word[0] in "+-" else f"+{word}" for word in required), words]), mode
    # In mode `any`, a required word would make the others optional. Common words find nothing there.
    choices = [
        _operand(clause) for clause in plain if isinstance(clause.node, Term) and not clause.node.common
    ]
    strict = [_operand(clause) for clause in found if clause not in plain]
    return " and ".join([f"({' or '.join(choices)})", *strict, *map(_literal, required)]), "boolean"


def _operand(clause: Clause) -> str:
    """A clause of mode `any`, written so that mode `boolean` reads it alike."""
    if clause.unclosed:
        return f'{clause.text}"'
    if operator(clause) or (re.search("[()]", clause.text) and '"' not in clause.text):
        return f'{clause.sign}"{clause.text.removeprefix(clause.sign)}"'
    return clause.text


def _literal(word: str) -> str:
    return f'"{word}"' if word.lower() in ("and", "or", "not") else word


def _number(form: Form, name: str) -> int:
    """The field as a whole number, or 0 where it is left out."""
    text = form.get(name, "").strip() or "0"
    if not re.fullmatch(r"[-+]?[0-9]{1,6}", text):
        raise InputError(f"{name} must be a whole number, not {text!r}.")
    return int(text)


def _day(form: Form, edge: str, today: date) -> str:
    """The first or last day of the range. A negative part counts back from today."""
    year, month, day = (_number(form, edge + part) for part in ("year", "month", "day"))
    has_year = bool(form.get(f"{edge}year", "").strip())
    if not (has_year or month < 0 or day < 0):
        return ""
    try:
        base = today + timedelta(days=min(day, 0))
        if not has_year or year < 0:
            year += base.year
        elif year < 100:
            year += 1900 if year >= 70 else 2000
        if month < 0 or (day < 0 and not month):
            year, month = divmod(year * 12 + base.month - 1 + month, 12)
            month += 1
        month = month or (1 if edge == "start" else 12)
        last = calendar.monthrange(year, month)[1]
        day = base.day if day < 0 else day or (1 if edge == "start" else last)
        return date(year, month, min(day, last)).isoformat()
    except (ValueError, OverflowError):
        raise InputError(f"{edge}year, {edge}month and {edge}day make no date.") from None
