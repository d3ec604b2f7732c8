"""Finds the browser, and gives it the options that leave it without a network."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from crawler.fetch.rendering.cdp import MAX_MESSAGE_BYTES
from indexer.errors import ScavoError

_LIGHTPANDA = (
    *("serve", "--block-cidrs", "0.0.0.0/0", "--block-cidrs", "::/0", "--disable-metrics"),
    *("--cdp-max-message-size", str(MAX_MESSAGE_BYTES), "--log-level", "fatal"),
    # A request may wait long for its host's turn, and `Browser` has limits of its own.
    *("--http-timeout", "0", "--watchdog-ms", "0"),
)
_CHROMIUM = (
    *("--headless", "--remote-debugging-pipe", "--no-first-run", "--no-startup-window", "--disable-gpu"),
    # The rule covers numeric addresses too. WebRTC would not ask it.
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic"),
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    *("--disable-background-networking", "--disable-component-update", "--disable-extensions"),
    *("--disable-features=MediaRouter", "--disable-breakpad", "--disable-dev-shm-usage"),
    *("--disable-background-timer-throttling", "--window-size=1280,4000"),
)


class Program(NamedTuple):
    path: str

    @property
    def is_lightpanda(self) -> bool:
        return "lightpanda" in Path(self.path).name.lower()

    def command(self, folder: str) -> list[str]:
        if self.is_lightpanda:
            return [self.path, *_LIGHTPANDA, "--unix-socket", socket_path(folder)]
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []  # Chromium has no sandbox for root
        return [self.path, *_CHROMIUM, f"--user-data-dir={folder}", *as_root]


def socket_path(folder: str) -> str:
    return f"{folder}/cdp"


def environment(folder: str) -> dict[str, str]:
    """All that the browser gets. The crawler's own environment holds passwords and proxies."""
    return {"PATH": os.defpath, "HOME": folder, "TMPDIR": folder, "LIGHTPANDA_DISABLE_TELEMETRY": "true"}


def find_program(setting: str) -> Program | None:
    """The browser that `crawl.browser` names, or else Lightpanda, if its package is installed."""
    if setting:
        if path := shutil.which(Path(setting).expanduser()):
            return Program(str(Path(path).absolute()))
        raise ScavoError(f"crawl.browser: there is no program {setting!r}.")
    package = find_spec("lightpanda")
    return Program(str(Path(package.origin).with_name("lightpanda"))) if package and package.origin else None
