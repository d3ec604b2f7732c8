"""Starts the crawler and the web server. They import the indexer, so it can only run them as programs."""

import os
import sys
from collections.abc import Mapping
from typing import NoReturn

# -P: a folder called `crawler` or `webui` where the user stands must not shadow the installed one.
PYTHON_MODULE = (sys.executable, "-P", "-m")


def crawl_command(spider: str, arguments: Mapping[str, object]) -> list[str]:
    options = [f"-a{name}={value}" for name, value in arguments.items() if value not in (None, "")]
    return [*PYTHON_MODULE, "crawler", "crawl", spider, *options]


def serve_command(host: str, port: int | None, sign_in: bool) -> list[str]:
    port_option = [] if port is None else ["--port", str(port)]
    return [*PYTHON_MODULE, "webui", "--host", host, *port_option, *["--sign-in"] * sign_in]


def exec_command(command: list[str]) -> NoReturn:
    sys.stdout.flush()
    os.execv(command[0], command)
