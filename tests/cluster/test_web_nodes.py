"""Web nodes that start with nothing but two URLs, behind a caching nginx and while servers are away."""

import os
import signal
import socket
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from indexer.admin import accounts, tuning
from indexer.admin.query_reports import QueryReport
from tests.support import postgres as store
from tests.support.images import give_thumbnail, pictured
from tests.support.loopback import page
from tests.support.nginx import nginx
from tests.support.pages import PASSWORD, Admin, hits, parsed, text_of
from tests.support.product import Product, free_port, wait_for
from tests.support.remote import Remote

PAGE, API = "/search?q=fees", "/api/search?q=fees"
PUBLIC = [PAGE, API, "/api/suggest?q=fe", "/feed.atom?q=fees", "/cgi-bin/htsearch?words=fees", "/directory"]


@pytest.fixture
def operator(tmp_path, database, index_url, monkeypatch):
    """A node that only runs commands."""
    monkeypatch.setenv("SCAVO_STORE_URL", database)
    monkeypatch.setenv("SCAVO_INDEX_URL", index_url)
    product = Product(tmp_path / "operator")
    product.configure('[web]\ntitle = "Campus"\ncache_seconds = 2\n[index]\nreplicas = 0\n')
    product.index({"/": page("Fees", "Late fees")})
    product.index({"/staff": page("Staff fees", "Salaries")}, private=True)
    accounts.set_password(product.home, PASSWORD)
    return product


@pytest.fixture
def start_node(operator, tmp_path):
    with ExitStack() as stack:
        yield lambda name, **environment: stack.enter_context(node(tmp_path / name, **environment))


def node(folder, **environment):
    product = Product(folder)
    product.environment |= environment
    return product.serving("--no-worker", "--processes=1")


@contextmanager
def proxy(*nodes):
    port = free_port()
    ours = {f"web{number}:8080": urlsplit(address).netloc for number, address in enumerate(nodes, 1)}
    ours |= {"listen 80": f"listen 127.0.0.1:{port}", "/var/cache/nginx/scavo": "cache"}
    with nginx("cluster/nginx.conf", port, ours):
        yield f"http://127.0.0.1:{port}/"


def signed_in(address):
    admin = Admin(Remote(address))
    assert "Dashboard" in text_of(admin.press("/", "Sign in", password=PASSWORD))
    return admin


def assert_unavailable(address, paths, *secrets):
    for path in paths:
        answer = Remote(address).get(path)
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "5"), path
        assert answer.cache_control.no_store
        assert "Search is unavailable" in answer.text
        assert not [secret for secret in (store.PASSWORD, *map(str, secrets)) if secret in answer.text]


def test_nodes_answer_alike_and_share_sessions_edits_and_counts(operator, start_node, tmp_path):
    one, two = Remote(start_node("one")), Remote(start_node("two"))
    for path in PUBLIC:
        first = one.get(path, {"Host": "example.org"})
        assert first.text == two.get(path, {"Host": "example.org"}).text
        assert two.get(path, {"If-None-Match": first.headers["ETag"]}).status_code == 304
    assert "Campus" in one.get(PAGE).text

    admin = Admin(Remote(one.address))
    form = admin.see("/")
    admin.client.address = two.address
    admin.press(form, "Sign in", password=PASSWORD)
    admin.client.address = one.address
    assert set(hits(parsed(admin.client.get(PAGE)))) == {"/", "/staff"}
    admin.press("/words", "Save", where="synonyms", synonyms="fees, dues")
    wait_for(lambda: two.get("/api/search?q=dues&log=0").json["total"])
    assert "dues" in operator.scavo("words", "synonyms").stdout

    (tmp_path / "two/templates").mkdir()
    (tmp_path / "two/templates/hit.html").write_text("<li>By hand")
    wait_for(lambda: "By hand" in one.get(f"{PAGE}&log=0").text)
    counted = [("fees", 10)]  # the page four times, and the API and htsearch three times each
    wait_for(lambda: [(each.query, each.searches) for each in QueryReport(operator.store).popular] == counted)

    accounts.set_password(operator.home, PASSWORD)  # which ends every session
    assert admin.client.get(API).json["total"] == 1
    for guess, guesser in enumerate([one, two] * 3):
        Admin(guesser).press("/", "Sign in", status=403 if guess < 5 else 429, password="a wrong guess")


