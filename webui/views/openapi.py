"""`/openapi.json`, made from the routes, what their views declare, and the types that they answer with."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Annotated, get_origin

from flask import Blueprint, Response, current_app, request
from msgspec import Meta

from indexer.config.directory import Directory, path_of
from indexer.json_schemas import Schema, schemas_of
from indexer.search.catalog import Catalog
from indexer.search.parameters import FIELD, SORTS, Parameter, field_parameter, search_parameters
from indexer.version import VERSION
from webui.auth.access import visitor_access
from webui.http.caching import cached_page
from webui.services import services, web_settings
from webui.views.api import json_response
from webui.views.operations import Failure, Operation, operation_of

MAX_FIELDS = 200
MAX_CHOICES = 1000
"""A parameter with more is described as any text."""
_ANY_REQUEST = dict.fromkeys((400, 401, 413, 429, 503), Failure)
_ABOUT = (
    "Searching needs no token. A token opens the private pages of its sites, and one with the scope `write` can "
    "change pages. A blank parameter counts as left out, and an unknown one is ignored. "
    "AI assistants can use the Model Context Protocol at `/mcp` instead."
)

blueprint = Blueprint("openapi", __name__)


@blueprint.get("/openapi.json")
@cached_page  # as a page does, it changes with the directory
def description() -> Response:
    searching = list(
        _search_parameters(services().searcher.catalog(visitor_access()), services().directory())
    )
    components: dict[str, Schema] = {}
    paths: dict[str, Schema] = {}
    for path, method, name, operation in _operations():
        by_name = {
            each.name: each for each in (*(searching if operation.is_search else ()), *operation.parameters)
        }
        parameters = list(by_name.values())
        paths.setdefault(path, {})[method.lower()] = _operation(name, operation, parameters, components)
    return json_response(
        {
            "openapi": "3.1.0",
            "info": {"title": web_settings().title or "Scavo", "version": VERSION, "description": _ABOUT},
            "servers": [{"url": web_settings().public_url.rstrip("/") or request.script_root or "/"}],
            "paths": paths,
            "components": {
                "schemas": components,
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
        }
    )


def _search_parameters(catalog: Catalog, directory: Directory) -> Iterator[Parameter]:
    """With this server's own choices and named fields. Nothing is named that only others' private pages have."""
    fields = catalog.listed_fields
    choices = {
        "collection": catalog.listed_collections,
        "facet": fields,
        "sort": [*SORTS, *(FIELD + name if name in SORTS else name for name in fields)],
        "category": [
            name for trail in directory.trails() for name in (str(trail[-1].id), path_of(trail)) if name
        ],
    }
    for each in search_parameters():
        if (values := choices.get(each.name)) and len(values) <= MAX_CHOICES:
            one_of = Annotated[str, Meta(extra_json_schema={"enum": list(dict.fromkeys(values))})]
            yield each._replace(type=list[one_of] if get_origin(each.type) is list else one_of)
        else:
            yield each
    declared = {*catalog.settings.all_facets, *catalog.settings.layout().named}
    for name in sorted(fields, key=lambda name: name not in declared)[:MAX_FIELDS]:
        about = f"Only pages with this value of the named field “{catalog.field_label(name)}”."
        yield Parameter(field_parameter(name), list[str], about)


def _operations() -> Iterator[tuple[str, str, str, Operation]]:
    """Each with its path, its method and a name. A path with capitals is only another spelling."""
    for rule in current_app.url_map.iter_rules():
        methods = sorted((rule.methods or set()) - {"HEAD", "OPTIONS"})
        for method in methods if rule.rule.islower() else ():
            if operation := operation_of(current_app.view_functions.get(rule.endpoint), method):
                name = rule.endpoint.rpartition(".")[2] + (f"_by_{method.lower()}" if methods[1:] else "")
                yield rule.rule, method, name, operation


def _operation(
    name: str, operation: Operation, parameters: Sequence[Parameter], components: dict[str, Schema]
) -> Schema:
    """Adds the structs that it refers to to `components`."""

    def schema_of(kind: object) -> Schema:
        (schema,), structs = schemas_of([kind], "#/components/schemas/{name}")
        components.update(structs)
        return schema

    def content(kind: object) -> Schema:
        if isinstance(kind, str):
            return {kind: {"schema": {"type": "string"}}}
        # msgspec takes no union of structs, so a tuple stands for one.
        schema = {"anyOf": list(map(schema_of, kind))} if isinstance(kind, tuple) else schema_of(kind)
        return {"application/json": {"schema": schema}}

    described: Schema = {
        "operationId": name,
        "summary": operation.summary,
        "security": [{"token": []}] if operation.needs_token else [{}, {"token": []}],
        "parameters": [_parameter(each, schema_of(each.type)) for each in parameters],
        "responses": {
            str(status): {"description": HTTPStatus(status).phrase}
            | ({"content": content(kind)} if kind else {})
            for status, kind in sorted({**_ANY_REQUEST, **operation.answers}.items())
        },
    }
    retry_after = {"description": "The seconds to wait.", "schema": {"type": "integer"}}
    described["responses"]["429"]["headers"] = {"Retry-After": retry_after}
    if operation.body:
        described["requestBody"] = {"required": operation.needs_body, "content": content(operation.body)}
    return described


def _or_blank(item: Schema) -> Schema:
    """Blank values count as left out, and `allowEmptyValue` does not reach the items of a list."""
    if "enum" in item:
        return item | {"enum": [*item["enum"], ""]}
    if "pattern" in item:
        return item | {"pattern": f"^$|{item['pattern']}"}
    return item if item.get("type") == "string" else {"anyOf": [item, {"const": ""}]}


def _parameter(parameter: Parameter, schema: Schema) -> Schema:
    if "items" in schema and not parameter.is_required:
        schema |= {"items": _or_blank(schema["items"])}
    return {
        "name": parameter.name,
        "in": "query",
        "description": parameter.about,
        "required": parameter.is_required,
        "allowEmptyValue": not parameter.is_required and schema.get("type") != "array",
        "schema": schema if parameter.default is None else schema | {"default": parameter.default},
    }
