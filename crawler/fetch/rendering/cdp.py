"""Speaks the Chrome DevTools Protocol: over Lightpanda's Unix socket, or over Chromium's pipe.

Neither is a port, which any user of the machine could connect to.
"""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from itertools import count
from typing import Any, NamedTuple

Message = dict[str, Any]
MAX_MESSAGE_BYTES = 256 << 20


class RenderError(Exception):
    """The page could not be rendered. The message says why, as a clause about the page."""


class Channel(NamedTuple):
    send: Callable[[str], Awaitable[None]]
    messages: AsyncIterator[str]
    """Ends when the browser does."""


async def websocket_channel(path: str, cleanup: AsyncExitStack) -> Channel:
    from websockets import WebSocketException  # late: most crawls start no browser
    from websockets.asyncio.client import unix_connect

    with _as_connection_error(WebSocketException):
        websocket = await unix_connect(
            path, "ws://127.0.0.1:9222/", compression=None, ping_interval=None, max_size=MAX_MESSAGE_BYTES
        )
    cleanup.callback(websocket.transport.abort)

    async def send(text: str) -> None:
        with _as_connection_error(WebSocketException):
            await websocket.send(text)

    async def messages() -> AsyncIterator[str]:
        with suppress(WebSocketException):
            while True:
                yield (await websocket.recv(decode=False)).decode(errors="replace")

    return Channel(send, messages())


@contextmanager
def _as_connection_error(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise ConnectionError(str(error)) from None


async def pipe_channel(pipe: socket.socket, cleanup: AsyncExitStack) -> Channel:
    reader, writer = await asyncio.open_unix_connection(sock=pipe, limit=MAX_MESSAGE_BYTES)
    cleanup.callback(writer.close)

    async def send(text: str) -> None:
        writer.write(text.encode() + b"\0")
        await writer.drain()

    async def messages() -> AsyncIterator[str]:
        with suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError, OSError):
            while True:
                yield (await reader.readuntil(b"\0"))[:-1].decode(errors="replace")

    return Channel(send, messages())


class Connection:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._ids = count(1)
        self._answers: dict[int, asyncio.Future[Message]] = {}
        self.on_event: Callable[[Message], None] = lambda _: None

    async def listen(self) -> None:
        """Hands out answers and events. Returns when the browser has gone."""
        async for text in self._channel.messages:
            message = json.loads(text)
            if "id" not in message:
                self.on_event(message)
            elif (answer := self._answers.get(message["id"])) and not answer.done():
                answer.set_result(message)

    async def call(self, method: str, session: str = "", **parameters: Any) -> Message:
        key = next(self._ids)
        command = {"id": key, "method": method, "params": parameters}
        self._answers[key] = asyncio.get_running_loop().create_future()
        try:
            await self._channel.send(json.dumps(command | {"sessionId": session} if session else command))
            answer = await self._answers[key]
        except OSError:
            raise RenderError("the browser crashed") from None
        finally:
            del self._answers[key]
        if "error" in answer:
            raise RenderError(f"the browser answered {method} with: {answer['error'].get('message')}")
        result: Message = answer.get("result", {})
        return result
