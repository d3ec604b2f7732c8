"""What programs get from nodes that share only PostgreSQL and OpenSearch."""

import asyncio
from urllib.request import Request, urlopen

from indexer.admin import tokens
from indexer.jobs import queue
from tests.cluster.test_push import call, operator, start_node  # noqa: F401
from tests.cluster.test_web_nodes import proxy
from tests.support.product import ORIGIN, Product
from tests.webui.programs_site import FEES, fill
from tests.webui.test_mcp import VERSIONS, over_http, over_standard_streams, search_and_fetch
from tests.webui.test_metrics import samples


def test_any_node_answers_assistants_and_prometheus(operator, start_node, tmp_path):  # noqa: F811
    token = fill(operator, "[index]\nreplicas = 0\n")
    operator.scavo("status")
    everything = tokens.add_token(operator.home, "prometheus", "read")
    queue.enqueue(operator.store, "site", queue.crawl_arguments(ORIGIN))
    nodes = [start_node(name, "--no-worker") for name in "ab"]
    with proxy(*nodes) as address:
        for (mode, version), sent in zip(VERSIONS.items(), ("", token), strict=True):
            asyncio.run(search_and_fetch(over_http(address, sent, mode), version, bool(sent)))
        assert FEES in call(f"{address}api/page?url={ORIGIN}/fees")["text"]
        assert "department" in str(call(f"{address}openapi.json")["paths"]["/api/search"])
    asyncio.run(
        search_and_fetch(
            over_standard_streams(Product(tmp_path / "c"), token, "auto"), VERSIONS["auto"], True
        )
    )

    searches = 0
    for node in nodes:
        with urlopen(Request(f"{node}metrics", headers={"Authorization": f"Bearer {everything}"})) as answer:
            found = samples(answer.read().decode())
        assert (found["pages",], found["jobs", "queued"], found["up", "store"]) == (5, 1, 1)
        assert min(found["index_bytes",], found["index_age_seconds",], found["store_bytes",]) > 0
        searches += found["searches_total", "ok", "mcp"]
    assert searches == 2
