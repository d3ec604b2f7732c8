"""Finds the pages with the passages nearest to a vector, by a script that needs no plugin on the server."""

from base64 import b64encode

from indexer.engines.opensearch.clauses import all_of, listing
from indexer.engines.opensearch.client import Json, Search
from indexer.index.arrays import Array
from indexer.model.vectors import PageVectors, Similar, unit_length

HAS_VECTORS: Json = {"exists": {"field": "vectors"}}
_BIAS = 128
"""The query's bytes travel as the characters of a string, which a script reads much faster than a list."""
_NEAREST = """
BytesRef field = doc['vectors'].value;
byte[] bytes = field.bytes;
String query = params.query;
int width = query.length(), bias = params.bias;
int best = Integer.MIN_VALUE, nearest = 0;
for (int at = field.offset; at < field.offset + field.length; at += 8 + width) {
    int product = 0;
    for (int n = 0; n < width; n++) { product += bytes[at + 8 + n] * (query.charAt(n) - bias); }
    if (product > best) { best = product; nearest = at; }
}
"""
_PRODUCT = _NEAREST + "return Math.max(0, best);"
_SPAN = f"""{_NEAREST}
long span = 0;
for (int n = 7; n >= 0; n--) {{ span = span << 8 | bytes[nearest + n] & 255; }}
return span;
"""


def vectors_field(page: PageVectors) -> str:
    """Each passage's span in 8 bytes, and then its vector."""
    count = len(page.spans) // 8
    width = len(page.values) // count
    rows = (page.spans[8 * n : 8 * n + 8] + page.values[width * n : width * (n + 1)] for n in range(count))
    return b64encode(b"".join(rows)).decode()


def nearest_pages(search: Search, among: Json, vector: Array, count: int) -> list[Similar]:
    parameters = {"query": "".join(chr(each + _BIAS) for each in vector.tolist()), "bias": _BIAS}
    embedded = all_of(among, HAS_VECTORS)
    query = {"script_score": {"query": embedded, "script": {"source": _PRODUCT, "params": parameters}}}
    span = {"span": {"script": {"source": _SPAN, "params": parameters}}}
    (reply,) = search(listing(query, count) | {"script_fields": span})
    squared_length = unit_length(len(vector)) ** 2
    return [
        Similar(
            hit["sort"][1], hit["sort"][0] / squared_length, divmod(hit["fields"]["span"][0], 1 << 32)[::-1]
        )
        for hit in reply.hits
    ]
