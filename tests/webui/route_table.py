"""Every route of the admin and the API, with who may use it and a request that works. `test_roles` walks it.

To add a route, add a line. Its key is the method and the path as Flask has it. The request must be aimed at one
site, and succeed for that site's owner: `{site}`, `{page}`, `{job}` and the other names of `two_sites.Site` are
filled in. The values are the parameters of a GET or a DELETE, or the
fields of a form; `json` is a body. A list gives several requests.
"""

from webui.admin.site_form import digests

ADMINS = {"admin"}
OWNERS = {"admin", "owner", "other owner"}
"""The view itself must keep the other owner from this site."""
ACCOUNTS = OWNERS | {"reader"}
BROWSERS = ACCOUNTS | {"anonymous"}
WRITE_TOKENS = {"write token", "other write token"}
TOKENS = WRITE_TOKENS | {"read token"}
EVERYONE = BROWSERS | TOKENS


def route(who, *, path=None, status=None, **values):
    """`path` fills the route's own arguments. `status` is for a request that cannot succeed here."""
    return {"who": who, "path": path or {}, "status": status, "values": values}


JOB, CRAWL, HOLD = {"key": "{job}"}, {"key": "{crawl}"}, {"key": "{hold}"}
BLANK = digests({"": ""})[""]
"""What a site's form holds for a setting that was blank when it was shown."""
TREE_ACTIONS = ("refresh", "reindex", "explore", "exclude", "delete-branch", "delete-page")

