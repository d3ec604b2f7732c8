"""A visitor of real servers, with the manners of Flask's test client."""

from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, HTTPSHandler, ProxyHandler, Request, build_opener

from werkzeug.test import TestResponse


class Remote:
    """Cookies know no ports, so on loopback one visitor can go from node to node."""

    def __init__(self, address, context=None):
        self.address, self.cookies = address, CookieJar()
        self._opener = build_opener(
            ProxyHandler({}), HTTPSHandler(context=context), HTTPCookieProcessor(self.cookies)
        )

    def get(self, path, headers=(), query_string=None, follow_redirects=True):
        return self._ask(f"{path}?{urlencode(query_string)}" if query_string else path, None, headers)

    def post(self, path, data, follow_redirects=True):
        return self._ask(path, urlencode(list(data.items(multi=True))).encode(), ())

    def _ask(self, path, body, headers):
        try:
            answer = self._opener.open(Request(urljoin(self.address, path), body, dict(headers)), timeout=60)
        except HTTPError as refusal:
            answer = refusal
        with answer:
            return TestResponse([answer.read()], answer.status, answer.headers.items(), None)
