"""Starts the crawler and the web server. They import the indexer, so it can only run them as programs."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

# Like `python -m`, but it finds this copy of Scavo, installed or not. With -P, a folder called `crawler` or
# `webui` where the user stands cannot shadow it.
_RUN_MODULE = (
    "import runpy, sys; root, module = sys.argv[1:3]; del sys.argv[1:3]\n"
    "if root not in sys.path: sys.path.insert(0, root)\n"
    "runpy.run_module(module, run_name='__main__', alter_sys=True)"
)
PYTHON_MODULE = (sys.executable, "-P", "-c", _RUN_MODULE, str(Path(__file__).parents[2]))
IS_JOB = "SCAVO_IS_JOB"
"""Set in the environment of a command that the worker runs."""


def crawl_command(spider: str, arguments: Mapping[str, object]) -> list[str]:
    options = [f"-a{name}={value}" for name, value in arguments.items() if value not in (None, "")]
    return [*PYTHON_MODULE, "crawler", "crawl", spider, *options]


def serve_command(host: str, port: int | None, sign_in: bool) -> list[str]:
    port_option = [] if port is None else ["--port", str(port)]
    return [*PYTHON_MODULE, "webui", "--host", host, *port_option, *(["--sign-in"] if sign_in else [])]


def exec_command(command: list[str]) -> NoReturn:
    sys.stdout.flush()
    os.execv(command[0], command)