ROUTES = {
    # Signing in.
    "GET /admin/sign-in": route(BROWSERS),
    "POST /admin/sign-in": route(BROWSERS, status=403, password="wrong"),
    "GET /admin/setup": route(BROWSERS, token="{invitation}"),
    "POST /admin/setup": route(BROWSERS, status=403, token="wrong"),
    "GET /admin/oidc": route(BROWSERS, status=404),
    "GET /admin/oidc/callback": route(BROWSERS, status=404),
    "GET /admin/account": route(ACCOUNTS),
    "POST /admin/password": route(ACCOUNTS, status=400, current="wrong"),
    "POST /admin/sign-out": route(ACCOUNTS),
    # People, tokens and the log.
    "GET /admin/people": route(ADMINS),
    "POST /admin/people": route(ADMINS, name="new", role="admin"),
    "GET /admin/person": route(ADMINS, name="{owner}"),
    "POST /admin/person": route(ADMINS, name="{owner}", role="admin"),
    "POST /admin/person/link": route(ADMINS, name="{owner}"),
    "POST /admin/person/remove": route(ADMINS, name="{owner}"),
    "GET /admin/tokens": route(OWNERS),
    "POST /admin/tokens": route(OWNERS, name="new", scope="write", sites="{site}"),
    "POST /admin/tokens/revoke": route(OWNERS, name="{token}"),
    "GET /admin/audit": route(ADMINS),
    # A pin needs its page in the index, so it comes before any removal.
    "POST /admin/mend/pin": [route(OWNERS, q="new", url="{page}", site=site) for site in ("{site}", "")],
    # The dashboard, sites and jobs.
    "GET /admin/": route(OWNERS),
    "GET /admin/sites": route(OWNERS),
    "POST /admin/sites": route(OWNERS, url="{site}new/"),
    "GET /admin/site": route(OWNERS, url="{site}"),
    "POST /admin/site/recrawl": route(OWNERS, url="{site}"),
    "GET /admin/site/settings": route(OWNERS, url="{site}"),
    "POST /admin/site/settings": [
        route(OWNERS, url="{site}", exclude="/news", action=action, **{"seen.exclude": BLANK})
        for action in ("preview", "save")
    ],
    "GET /admin/removals": route(OWNERS),
    "GET /admin/tree": route(OWNERS, url="{site}"),
    "POST /admin/tree": [route(OWNERS, url="{page}", action=action) for action in TREE_ACTIONS],
    "POST /admin/removals/<id:key>/undo": route(OWNERS, path={"key": "{removal}"}),
    "POST /admin/exclusions/lift": route(OWNERS, url="{excluded}"),
    "GET /admin/jobs": [route(OWNERS), route(OWNERS, url="{site}")],
    "GET /admin/jobs/<id:key>": route(OWNERS, path=JOB),
    "POST /admin/jobs/<id:key>": route(OWNERS, path=JOB, action="cancel"),
    "POST /admin/jobs/<id:key>/index": route(OWNERS, path=JOB, status=400),
    "POST /admin/schedules": route(OWNERS, url="{site}", every="week", at="04:00"),
    "POST /admin/schedules/remove": route(OWNERS, url="{site}"),
    # Crawls and reports.
    "GET /admin/crawls": route(OWNERS),
    "GET /admin/crawls/<id:key>": route(OWNERS, path=CRAWL),
    "POST /admin/crawls/<id:key>/undo": route(OWNERS, path=CRAWL),
    "GET /admin/holds/<id:key>": route(OWNERS, path=HOLD),
    "POST /admin/holds/<id:key>": [route(OWNERS, path=HOLD, action=action) for action in ("approve", "drop")],
    "GET /admin/reports": [route(OWNERS), route(OWNERS, kind="failures", under="{site}")],
    "GET /admin/why": [route(OWNERS, url=url, q="welcome") for url in ("{private_page}", "{site}unknown")],
    "GET /admin/copy": route(OWNERS, url="{private_page}"),
    # Searching.
    "GET /admin/queries": [route(OWNERS), route(OWNERS, site="{site}", list="clicked")],
    "GET /admin/queries.csv": [route(OWNERS), route(OWNERS, site="{site}", list="clicked")],
    "GET /admin/mend": [route(OWNERS, q="news"), route(OWNERS, site="{site}", q="dues", other="record")],
    "POST /admin/mend/pin/remove": route(OWNERS, key="{pin}"),
    "POST /admin/mend/synonym": route(OWNERS, site="{site}", q="new", meaning="welcome"),
    "POST /admin/mend/synonym/remove": route(OWNERS, site="{site}", words="dues => {word}"),
    "GET /admin/checks": route(OWNERS),
    "POST /admin/checks": [
        route(OWNERS, query="welcome", url="{page}", top="3"),
        route(OWNERS, query="{word} own check", url="{page}", site="{site}"),
    ],
    "POST /admin/checks/from-clicks": route(OWNERS, site="{site}"),
    "POST /admin/queries": route(ADMINS, action="forget"),
    "GET /admin/weights": route(ADMINS, q="welcome"),
    "POST /admin/weights": route(ADMINS, action="reset"),
    "GET /admin/words": route(ADMINS),
    "POST /admin/words": route(ADMINS, synonyms="fees, dues"),
    "POST /admin/pins": route(ADMINS, query="welcome", urls="{page}"),
    "POST /admin/pins/remove": route(ADMINS, key="zebra pin"),
    "POST /admin/boosts": route(ADMINS, place="{site}", factor="2"),
    "GET /admin/directory": route(ADMINS),
    "GET /admin/directory/<id:key>": route(ADMINS, path={"key": "0"}),
    "POST /admin/directory/<id:key>": route(ADMINS, path={"key": "0"}, action="add-category", new="Science"),
    "GET /admin/embed": route(ADMINS),
    "POST /admin/embed/allow": route(ADMINS, origin="https://staging.example.org"),
    "POST /admin/embed/remove": route(ADMINS, status=400, origin="https://unlisted.example.org"),
    "POST /admin/embed/crawled": route(ADMINS, allowed="0"),
    # Upkeep.
    "GET /admin/notices": route(ADMINS),
    "GET /admin/maintenance": route(ADMINS),
    "POST /admin/maintenance": route(ADMINS, action="rebuild"),
    "GET /admin/backups/<name>": route(ADMINS, path={"name": "old.zip"}),
    "POST /admin/backups/<name>": route(ADMINS, path={"name": "old.zip"}, action="restore"),
    # The API.
    "GET /api/search": route(EVERYONE, q="welcome", facets="1", log="0"),
    "GET /api/suggest": route(EVERYONE, q="welcome"),
    "GET /api/page": route(EVERYONE, url="{page}"),
    "GET /openapi.json": route(EVERYONE),
    "GET /metrics": route(TOKENS),
    "POST /mcp": [
        route(EVERYONE, json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": called})
        for called in (
            {"name": "search", "arguments": {"query": "welcome"}},
            {"name": "fetch", "arguments": {"id": "{private_page}"}},
        )
    ],
    "POST /api/refresh": route(WRITE_TOKENS, json={"urls": ["{page}"]}),
    "DELETE /api/documents": route(WRITE_TOKENS, url="{pushed}"),
    "PUT /api/documents": route(WRITE_TOKENS, wait="1", json={"url": "{site}pushed", "text": "Pushed"}),
    **{
        f"{method} {path}": route(EVERYONE, status=400)
        for method in ("GET", "POST")
        for path in ("/indexnow", "/IndexNow")
    },
}

PUBLIC_PAGES = {
    *(
        "/",
        "/search",
        "/preferences",
        "/directory",
        "/directory/<int:category>",
        "/file",
        "/thumbnail/<name>",
        "/static/<path:name>",
    ),
    *(
        "/sign-in",
        "/sign-out",
        "/healthz",
        "/<name>.js",
        "/feed.atom",
        "/opensearch.xml",
        "/opensearch/suggest",
    ),
    *("/cgi-bin/htsearch", "/cgi-bin/htsearch.cgi", "/accessibility"),
    *("/embed/dialog", "/embed/results", "/embed/box", "/embed/suggest", "/embed/count"),
    *("/embed/click", "/click", "/count"),
}
"""Routes outside /admin and /api that anyone may use. They change only counts. `test_access` looks for leaks there."""
