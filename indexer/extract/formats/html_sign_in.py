"""Tells a sign-in page from a page that has a sign-in box beside its own text."""

import re
from typing import NamedTuple

from turbohtml import Document, Element, parse

BRIEF = 1000
"""Characters. A page with more has something to say besides a form or an error."""
NOTICE = 300
"""Characters. "Please sign in to read this", with a sentence or two on how to get an account."""
_LINE = 80
"""Characters. No more than a heading and a link."""
_BOX = 120
"""Characters. What a sign-in box says besides its labels: a heading, "Forgot your password?"."""
_PASSWORD = "input[type=password i]"
_WORDPRESS_PROTECTED = "input[name=post_password]"
_NO_TEXT = f"script, style, template, svg, noscript, label:not(:has({_PASSWORD})), button, select, textarea"
_SIDE_NAMES = ("header", "footer", "sidebar", "navbar", "topbar", "widget", "modal", "dropdown-menu")
_BESIDE = (
    "nav, aside, dialog, [hidden], [role=navigation], [role=banner], [role=contentinfo], "
    "[role=complementary], [role=dialog], :is(header, footer):not(:is(article, main, [role=main]) *), "
    + ", ".join(f"#{name}, .{name}" for name in _SIDE_NAMES)
)
_SIGNING_IN = re.compile(
    r"\b(?:log(?:ged)?|sign(?:ed)?)[ -]?(?:in|on)\b|password|members[ -]only|authenticat|anmeld|einlogg|passwort"
    r"|connexion|connect(?:ez|er)\b|mot de passe|\baccedi\b|\baccesso\b|inici\w+ (?:de )?sesi|contraseña|\bsenha"
    r"|inlogg|aanmeld|logga in|logg inn|log ind|kirjaud|zaloguj|logowani|přihl[aá][sš]|bejelentkez|autentific"
    r"|giriş yap|войти|войдите|увійти|пароль|σύνδεση|התחבר|تسجيل الدخول|ログイン|登录|登入|로그인"
)
_SIGN_IN_TITLE = re.compile(
    r"(?:^|[|:·–—»] ?| - )(?:please |members? )?"
    r"(?:(?:log|sign)[ -]?(?:in|on)(?: required| to continue| to your account)?|anmelden|connexion|se connecter"
    r"|accedi|iniciar sesión|inloggen|logga in|zaloguj się|вход|ログイン|登录|登入|로그인)"
    r"(?:$| ?[|:·–—»]| - )"
)
"""A title, or a part of one, that says nothing else."""


class SignInHints(NamedTuple):
    """As the fields of `Hints` that have these names."""

    asks_for_password: bool = False
    is_sign_in_page: bool = False


def sign_in_hints(document: Document) -> SignInHints:
    """Judges a page by what it says apart from a sign-in form and its menus."""
    title = document.find("title")
    title_text = " ".join(title.text.split()) if title is not None else ""
    is_titled_so = _SIGN_IN_TITLE.search(title_text.lower()) is not None
    inputs = document.select("input")
    # A single sign-on has no password field: it shows a button, or posts a request to its provider at once.
    is_single_sign_on = any(each.attr("name") == "SAMLRequest" for each in inputs)
    has_password_field = any((each.attr("type") or "").lower() == "password" for each in inputs)
    if not (has_password_field or is_titled_so or is_single_sign_on):
        return SignInHints()

    copy = parse(document.root.html if document.root else "")  # it is taken apart below
    body = copy.find("body")
    if body is None:
        return SignInHints()
    body.remove(_NO_TEXT)
    body.remove(_BESIDE)
    content = body.select_one("main, [role=main]") or body
    name = " ".join([title_text, *map(_text, content.select("h1"))])
    field = content.select_one(_PASSWORD)
    is_protected_post = content.select_one(_WORDPRESS_PROTECTED) is not None
    if field is not None:
        _box_around(field, content).clear()
    has_only_the_form = field is not None and len(_text(content)) <= _LINE
    content.remove("a:not(p a)")  # a menu that the markup does not declare
    text = _text(content)

    if len(text) >= BRIEF:
        is_sign_in_page = field is not None and is_titled_so
    elif len(text) <= NOTICE:
        is_sign_in_page = has_only_the_form or is_protected_post or is_single_sign_on or is_titled_so
        is_sign_in_page = is_sign_in_page or _speaks_of_signing_in(f"{name} {text}")
    else:
        is_sign_in_page = is_protected_post or (field is not None and _speaks_of_signing_in(name))
    return SignInHints(field is not None, is_sign_in_page)


def _box_around(field: Element, content: Element) -> Element:
    """The largest element around the field that says little. The form will not do: some wrap the whole page."""
    box = field
    for parent in field.ancestors:
        if parent == content or not isinstance(parent, Element) or len(_text(parent)) > _BOX:
            break
        box = parent
    return box


def _text(element: Element) -> str:
    return " ".join(element.to_text().split())


def _speaks_of_signing_in(text: str) -> bool:
    return _SIGNING_IN.search(text.lower()) is not None
