"""Finds templates. Those in the data folder take the place of ours, from the moment that they are saved."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask, current_app, templating
from jinja2 import (
    ChoiceLoader,
    DictLoader,
    Environment,
    FileSystemLoader,
    PrefixLoader,
    Template,
    TemplateSyntaxError,
)

from indexer.config.home import Home
from indexer.config.reloading import Reloading, signatures_under
from indexer.config.settings import read_text
from indexer.errors import ScavoError

OURS = Path(__file__).parent

logger = logging.getLogger(__name__)

_ours = FileSystemLoader(OURS / "templates")


class Overrides(NamedTuple):
    texts: dict[str, str]
    """The operator's templates that are in use, by name."""
    problems: list[str]
    """Why the others are not."""


class FreshEnvironment(templating.Environment):
    """Looks at the data folder before it chooses a page's template, and not for each one that the page includes."""

    refresh: Callable[[], object]

    def get_or_select_template(self, *arguments: Any, **options: Any) -> Template:
        self.refresh()
        return super().get_or_select_template(*arguments, **options)


def install(app: Flask, home: Home) -> Reloading[Overrides]:
    """Sets up the loaders. An operator's template can extend the one that it replaces, as `scavo/NAME`."""
    environment = app.jinja_env
    assert isinstance(environment, FreshEnvironment)
    theirs = DictLoader({})
    environment.loader = ChoiceLoader([theirs, _ours, PrefixLoader({"scavo": _ours})])
    environment.lstrip_blocks = True

    def reload() -> Overrides:
        found = _read(environment, home.templates_path)
        theirs.mapping = found.texts
        if environment.cache is not None:
            environment.cache.clear()
        return found

    overrides = Reloading(partial(signatures_under, home.templates_path), reload, Overrides({}, []))
    environment.refresh = overrides
    return overrides


def _read(environment: Environment, folder: Path) -> Overrides:
    """Reads the operator's templates. One with a mistake in it is left out, so that visitors get ours."""
    found = Overrides({}, [])
    for path in map(Path, sorted(signatures_under(folder))):
        try:
            environment.compile(text := read_text(path) or "")
            found.texts[path.relative_to(folder).as_posix()] = text
        except TemplateSyntaxError as error:
            found.problems.append(f"{path}, line {error.lineno}: {error.message}")
        except ScavoError as error:
            found.problems.append(str(error))
    for problem in found.problems:
        logger.error("A template is not in use. %s", problem)
    return found


def render_ours(name: str, **context: object) -> str:
    """Draws a page without the operator's templates, for when one of them is what failed."""
    return current_app.jinja_env.overlay(loader=_ours).get_template(name).render(context)
