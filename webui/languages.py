"""The page's language: its words, and its way with numbers, dates and sizes."""

import gettext
from datetime import date
from functools import cache
from io import BytesIO
from pathlib import Path

from babel import Locale, dates, numbers
from babel.messages import mofile, pofile
from flask import Blueprint, Flask, g, request

from indexer.model.locales import locale_number
from webui.preferences import preferences
from webui.services import web_settings

NAMES = {
    "de": "Deutsch",
    "en": "English",
    "es": "Español",
    "fr": "Français",
    "it": "Italiano",
    "he": "עברית",
    "zh": "中文",
}
_MAX_ACCEPTED = 6
_RIGHT_TO_LEFT = frozenset(["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"])

blueprint = Blueprint("languages", __name__)
_locale = cache(Locale)


@cache
def catalogue(code: str) -> gettext.NullTranslations:
    if code == "en":
        return gettext.NullTranslations()
    compiled = BytesIO()
    with (Path(__file__).parent / "translations" / f"{code}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    return gettext.GNUTranslations(BytesIO(compiled.getvalue()))


@blueprint.app_template_global()
def language() -> str:
    """The page's language: `lang`, else the visitor's choice, else their browser's, else the operator's."""
    if "language" not in g:
        accepted = [tag.partition("-")[0].lower() for tag, quality in request.accept_languages if quality]
        candidates = [request.args.get("lang"), preferences().language, *accepted, web_settings().language]
        g.language = next(code for code in candidates if code in NAMES)
    return str(g.language)


def locale() -> Locale:
    return _locale(language())


@blueprint.app_template_global()
def is_right_to_left(code: str) -> bool:
    return code in _RIGHT_TO_LEFT


def read_languages() -> tuple[str, ...]:
    """The tags that choose among a page's translations, in the order of `language`, but of any language."""
    accepted = [tag for tag, quality in request.accept_languages if quality][:_MAX_ACCEPTED]
    tags = [request.args.get("lang"), preferences().language, *accepted, web_settings().language]
    return tuple(dict.fromkeys(tag.lower() for tag in tags if tag and locale_number(tag)))


def translated(message: str) -> str:
    return catalogue(language()).gettext(message)


def install(app: Flask) -> None:
    app.jinja_env.add_extension("jinja2.ext.i18n")
    app.jinja_env.install_gettext_callables(  # type: ignore[attr-defined]
        translated, lambda one, many, count: catalogue(language()).ngettext(one, many, count), newstyle=True
    )
    app.jinja_env.globals["language_names"] = NAMES


@blueprint.app_template_filter()
def number(value: float) -> str:
    return numbers.format_decimal(value, locale=locale())


@blueprint.app_template_filter()
def day(iso: str) -> str:
    return dates.format_date(date.fromisoformat(iso), locale=locale())


@blueprint.app_template_filter()
def size(count: int) -> str:
    if count < 999_500:
        return translated("%(size)s kB") % {"size": max(1, round(count / 1e3))}
    return translated("%(size)s MB") % {"size": number(round(count / 1e6, 1))}


@blueprint.app_template_filter()
def language_name(code: str) -> str:
    name: str = locale().languages.get(code, code)
    return name[:1].upper() + name[1:]
