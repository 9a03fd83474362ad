"""Who may call the service, and how large a request may be."""

import json
from collections.abc import Iterable, Mapping
from hmac import compare_digest
from ipaddress import ip_address
from typing import Any

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hannan.service.messages import MOST_BODY_BYTES, Refusal

_OPEN_PATHS = ("/health", "/docs", "/openapi.json")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def refuse(status: int, faults: Iterable[tuple[Any, str]], headers: Mapping[str, str] | None = None) -> Response:
    """An error response. The faulty values are not echoed, because JSON cannot hold some, such as NaN."""
    detail = [{"loc": place, "msg": message} for place, message in faults]
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


class Gate:
    """Checks the token. Without one it admits only local programs: no web page, even by DNS rebinding."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            self._admit(scope["path"], dict(scope["headers"]))
            waiting = [await _whole_body(receive)]
        except Refusal as refusal:
            headers = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
            return await refuse(refusal.status, [(refusal.place, refusal.message)], headers)(scope, receive, send)

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return await self._app(scope, replay, send)

    def _admit(self, path: str, headers: dict[bytes, bytes]) -> None:
        host = headers.get(b"host", b"").decode("latin-1")
        if self._token:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if not (
                path in _OPEN_PATHS or (scheme.lower() == b"bearer" and compare_digest(given, self._token.encode()))
            ):
                raise Refusal(
                    401, ("header", "Authorization"), "Send the server's token as Authorization: Bearer TOKEN."
                )
            return
        if not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
            raise Refusal(
                403, ("header", "Host"), "Without a token, the server answers only as localhost or 127.0.0.1."
            )
        own_origin = f"http://{host}".encode("latin-1")
        if headers.get(b"origin", own_origin) != own_origin or headers.get(b"sec-fetch-site", b"").endswith(b"-site"):
            raise Refusal(403, ("header", "Origin"), "Pages from elsewhere may not call this server.")


async def _whole_body(receive: Receive) -> Message:
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MOST_BODY_BYTES:
            raise Refusal(413, ("body",), f"A body may have up to {MOST_BODY_BYTES:,} bytes.")
        if not message.get("more_body"):
            return {"type": "http.request", "body": bytes(body)}
    raise Refusal(400, ("body",), "The client left before it had sent the whole body.")
