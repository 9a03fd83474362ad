"""Uvicorn's HTTP protocol, with a time limit on receiving a request."""

import asyncio
import json
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

REQUEST_SECONDS = 15.0


class DeadlineProtocol(HttpToolsProtocol):
    """A request must arrive whole in time. One that is still arriving at shutdown is dropped at once."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: Any) -> None:
        if self._timer is None:  # even blank lines, which begin no request, stop the keep-alive timer
            self._start_timer()
        super().data_received(data)

    def on_message_begin(self) -> None:
        if self._timer is None:
            self._start_timer()
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._stop_timer()
        super().on_message_complete()

    def shutdown(self) -> None:
        if self.cycle is not None and self.cycle.more_body and not self.cycle.response_started:
            self.transport.close()
        else:
            super().shutdown()

    def _start_timer(self) -> None:
        self._timer = self.loop.call_later(REQUEST_SECONDS, self._time_out)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = None

    def _time_out(self) -> None:
        cycle = self.cycle
        if cycle is not None and not cycle.response_complete and (self.pipeline or not cycle.more_body):
            return self._start_timer()  # an earlier request is still being answered
        body = json.dumps({"detail": [{"loc": [], "msg": f"Send a whole request within {REQUEST_SECONDS:g} s."}]})
        head = "HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-type: application/json"
        self.transport.write(f"{head}\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode())
        return self.transport.close()
