"""Fetches a page's image under all rules of the crawl, and has the extractor processes make its thumbnail."""

from msgspec.structs import replace
from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.addon import CrawlConfig
from crawler.control import CrawlControl, PostponedError
from crawler.discovery.url_filters import UrlFilters
from crawler.fetch.errors import (
    RefusedError,
    describe,
    header,
    is_too_large,
    redirect_target,
    robots_tags,
    status_visit,
)
from crawler.fetch.login import Logins
from crawler.fetch.request_state import RequestState
from indexer.errors import UnreadableError
from indexer.extract.pool import ExtractorPool
from indexer.extract.robots_rules import forbids_image, robots_rules
from indexer.lifecycle.thumbnails import image_visibility
from indexer.model.page import MAX_REDIRECTS
from indexer.model.thumbnails import ImageAddress, ImageAnswer, WantedImage, image_refusal, max_image_bytes
from indexer.model.visit import Outcome

_ACCEPT = "image/webp,image/jpeg,image/png,image/*;q=0.8"


class ImageFetcher:
    def __init__(
        self,
        config: CrawlConfig,
        control: CrawlControl,
        filters: UrlFilters,
        logins: Logins,
        extractors: ExtractorPool,
    ) -> None:
        self._control, self._filters, self._logins, self._extractors = control, filters, logins, extractors
        self._max_bytes = max_image_bytes(config.crawl.max_size_mb)

    async def fetch(self, image: WantedImage) -> ImageAnswer:
        """Raises only `PostponedError`."""
        addresses: list[ImageAddress] = []
        try:
            response = await self._follow(image, addresses)
        except PostponedError:
            raise
        except Exception as error:
            answer = self._failure(error)
        else:
            answer = await self._read(image, addresses[-1], response)
        return replace(answer, addresses=tuple(addresses))

    async def _follow(self, image: WantedImage, addresses: list[ImageAddress]) -> Response:
        """Checks each hop, and adds it to `addresses`."""
        url, rules = image.url, self._filters.rules
        for _ in range(MAX_REDIRECTS + 1):
            # Credentials are sent only where the rules make the answer private.
            is_private = image_visibility(rules, [ImageAddress(url)]).private
            signs_in = is_private and self._logins.sends_credentials(url)
            addresses.append(ImageAddress(url, had_credentials=signs_in))
            refusal = image_refusal(image_visibility(rules, addresses), image.pages_seen_by)
            if refusal := refusal or self._filters.by_pattern(url, including=False):
                raise RefusedError(refusal, Outcome.SKIPPED)
            if outside := self._filters.by_bounds(url):  # it only fails, since a crawl may still fetch it
                raise RefusedError(outside, Outcome.FAILED)
            response = await self._control.download(self._request(image, addresses[-1]))
            if (target := redirect_target(response)) is None:
                return response
            url = target
        raise RefusedError(f"it redirects more than {MAX_REDIRECTS} times")

    def _request(self, image: WantedImage, address: ImageAddress) -> Request:
        headers = {"Accept": _ACCEPT}
        if address == image.last_address:
            validators = {"If-None-Match": image.etag, "If-Modified-Since": image.last_modified}
            headers |= {name: value for name, value in validators.items() if value}
        meta = {"download_maxsize": self._max_bytes}
        request = Request(address.url, NO_CALLBACK, headers=headers, meta=meta, encoding="latin-1")
        return RequestState(is_anonymous=not address.had_credentials, is_for_a_page=True).attach_to(request)

    def _failure(self, error: Exception) -> ImageAnswer:
        problem = describe(error, f"{self._max_bytes / 2**20:g} MB")
        if is_too_large(problem):
            return ImageAnswer(problem=problem, is_settled=True)
        is_forbidden = isinstance(error, RefusedError) and error.outcome is not Outcome.FAILED
        return ImageAnswer(problem=problem, keeps_thumbnail=not is_forbidden)

    async def _read(self, image: WantedImage, address: ImageAddress, response: Response) -> ImageAnswer:
        tags = robots_tags(response)
        if robots_rules(headers=tags).noindex or forbids_image([tags]):
            return ImageAnswer(problem="it asks not to be indexed (X-Robots-Tag)", is_settled=True)
        if response.status == 304 and address == image.last_address:
            return ImageAnswer(keeps_thumbnail=True, is_settled=True)
        if failed := status_visit(image.url, response):
            return ImageAnswer(problem=failed.reason, keeps_thumbnail=failed.outcome is Outcome.FAILED)
        if not self._control.is_running:
            raise PostponedError  # the extractors are being closed
        answer = ImageAnswer(
            is_settled=True, etag=header(response, "ETag"), last_modified=header(response, "Last-Modified")
        )
        try:
            return replace(answer, thumbnail=await self._extractors.thumbnail(response.body))
        except UnreadableError as error:
            return replace(answer, problem=str(error))
