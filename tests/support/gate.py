"""A proxy before OpenSearch that asks for TLS and a password, which conda-forge's build cannot, and feigns faults."""

import json
import ssl
from base64 import b64encode
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import trustme

USER, PASSWORD = "scavo", "p@ss/of:the index"


class Gate(ThreadingHTTPServer):
    """`meddle(path, body, forward)` returns the status and JSON to answer with; `forward(body)` gets the server's."""

    def __init__(self, opensearch, ca_file):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behind, self.ca_file = opensearch.port, ca_file
        self.mend()
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.cert_pem.write_to_path(ca_file)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def mend(self):
        self.meddle = lambda path, body, forward: forward(body)

    def handle_error(self, *_):
        """A client that has given up waiting has hung up."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.0", True

    def _answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = 401, {}
        if self.headers["Authorization"] == "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode():
            status, answer = self.server.meddle(self.path, body, self._forward)
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = _answer  # noqa: N815

    def _forward(self, body):
        connection = HTTPConnection("127.0.0.1", self.server.behind)
        try:
            connection.request(self.command, self.path, body, {"Content-Type": self.headers["Content-Type"]})
            response = connection.getresponse()
            return response.status, json.load(response)
        finally:
            connection.close()

    def log_message(self, *_):
        pass
