"""Searches and clicks as a visitor does, and reads the counts."""

from indexer.admin.query_reports import QueryReport


def search(client, address, came_from=None, **headers):
    """The counting is done when the answer is closed."""
    return client.get(address, headers=headers | ({"Referer": came_from} if came_from else {}), buffered=True)


def click(client, q, url, path="/click", headers=None, **parameters):
    given = {"q": q, "log_hit": url, **parameters}
    return client.post(path, query_string=given, headers=headers, buffered=True)


def searches(scavo, *sites):
    return {row.query: row.searches for row in QueryReport(scavo.store, 30, *sites).popular}


def clicks(scavo, *sites):
    rows = QueryReport(scavo.store, 30, *sites).clicked
    return {(row.query, row.url): (row.clicks, row.rank) for row in rows}
