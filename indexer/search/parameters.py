"""The names of a search's parameters, and which of them are left for named fields."""

from indexer.model.field_values import FIELD_NAME
from indexer.schema import DATE, KEYWORD_FIELDS

SORTS = ("score", "date", "title", "upcoming")
FIELD = "field."
"""Before a field's name, in a parameter or in `sort`. It is needed only where that name has another meaning."""
_TAKEN = frozenset(
    """
    q mode match site not_site not_host prefer_site under category collection restrict exclude prefer_language
    similar_to translations_of sort reverse page per_page fold facets facet closest correct explain
    sections answer log lang format url private
    """.split()  # noqa: SIM905
).union(SORTS, [DATE.first, DATE.last])


def field_parameter(name: str) -> str:
    """The parameter that filters by a named field, which is also the name of its facet."""
    return FIELD + name if _is_taken(name) else name


def may_name_field(parameter: str) -> bool:
    return parameter.startswith(FIELD) or (not _is_taken(parameter) and bool(FIELD_NAME.fullmatch(parameter)))


def _is_taken(name: str) -> bool:
    return name in _TAKEN or any(name == field.name for field in KEYWORD_FIELDS)
