"""Finds templates. Those in the data folder take the place of ours, from the moment that they are saved."""

import logging
from functools import partial
from pathlib import Path
from typing import NamedTuple

from flask import Flask, current_app
from jinja2 import ChoiceLoader, DictLoader, Environment, FileSystemLoader, PrefixLoader, TemplateSyntaxError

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


def install(app: Flask, home: Home) -> Reloading[Overrides]:
    """Sets up the loaders. An operator's template can extend the one that it replaces, as `scavo/NAME`."""
    environment = app.jinja_env
    theirs = DictLoader({})
    environment.loader = ChoiceLoader([theirs, _ours, PrefixLoader({"scavo": _ours})])
    environment.lstrip_blocks = True

    def reload() -> Overrides:
        found = _read(environment, home.templates_path)
        theirs.mapping = found.texts
        if environment.cache is not None:
            environment.cache.clear()
        return found

    return Reloading(partial(signatures_under, home.templates_path), reload, Overrides({}, []))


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
