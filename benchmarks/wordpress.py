"""How soon a post in a real WordPress is found, with the plugin of `deploy/wordpress/` set up as the manual says."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.bench import PROJECT, SCAVO, Bench, MissingError, program, run
from benchmarks.pushing import call, found, new_home, seconds_until, served_with_worker, spread

_PACKAGE = Path("/usr/share/wordpress")
_POSTS = 5
_CONFIG = """<?php
define('DB_NAME', 'blog'); define('DB_USER', 'root'); define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:{socket}');
define('WP_HOME', '{url}'); define('WP_SITEURL', '{url}');
define('WP_ENVIRONMENT_TYPE', 'local'); // which allows application passwords over http
// It must ask nothing of wordpress.org.
define('WP_HTTP_BLOCK_EXTERNAL', true); define('WP_ACCESSIBLE_HOSTS', '127.0.0.1');
define('DISABLE_WP_CRON', true); define('AUTOMATIC_UPDATER_DISABLED', true);
define('SCAVO_URL', '{scavo}');
define('SCAVO_TOKEN', '{token}');
$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
"""
_INSTALL = """
(new mysqli('localhost', 'root', '', '', 0, $argv[1]))->query('CREATE DATABASE blog');
define('WP_INSTALLING', true);
function wp_new_blog_notification() {}
require 'wp-load.php';
require 'wp-admin/includes/upgrade.php';
wp_install('Blog', 'editor', 'editor@example.org', true);
update_option('ping_sites', '');
update_option('default_pingback_flag', 0);
update_option('permalink_structure', '/%postname%/');
delete_option('rewrite_rules');
echo WP_Application_Passwords::create_new_application_password(1, ['name' => 'measuring'])[0];
"""
_ROUTER = """<?php
if (is_file(__DIR__ . parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH))) return false;
$_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
unset($_SERVER['PATH_INFO']);
require __DIR__ . '/index.php';
"""


@contextmanager
def _running(*command: object, **environment: str) -> Iterator[None]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        list(map(str, command)), env=os.environ | environment, start_new_session=True, **quiet
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def _blog(folder: Path, scavo: str, token: str) -> Iterator[tuple[str, str]]:
    """Installs and serves WordPress. Yields its address, and the header that lets its API publish."""
    php, root, database = program("php", "php-cli php-mysql php-xml"), folder / "site", folder / "socket"
    data = ["--no-defaults", f"--datadir={folder / 'data'}", f"--user={getpass.getuser()}"]
    install = [
        program("mariadb-install-db", "mariadb-server"),
        *data,
        "--auth-root-authentication-method=normal",
    ]
    subprocess.run(install, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    subprocess.run(["cp", "-rL", _PACKAGE, root], check=False, capture_output=True)  # some links lead nowhere
    config = _CONFIG.format(socket=database, url=f"http://{host}", scavo=scavo, token=token)
    (root / "wp-config.php").write_text(config)
    (root / "router.php").write_text(_ROUTER)
    shutil.copytree(PROJECT / "deploy/wordpress", root / "wp-content/mu-plugins")
    with (
        _running(program("mariadbd", "mariadb-server"), *data, f"--socket={database}", "--skip-networking"),
        _running(php, "-S", host, "-t", root, root / "router.php", PHP_CLI_SERVER_WORKERS="4"),
    ):
        seconds_until(list, database.exists)
        password = subprocess.check_output([php, "-r", _INSTALL, database], cwd=root, text=True)
        yield f"http://{host}/", f"Basic {b64encode(f'editor:{password}'.encode()).decode()}"


def wordpress(bench: Bench) -> Iterator[str]:
    if not _PACKAGE.exists():
        raise MissingError("WordPress is not installed (Debian: wordpress wordpress-theme-twentytwentyone)")
    home, token = new_home(bench)
    with (
        served_with_worker(home) as (address, _),
        _blog(bench.scratch("wordpress"), address, token.removeprefix("Bearer ")) as (url, editor),
    ):
        run([*SCAVO, "crawl", url], home.path)
        posts = f"{url}wp-json/wp/v2/posts"
        times: dict[str, list[float]] = {"published": [], "edited": [], "unpublished": []}
        for n in range(_POSTS):
            post = call(posts, "POST", {"title": f"Notice {n}", "content": f"Closed for snow{n}."}, editor)
            link = f"{url}notice-{n}/"
            for step, change, is_done in (
                ("published", {"status": "publish"}, lambda: link in found(address, f"snow{n}")),  # noqa: B023
                ("edited", {"content": f"Closed for ice{n}."}, lambda: link in found(address, f"ice{n}")),  # noqa: B023
                ("unpublished", {"status": "draft"}, lambda: not found(address, f"ice{n}")),  # noqa: B023
            ):
                time.sleep(1)
                save = partial(call, f"{posts}/{post['id']}", "POST", change, editor)
                times[step].append(seconds_until(save, is_done))
    for step, seconds in times.items():
        yield f"from a post being {step} until searches show that: {spread(seconds)}"
