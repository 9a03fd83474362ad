"""`hannan serve`."""

import gc
import os
import socket
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from hannan.errors import InputError, needs_extra

_SHORTEST_TOKEN = 16
_GRACE_SECONDS = 5  # for requests that are being answered at shutdown


def serve(
    db: Annotated[Path, Option(metavar="FILE", help="The SQLite file that holds everything.")] = Path("hannan.db"),
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs HANNAN_TOKEN set.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8000,
) -> None:
    """Serve combiners, sellers and calibrators over HTTP."""
    with needs_extra("service"):
        import uvicorn

        from hannan.service.app import create_app
        from hannan.service.deadline import DeadlineProtocol
        from hannan.service.gate import is_loopback

    token = os.environ.get("HANNAN_TOKEN", "").strip()
    if (token or not is_loopback(host)) and len(token) < _SHORTEST_TOKEN:
        raise InputError(
            f"Set HANNAN_TOKEN to a secret of at least {_SHORTEST_TOKEN} characters. Only loopback may go without one."
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    config = uvicorn.Config(
        create_app(db, token or None),
        log_level="warning",
        proxy_headers=False,
        http=DeadlineProtocol,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    print(f"Serving {db} at {address}, with docs at {address}/docs", file=sys.stderr, flush=True)
    # A full collection walks all the compiler's objects, and would stall every request twice a second.
    gc.freeze()
    gc.set_threshold(20_000)
    uvicorn.Server(config).run([listener])
