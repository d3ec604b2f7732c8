"""Blames the proxy, and not the site, when the proxy cannot be reached or opens no tunnel."""

import re
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.exceptions import CannotResolveHostError, DownloadConnectionRefusedError

from crawler.fetch.errors import RefusedError


class ProxyErrorMiddleware:
    def process_exception(self, request: Request, exception: Exception) -> None:
        if not (proxy := request.meta.get("proxy")):
            return
        name = urlsplit(proxy).netloc.rpartition("@")[2]
        if isinstance(exception, DownloadConnectionRefusedError):
            raise RefusedError(f"the proxy {name} refused the connection") from exception
        if isinstance(exception, CannotResolveHostError):
            raise RefusedError(f"the host name of the proxy {name} is unknown") from exception
        if "CONNECT tunnel" in str(exception):
            status = re.search(r"'status': (\d+)", str(exception))
            answer = f" (HTTP {status[1]})" if status else ""
            raise RefusedError(f"the proxy {name} opened no tunnel to the site{answer}") from exception
