"""`/openapi.json`, made from the routes, what their views declare, and the types that they answer with."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus

from flask import Blueprint, Response, current_app, request

from indexer.json_schemas import Schema, schemas_of
from indexer.search.catalog import Catalog
from indexer.search.parameters import Parameter, field_parameter, search_parameters
from indexer.version import VERSION
from webui.auth.access import visitor_access
from webui.http.caching import cached_data
from webui.services import services, web_settings
from webui.views.api import json_response
from webui.views.operations import Failure, Operation, operation_of

MAX_FIELDS = 200
_ANY_REQUEST = dict.fromkeys((400, 401, 413, 429, 503), Failure)
_ABOUT = (
    "Searching needs no token. A token opens the private pages of its sites, and one with the scope `write` can "
    "change pages. A blank parameter counts as left out, and an unknown one is ignored. "
    "AI assistants can use the Model Context Protocol at `/mcp` instead."
)

blueprint = Blueprint("openapi", __name__)


@blueprint.get("/openapi.json")
@cached_data
def description() -> Response:
    searching = [*search_parameters(), *_field_parameters(services().searcher.catalog(visitor_access()))]
    components: dict[str, Schema] = {}
    paths: dict[str, Schema] = {}
    for path, method, name, operation in _operations():
        parameters = [*operation.parameters, *(searching if operation.is_search else ())]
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


def _field_parameters(catalog: Catalog) -> Iterator[Parameter]:
    """Those that the settings name come first. Of the others, only the caller's own pages tell."""
    declared = {*catalog.settings.all_facets, *catalog.settings.layout().named}
    for name in sorted(catalog.fields, key=lambda name: (name not in declared, name))[:MAX_FIELDS]:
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


def _parameter(parameter: Parameter, schema: Schema) -> Schema:
    return {
        "name": parameter.name,
        "in": "query",
        "description": parameter.about,
        "required": parameter.is_required,
        "allowEmptyValue": not parameter.is_required and schema.get("type") != "array",
        "schema": schema if parameter.default is None else schema | {"default": parameter.default},
    }