def test_a_site_is_edited_on_two_nodes_and_its_settings_hold_on_both(operator, start_node):
    operator.index({"/old/a": page("Old fees", "Long ago"), "/new": page("New fees", "For <b>Masters</b>")})
    one, two = signed_in(start_node("one")), signed_in(start_node("two"))
    forms = [each.see("/site/settings?url=https://example.org/") for each in (one, two)]
    typed = {"exclude": "/old/", "fields.name": "level", "fields.selector": "b", "facets": "level"}
    assert "1 page would be dropped" in text_of(one.press(forms[0], "Preview", **typed))
    assert "Job 1 reads the stored pages again" in text_of(one.press(forms[0], "Save", **typed))
    assert "someone else changed: Exclude" in text_of(two.press(forms[1], "Save", 409, exclude="/new"))
    wait_for(lambda: Remote(two.client.address).get(f"{API}&log=0").json["total"] == 2)
    assert operator.searcher.index().layout.named == ()
    operator.scavo("worker", "--until-idle")
    assert text_of(two.see("/jobs"), ".state") == "done"
    wait_for(lambda: two.client.get(f"{API}&log=0&facets=1").json["facets"].get("level") == {"Masters": 1})


def test_accounts_tokens_and_the_log_hold_on_every_node_at_once(operator, start_node):
    one, two = start_node("one"), start_node("two")
    admin, owner = signed_in(one), Admin(Remote(two))
    invited = admin.press("/people", "Add", name="olga", role="owner", sites="https://example.org/staff")
    form = parsed(owner.client.get(text_of(invited, ".secret").removeprefix(one)))
    owner.press(form, "Save", password=PASSWORD, again=PASSWORD)
    token = text_of(owner.press("/tokens", "Make it", name="cms"), ".secret").split()[0]
    bearer = {"Authorization": f"Bearer {token}"}
    with proxy(one, two) as address:
        visitor = Remote(address)
        wait_for(lambda: visitor.get(API).headers["X-Cache"] == "HIT")
        assert visitor.get(API, {"Authorization": "Bearer wrong"}).status_code == 401
        assert [visitor.get(API, headers).json["total"] for headers in (bearer, {}, bearer, {})] == [
            2,
            1,
            2,
            1,
        ]
    wait_for(lambda: "never used" not in text_of(admin.see("/tokens")))
    operator.scavo("account", "remove", "olga")
    assert [Remote(address).get(API, bearer).status_code for address in (one, two)] == [401, 401]
    assert owner.client.get(API).json["total"] == 1
    log = text_of(admin.see("/audit", text="O"))
    assert log.index("account remove olga") < log.index("Made the read token cms") < log.index("Added olga")


def test_a_proxy_shares_public_answers_between_nodes_and_never_a_private_one(operator, start_node, tmp_path):
    with (
        ExitStack() as doomed,
        proxy(doomed.enter_context(node(tmp_path / "one")), start_node("two")) as address,
    ):
        visitor, admin = Remote(address), signed_in(address)
        for path in (PAGE, API, "/feed.atom?q=fees"):
            for _ in range(2):
                private = admin.client.get(path)
                assert "Salaries" in private.text
                assert private.headers["X-Cache"] == "MISS"
                assert "Salaries" not in visitor.get(path).text
            wait_for(lambda path=path: visitor.get(path).headers["X-Cache"] == "HIT")
            assert "Salaries" in admin.client.get(path).text
        assert parsed(visitor.get(PAGE, {"Accept-Language": "it"})).get("lang") == "it"
        assert parsed(visitor.get(PAGE)).get("lang") == "en"

        wait_for(lambda: visitor.get(API).headers["X-Cache"] == "REVALIDATED")
        operator.index({"/more": page("More fees")})
        wait_for(lambda: visitor.get(API).json["total"] == 2)
        # Whichever node made the kept answer, the one that is left confirms it.
        doomed.close()
        assert wait_for(lambda: {visitor.get(API).headers["X-Cache"]} - {"HIT"}) == {"REVALIDATED"}


