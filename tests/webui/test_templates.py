"""The operator's own templates, sound and faulty."""

import pytest

from tests.support.loopback import page
from tests.support.pages import hits, link, parsed, text_of

BANNER = '{%% extends "scavo/base.html" %%}{%% block banner %%}<aside>%s</aside>{%% endblock %%}'


@pytest.fixture
def template(scavo):
    scavo.index({"/": page("Fees")})
    scavo.home.templates_path.mkdir()
    return scavo.home.templates_path / "base.html"


def test_a_template_is_in_use_from_when_it_is_saved_until_it_is_deleted(template, visitor):
    assert not parsed(visitor.get("/")).cssselect("aside")
    for text in ("Campus", "Our campus"):
        template.write_text(BANNER % text, encoding="utf-8-sig")
        assert text_of(parsed(visitor.get("/")), "aside") == text
    template.unlink()
    assert not parsed(visitor.get("/")).cssselect("aside")


@pytest.mark.parametrize(
    ("content", "named"),
    [(b"\n{% if %}", "line 2"), (b"{{ 1 | nofilter }}", "nofilter"), ("é".encode("latin-1"), "not UTF-8")],
)
def test_a_template_with_a_mistake_gives_way_to_ours_and_the_admin_is_told(
    template, visitor, admin, content, named
):
    template.write_bytes(content)
    answer = visitor.get("/search?q=fees")
    assert hits(parsed(answer)) == ["/"]
    assert str(template) not in answer.text + visitor.get("/admin/sign-in").text
    notice = text_of(admin.see("/sites"), ".problem")
    assert str(template) in notice
    assert named in notice


def test_a_template_that_fails_while_it_is_drawn_gets_a_proper_error_page(template, app, visitor, caplog):
    app.testing = False
    template.write_text(BANNER % "{{ no.such.thing }}")
    assert "Search is unavailable" in text_of(parsed(visitor.get("/"), 500))
    assert "'no' is undefined" in caplog.text


def test_commands_in_messages_are_set_as_code(visitor):
    refusal = parsed(visitor.get("/sign-in?token=wrong"), 403)
    assert text_of(refusal, "main code") == "scavo serve --sign-in"
    assert "`" not in text_of(refusal)


def test_each_template_that_the_manual_names_can_be_extended(template, visitor):
    for name in ("search", "panel", "results", "facets", "hit"):
        template.with_stem(name).write_text(f'<i>{name}</i>{{% extends "scavo/{name}.html" %}}')
    found = parsed(visitor.get("/search?q=fees&since=1990"))
    assert set(text_of(found, "i").split()) >= {"search", "panel", "results", "facets"}
    assert text_of(parsed(visitor.get("/search?q=fees")), ".hits i") == "hit"


def test_the_accessibility_page_can_name_whom_to_tell(template, visitor):
    template.with_stem("accessibility").write_text(
        '{% extends "scavo/accessibility.html" %}{% block contact %}Call 123.{% endblock %}'
    )
    statement = text_of(parsed(visitor.get(link(parsed(visitor.get("/")), "Accessibility"))))
    assert "What was not tested" in statement
    assert statement.endswith("Call 123.")


@pytest.mark.parametrize(
    ("name", "path"),
    [("accessibility", "/accessibility"), ("preferences", "/preferences"), ("error", "/missing")],
)
def test_the_very_next_answer_has_a_saved_template_of_its_page(template, visitor, name, path):
    for text in ("First", "Second"):
        template.with_stem(name).write_text(f"<p>{text}</p>")
        assert visitor.get(path).text == f"<p>{text}</p>"
