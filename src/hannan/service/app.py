"""The routes."""

import copy
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import fastapi
from fastapi import Body, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.routing import Match

from hannan import __version__
from hannan.errors import InputError
from hannan.service.gate import Gate, refuse
from hannan.service.kinds import KINDS, Json, LearnerKind
from hannan.service.messages import MOST_OUTCOMES, NAME, Outcome, Refusal, Refused, Settled, Status
from hannan.service.record import snapshot_of
from hannan.service.registry import Registry

Name = Annotated[str, fastapi.Path(pattern=NAME)]
_REFUSALS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The request came from a web page, or under another host's name.",
    404: "There is no such learner or ticket.",
    409: "The request is well formed, but contradicts itself, the learner or an earlier request.",
    410: "The ticket has expired.",
    413: "The body is too large.",
    422: "A field is missing, unknown or out of range.",
    429: "There are too many learners or open tickets.",
    503: "The disk failed.",
}


def create_app(database: Path, token: str | None = None) -> FastAPI:
    registry = Registry(database)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await registry.close()

    app = FastAPI(
        title="hannan",
        summary="Ask for a forecast or a price, get a ticket, and post its outcome later.",
        version=__version__,
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        responses={status: {"model": Refused, "description": meaning} for status, meaning in _REFUSALS.items()},
        dependencies=[fastapi.Depends(HTTPBearer(auto_error=False))] if token else None,  # for the docs; Gate checks it
        exception_handlers=dict.fromkeys((Refusal, RequestValidationError, HTTPException), _explain),
    )
    app.add_middleware(Gate, token=token)
    for plural in KINDS:
        _add_tickets(app, registry, plural)
    for plural in KINDS:
        _add_learners(app, registry, plural)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app


def _add_tickets(app: FastAPI, registry: Registry, plural: str) -> None:
    kind, base = KINDS[plural], f"/{plural}/{{name}}"

    @app.post(f"{base}/{kind.asked_for}", tags=[plural], response_model=kind.answer)
    async def ask(name: Name, question: kind.question) -> Response:  # type: ignore[name-defined]
        """Get an answer, and the ticket under which it waits for its outcome."""
        fields = dict(vars(question))
        return _json(await registry.durably(lambda: registry.find(plural, name).ask(fields.pop("ticket"), fields)))

    async def settle(name: str, outcomes: list[Outcome], in_batch: bool) -> Response:
        return _json(json.dumps(await registry.durably(lambda: registry.find(plural, name).settle(outcomes, in_batch))))

    @app.post(f"{base}/outcome", tags=[plural], response_model=Settled)
    async def settle_one(name: Name, outcome: Outcome) -> Response:
        """For a seller, the outcome is whether it sold or, where bids are seen, the buyer's value."""
        return await settle(name, [outcome], False)

    @app.post(f"{base}/outcomes", tags=[plural], response_model=Settled)
    async def settle_many(name: Name, outcomes: Annotated[list[Outcome], Body(max_length=MOST_OUTCOMES)]) -> Response:
        """All are taken, or none."""
        return await settle(name, outcomes, True)


def _add_learners(app: FastAPI, registry: Registry, plural: str) -> None:
    kind, base = KINDS[plural], f"/{plural}/{{name}}"

    @app.get(f"/{plural}", tags=[plural])
    async def names() -> list[str]:
        return await registry.durably(lambda: registry.names(plural))

    @app.put(base, tags=[plural], response_model=Status, responses={201: {"model": Status}})
    async def create(name: Name, settings: kind.settings, response: Response) -> Json:  # type: ignore[name-defined]
        """Creating it again with the same settings changes nothing."""
        stated = settings.model_dump()
        snapshot = await run_in_threadpool(_first_snapshot, kind, stated)

        def register() -> Json:
            response.status_code = 201 if registry.create(plural, name, stated, snapshot) else 200
            return registry.status(plural, name)

        return await registry.durably(register)

    @app.get(base, tags=[plural], response_model=Status)
    async def status(name: Name) -> Json:
        return await registry.durably(lambda: registry.status(plural, name))

    @app.delete(base, tags=[plural], status_code=204)
    async def delete(name: Name) -> None:
        """With all that it has learned."""
        await registry.durably(lambda: registry.delete(plural, name))

    @app.get(f"{base}/report", tags=[plural], response_class=Response, responses={200: {"content": {"text/html": {}}}})
    async def report(name: Name) -> HTMLResponse:
        learner = await registry.durably(lambda: copy.deepcopy(registry.find(plural, name).learner))
        return HTMLResponse(await run_in_threadpool(_page, kind, learner, name))


def _first_snapshot(kind: LearnerKind, stated: Json) -> bytes:
    """A trial run checks the settings and compiles their code, away from the event loop."""
    settings = {name: value for name, value in stated.items() if name != "ticket_seconds"}
    try:
        trial = kind.make(**settings)
        kind.ask(trial, "trial", **kind.example)
        snapshot_of(trial)
        return snapshot_of(kind.make(**settings))
    except InputError as error:
        message = str(error).replace("--", "")
        named = [
            name for word in re.findall(r"\w+", message.lower()) for name in settings if name in (word, f"{word}s")
        ]
        raise Refusal(409, ("body", *named[:1]), message) from None


def _page(kind: LearnerKind, learner: Any, name: str) -> bytes:
    with TemporaryDirectory() as folder:
        try:
            kind.report(learner, path := Path(folder, "report.html"), name)
        except InputError:
            raise Refusal(409, ("path", "name"), f"{name!r} has nothing to report yet.") from None
        return path.read_bytes()


def _json(text: str) -> Response:
    return Response(text, media_type="application/json")


async def _explain(request: Request, error: Any) -> Response:
    if isinstance(error, Refusal):
        return refuse(error.status, [(error.place, error.message)])
    if isinstance(error, HTTPException):
        routes = (route for route in request.app.routes if route.matches(request.scope)[0] is not Match.NONE)
        allowed = {"Allow": ", ".join(sorted(method for route in routes for method in route.methods))}
        return refuse(error.status_code, [((), error.detail)], allowed if error.status_code == 405 else None)
    if isinstance(error.body, bytes):
        return refuse(422, [(("header", "Content-Type"), "Send the body as application/json.")])
    return refuse(422, [(fault["loc"], fault["msg"]) for fault in error.errors()[:20]])
