"""Scrapy's cookies, without its download of the public suffix list, and free for sites that set none."""

from scrapy import Request
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response

from crawler.scrapy_compat import use_bundled_suffix_list

MAX_COOKIES = 100


class OfflineCookiesMiddleware(cookies.CookiesMiddleware):
    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        use_bundled_suffix_list()

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        if request.cookies or request.meta.get("cookiejar") in self.jars:
            super().process_request(request)

    def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        if offered := response.headers.getlist("Set-Cookie"):
            jar = self.jars[request.meta.get("cookiejar")].jar
            had = {(cookie.domain, cookie.path, cookie.name) for cookie in jar}
            response.headers["Set-Cookie"] = offered[:MAX_COOKIES]
            super().process_response(request, response)
            # A server refuses every request that brings too many. The earliest stay: a session is among them.
            new = [key for cookie in jar if (key := (cookie.domain, cookie.path, cookie.name)) not in had]
            for key in new[MAX_COOKIES - len(had) :]:
                jar.clear(*key)
        return response
