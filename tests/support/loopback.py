"""A real web server on loopback, whose pages a test sets and whose requests it can read."""

import random
import threading
import time
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    method: str
    path: str
    headers: object
    body: bytes
    at: float
    status: int | None = None


@dataclass
class Raw:
    """Sent as it is, status line and all, until the pieces run out or the client hangs up."""

    pieces: Iterable[bytes]


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


def page(title="", body="", links=(), head="", lang="en"):
    anchors = " ".join(f'<a href="{link}">link</a>' for link in links)
    language = f' lang="{lang}"' if lang else ""
    return f"<!doctype html><html{language}><meta charset=utf-8><title>{title}</title>{head}<body>{body} {anchors}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(self.command, self.path, self.headers, body, time.monotonic())
        site.requests.append(asked)
        reply = site.pages.get(self.path, site.otherwise)
        reply = reply(asked) if callable(reply) else reply
        if isinstance(reply, Raw):
            self.close_connection = True
            self.wfile.writelines(reply.pieces)
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        if site.validates and reply.status == 200:
            tag = f'"{zlib.crc32(content)}"'
            is_same = self.headers["If-None-Match"] == tag
            reply = Reply(status=304 if is_same else 200, headers=reply.headers | {"ETag": tag})
            content = b"" if is_same else content
        asked.status = reply.status
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "text/html",
            "Content-Length": len(content),
            **reply.headers,
        }.items():
            for each in value if isinstance(value, list) else [value]:
                self.send_header(name, each)
        self.end_headers()
        self.wfile.write(content if self.command != "HEAD" else b"")

    do_POST = do_HEAD = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A crawler may hang up whenever it likes."""


class Site:
    """`pages` maps a path to text, bytes, a Reply, a Raw, or a function from the request to one of those.

    A site that `validates` sends ETags, and answers 304 where it can.
    """

    def __init__(self, pages=None, host="127.0.0.1", port=0, tls=None, validates=False):
        self.validates = validates
        self.pages = dict(pages or {})
        self.otherwise = Reply("Not found", 404)
        self.requests = []
        self._server = _Server((host, port), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.port = self._server.server_port
        self.host = f"{host}:{self.port}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        self.url = self.origin + "/"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def paths(self):
        """What was asked for, besides what a crawler tries on any site."""
        routine = ("/robots.txt", "/sitemap.xml")
        return [a.path for a in self.requests if a.path not in routine and "/scavo-check-" not in a.path]

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


def prose(seed, length=30):
    """Made-up words that no other seed has."""
    dice = random.Random(seed)
    return " ".join(
        "".join(dice.choices("bcdfghklmnprstvz", k=3)) + "a" + dice.choice("lmnrs") * 2 for _ in range(length)
    )


def star(count, folder="/"):
    """A home page and the pages that it links to, `count` in all. Page N holds the word `wordN`."""
    pages = {f"{folder}p{n}": page(f"Page {n}", f"word{n} {prose(n)}") for n in range(1, count)}
    return pages | {folder: page("Home", f"welcome {prose(0)}", pages)}


def urlset(*entries):
    """Each entry is a URL, or a URL and its lastmod."""
    pairs = (entry if isinstance(entry, tuple) else (entry, "") for entry in entries)
    urls = "".join(f"<url><loc>{url}</loc><lastmod>{date}</lastmod></url>" for url, date in pairs)
    return f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'
