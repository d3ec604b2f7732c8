"""Opens one page in a fresh browser context, waits until its scripts are done, and takes what they drew."""

import asyncio
import time
from base64 import b64encode
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from crawler.control import PostponedError
from crawler.fetch.rendering.cdp import Connection, Message, RenderError
from crawler.fetch.rendering.resources import Answer, PageRequests

PATIENCE_SECONDS = 20
"""After so long a page is taken as it is. Waiting for a host's turn does not count."""
_STEP_SECONDS, _QUIET_STEPS = 0.02, 3
_MAX_RESTLESS_STEPS = 100
"""A clock or an animation never stops changing the page."""
_REPLY_SECONDS = 60


class Rendering(NamedTuple):
    html: str = ""
    leaves_for: str = ""
    """The address that a script sent the browser to. There is then no HTML."""
    failure: str = ""
    """Why a part is probably missing."""
    doubt: str = ""
    """Why a part may be missing."""
    is_shut_out: bool = False
    """Whether some of its data is not for the public."""


@cache
def _page_script() -> str:
    return files(__package__).joinpath("page.js").read_text()


class Tab:
    def __init__(self, url: str, document: Answer, requests: PageRequests) -> None:
        self._url, self._document, self._requests = url, document, requests
        self._session = self._frame = self._leaves_for = self._script_error = ""
        self._answering: set[asyncio.Task[None]] = set()
        self._asked = 0
        self._is_postponed = False

    async def render(self, connection: Connection) -> Rendering:
        self._connection, call = connection, connection.call
        connection.on_event = self._on_event
        try:
            async with asyncio.timeout(_REPLY_SECONDS) as self._deadline:
                context = (await call("Target.createBrowserContext"))["browserContextId"]
                target = await call("Target.createTarget", url="about:blank", browserContextId=context)
                attached = await call("Target.attachToTarget", targetId=target["targetId"], flatten=True)
                self._session = attached["sessionId"]
                rendering = await self._load()
                self._session = ""
                await call("Target.disposeBrowserContext", browserContextId=context)
                return rendering
        except TimeoutError:
            raise RenderError("the browser stopped answering") from None
        finally:
            self._session = ""
            for task in self._answering:
                task.cancel()

    async def _call(self, method: str, **parameters: Any) -> Message:
        return await self._connection.call(method, self._session, **parameters)

    async def _load(self) -> Rendering:
        await self._call("Page.enable")
        await self._call("Runtime.enable")
        await self._call("Page.addScriptToEvaluateOnNewDocument", source=_page_script())
        await self._call("Fetch.enable", patterns=[{"urlPattern": "*"}])
        navigating = asyncio.create_task(self._call("Page.navigate", url=self._url))
        try:
            is_done = await self._settle(navigating)
            html = "" if self._leaves_for else await self._evaluate("__scavo.html()")
        except RenderError:
            if not self._leaves_for:
                raise
        finally:
            navigating.cancel()
            await asyncio.gather(navigating, return_exceptions=True)
        requests = self._requests
        if self._leaves_for:
            return Rendering(
                "", self._leaves_for, requests.failure, "a script leads away from it", requests.is_shut_out
            )
        if not (html and isinstance(html, str)):
            raise RenderError("its scripts left no page to read")
        unfinished = "" if is_done else f"it was still loading after {PATIENCE_SECONDS} s"
        return Rendering(
            html,
            "",
            requests.failure or unfinished,
            requests.doubt or self._script_error,
            requests.is_shut_out,
        )

    async def _settle(self, navigating: asyncio.Task[Message]) -> bool:
        """Waits until nothing is loading, no timer is due soon and the page stays the same. False if it gave up."""
        spent, quiet, steps = 0.0, 0, 0
        before = None
        while spent < PATIENCE_SECONDS:
            started = time.monotonic()
            await asyncio.sleep(_STEP_SECONDS)
            self._deadline.reschedule(asyncio.get_running_loop().time() + _REPLY_SECONDS)
            if self._is_postponed:
                raise PostponedError
            if self._leaves_for:
                break
            if navigating.done() and not self._answering:
                navigating.result()
                state = self._asked, await self._evaluate("__scavo.step()")
                quiet = quiet + 1 if state == before and state[1] != -1 else 0
                before, steps = state, steps + 1
                if (quiet >= _QUIET_STEPS or steps > _MAX_RESTLESS_STEPS) and not self._answering:
                    return True
            if not self._requests.waits_for_a_turn:
                spent += time.monotonic() - started
        return False

    async def _evaluate(self, expression: str) -> object:
        answer = await self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer.get("result", {}).get("value")

    def _on_event(self, event: Message) -> None:
        if not self._session or event.get("sessionId") != self._session:
            return
        if event["method"] == "Fetch.requestPaused":
            self._asked += 1
            task = asyncio.create_task(self._answer(event["params"]))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)
        elif event["method"] == "Runtime.exceptionThrown":
            self._script_error = "a script ended with an error"

    async def _answer(self, paused: Message) -> None:
        try:
            answer = await self._answer_for(paused)
        except PostponedError:
            self._is_postponed = True
            return
        with suppress(RenderError):  # the page may have withdrawn its request
            if answer is None:
                await self._call("Fetch.failRequest", requestId=paused["requestId"], errorReason="Aborted")
                return
            await self._call(
                "Fetch.fulfillRequest",
                requestId=paused["requestId"],
                responseCode=answer.status,
                responseHeaders=[{"name": name, "value": value} for name, value in answer.headers.items()],
                body=b64encode(answer.body).decode(),
            )

    async def _answer_for(self, paused: Message) -> Answer | None:
        request, kind = paused["request"], paused.get("resourceType", "")
        if kind != "Document":
            return await self._requests.answer(kind, request)
        if not self._frame:
            self._frame = paused["frameId"]
            return self._document
        if paused["frameId"] == self._frame:
            self._leaves_for = request["url"]
        return None  # a frame is a link, and is crawled as one
