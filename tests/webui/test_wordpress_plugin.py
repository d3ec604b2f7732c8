"""Runs deploy/wordpress/scavo.php beside a few stand-ins for WordPress. The benchmark `wordpress` uses the real one."""

import json
import shutil
import subprocess

import pytest

from indexer.sources.pings import addresses_in
from tests.support.product import PROJECT

WORDPRESS = """
define('ABSPATH', '/');
define('SCAVO_URL', 'https://search.example.org/');
define('SCAVO_TOKEN', 'scavo_secret');
function add_action($name, $action) { $GLOBALS['actions'][$name] = $action; }
function is_post_publicly_viewable($post) { return $post->status === 'publish'; }
function home_url($path) { return "https://example.org$path"; }
function get_permalink($post) { return home_url("/$post->name/"); }
function wp_json_encode($value) { return json_encode($value); }
function wp_remote_post($url, $request) { echo json_encode(['url' => $url] + $request); }
function wp_remote_retrieve_response_code($answer) { return 202; }
require $argv[1];
$actions[$argv[2]](...json_decode($argv[3]));
$actions['shutdown']();
"""
DRAFT = {"status": "draft", "name": "a"}
PUBLIC = {"status": "publish", "name": "a"}
RENAMED = {"status": "publish", "name": "b"}


def request_after(action, *arguments):
    if not (php := shutil.which("php")):
        pytest.skip("PHP is not installed")
    plugin = PROJECT / "deploy/wordpress/scavo.php"
    printed = subprocess.check_output([php, "-n", "-r", WORDPRESS, plugin, action, json.dumps(arguments)])
    return json.loads(printed or "null")


@pytest.mark.parametrize(
    ("event", "paths"),
    [
        (("wp_after_insert_post", 1, PUBLIC, False, None), ["/a/"]),
        (("wp_after_insert_post", 1, DRAFT, True, PUBLIC), ["/a/"]),
        (("wp_after_insert_post", 1, RENAMED, True, PUBLIC), ["/b/", "/a/"]),
        (("before_delete_post", 1, PUBLIC), ["/a/"]),
    ],
    ids=["published", "unpublished", "renamed", "deleted"],
)
def test_a_public_post_is_pinged_with_the_home_page(event, paths):
    request = request_after(*event)
    assert request["url"] == "https://search.example.org/api/refresh"
    assert request["headers"]["Authorization"] == "Bearer scavo_secret"
    assert addresses_in(request["body"].encode())[0] == [
        f"https://example.org{path}" for path in (*paths, "/")
    ]


def test_a_draft_is_not_pinged():
    assert request_after("wp_after_insert_post", 1, DRAFT, True, DRAFT) is None