def test_a_crawled_site_gets_the_dialog_s_results_from_opensearch(start_node):
    visitor = Remote(start_node("one"))

    def dialog(origin):
        return visitor.get("/embed/dialog?q=lat", {"Origin": origin, "Host": "search.example.org"})

    assert text_of(parsed(dialog("https://example.org")), ".title") == "Fees"
    assert [dialog(origin).status_code for origin in ("http://example.org", "https://x.example")] == [
        403,
        403,
    ]


def test_while_opensearch_is_away_every_endpoint_says_so_and_recovers(
    start_node, opensearch, index_url, browser
):
    running = start_node("running")
    admin, port = signed_in(running), urlsplit(index_url).port
    assert Remote(running).get(API).json["total"] == 1
    with opensearch.stopped():
        nodes = running, start_node("late")
        for address in nodes:
            assert_unavailable(address, [*PUBLIC, "/", "/healthz"], port)
        french = parsed(Remote(running).get(f"{PAGE}&lang=fr"), 503)
        assert text_of(french) == "La recherche est momentanément indisponible. Réessayez dans un instant."
        assert "Try again in a moment" in text_of(admin.see("/", 503))
        tab = browser.new_page()
        tab.goto(running)
        tab.add_script_tag(url=f"{running}widget.js")
        tab.evaluate("document.body.append(document.querySelector('scavo-search'))")
        tab.fill("scavo-search input[name=q]", "fees")
        assert "Search is unavailable" in tab.inner_text("scavo-search [role=option]")
    for address in nodes:
        wait_for(lambda address=address: Remote(address).get(API).json.get("total") == 1)
    admin.see("/")


def test_while_postgres_is_away_only_public_searching_goes_on(operator, start_node, postgres, tmp_path):
    with node(tmp_path / "restarted"):
        running = start_node("running")
    admin = signed_in(running)
    with postgres.stopped():
        restarted, new = start_node("restarted"), start_node("new")
        for address in (running, restarted):
            assert hits(parsed(Remote(address).get(PAGE))) == ["/"]
            assert_unavailable(address, ["/admin/"], postgres.port)
        assert admin.client.get(PAGE).status_code == 503
        assert_unavailable(new, [*PUBLIC, "/healthz"], postgres.port)
        assert Remote(new).get("/static/base.css").status_code == 200
    wait_for(lambda: "Campus" in Remote(new).get(f"{PAGE}&log=0").text)
    admin.see("/")
    tuning.set_word_list(operator.home, "synonyms", "fees, dues")
    wait_for(lambda: Remote(restarted).get("/api/search?q=dues&log=0").json["total"])
    wait_for(lambda: [asked.searches for asked in QueryReport(operator.store).popular] == [2])


def test_any_node_serves_a_thumbnail_while_postgres_answers(operator, start_node, postgres):
    operator.index({"/ann": pictured("Ann", "https://example.org/ann.png")})
    give_thumbnail(operator, "https://example.org/ann.png")
    address = start_node("one")
    path = Remote(address).get("/api/search?q=ann").json["hits"][0]["thumbnail"]
    assert Remote(address).get(path).mimetype == "image/webp"
    with postgres.stopped():
        assert_unavailable(address, [path], postgres.port)
    wait_for(lambda: Remote(address).get(path).status_code == 200)


def test_an_opensearch_that_hangs_holds_up_no_request_for_good(start_node):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = start_node("one", SCAVO_INDEX_URL=f"http://127.0.0.1:{silent.getsockname()[1]}/scavo")
        assert_unavailable(address, [API])


def test_a_postgres_that_hangs_holds_up_no_request_for_good(start_node, database):
    address = start_node("two")
    admin = signed_in(address)
    others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
    backends = [pid for (pid,) in store.execute(database, others)]
    with ExitStack() as frozen:
        for pid in backends:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)
                frozen.callback(os.kill, pid, signal.SIGCONT)
        assert_unavailable(address, ["/admin/"] * 3)
        assert Remote(address).get(API).json["total"] == 1
    wait_for(lambda: admin.client.get("/admin/").status_code == 200)
