"""The routes."""

import asyncio
import copy
import re
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import fastapi
from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, StreamingResponse
from fastapi.security import HTTPBearer
from msgspec.json import encode
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from hannan import __version__
from hannan.errors import InputError
from hannan.forecast.api.series_weights import series_weights
from hannan.forecast.slots import MOST_HORIZONS
from hannan.service.compiling import prepare
from hannan.service.docs import docs_page
from hannan.service.gate import Gate, refuse
from hannan.service.kinds import KINDS, Combiners, Json
from hannan.service.messages import (
    MOST_IN_A_BATCH,
    NAME,
    Corrected,
    OpenTicket,
    Outcome,
    Refusal,
    Refused,
    Settled,
    Status,
)
from hannan.service.metrics import Timed, collectors
from hannan.service.record import Record
from hannan.service.registry import Key, Registry
from hannan.service.replay import scratch_file, snapshot_of

Name = Annotated[str, fastapi.Path(pattern=NAME)]
_SQLITE = "application/vnd.sqlite3"
_TABLES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_REFUSALS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The request came from a web page, or under another host's name.",
    404: "There is no such learner or ticket.",
    408: "The request did not arrive in time.",
    409: "The request is well formed, but contradicts itself, the learner or an earlier request.",
    410: "The ticket has expired, or was settled too long ago to correct.",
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
        registry.close()

    app = FastAPI(
        title="hannan",
        summary="Ask for a forecast or a price, get a ticket, and post its outcome later.",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={status: {"model": Refused, "description": meaning} for status, meaning in _REFUSALS.items()},
        dependencies=[fastapi.Depends(HTTPBearer(auto_error=False))] if token else None,  # for the docs; Gate checks it
        exception_handlers=dict.fromkeys((Refusal, RequestValidationError, HTTPException), _explain),
    )
    app.add_middleware(Gate, token=token)
    for add in (_add_tickets, _add_learners, _add_views):  # routes are tried in order, so the busiest come first
        for plural in KINDS:
            add(app, registry, plural)
    _add_combiner_views(app, registry)
    _add_operations(app, registry, database)
    return app


def _add_tickets(app: FastAPI, registry: Registry, plural: str) -> None:
    kind, base = KINDS[plural], f"/{plural}/{{name}}"
    questions, outcomes = _Batch(kind.question), _Batch(Outcome)

    @app.post(f"{base}/{kind.asked_for}", tags=[plural], response_model=kind.answer)
    async def ask(name: Name, question: kind.question) -> Response:  # type: ignore[name-defined]
        """Get an answer, and the ticket under which it waits for its outcome."""
        return _json((await registry.using((plural, name), lambda record: record.ask([question], False)))[0])

    @app.post(f"{base}/outcome", tags=[plural], response_model=Settled)
    async def settle(name: Name, outcome: Outcome) -> Response:
        """For a seller, the outcome is whether it sold or, where bids are seen, the buyer's value."""
        return _json(encode(await registry.using((plural, name), lambda record: record.settle([outcome], False))))

    many: Any = list[kind.answer]  # type: ignore[name-defined]

    @app.post(f"{base}/{kind.asked_for}/batch", tags=[plural], response_model=many, openapi_extra=questions.schema)
    async def ask_many(name: Name, request: Request) -> Response:
        """The answers come in the questions' order. All are given, or none."""
        sent = await questions.read(request)
        return _json(f"[{','.join(await registry.using((plural, name), lambda record: record.ask(sent, True)))}]")

    @app.post(f"{base}/outcomes", tags=[plural], response_model=Settled, openapi_extra=outcomes.schema)
    async def settle_many(name: Name, request: Request) -> Response:
        """All are taken, or none."""
        sent = await outcomes.read(request)
        return _json(encode(await registry.using((plural, name), lambda record: record.settle(sent, True))))


def _add_learners(app: FastAPI, registry: Registry, plural: str) -> None:
    kind, base = KINDS[plural], f"/{plural}/{{name}}"

    @app.get(f"/{plural}", tags=[plural])
    async def names() -> list[str]:
        return await registry.durably(lambda: registry.names(plural))

    @app.put(base, tags=[plural], response_model=Status, responses={201: {"model": Status}})
    async def create(name: Name, settings: kind.settings, response: Response) -> Json:  # type: ignore[name-defined]
        """Creating it again with the same settings changes nothing."""
        snapshot = await _first_snapshot(plural, stated := settings.model_dump())
        is_new = await registry.durably(lambda: registry.create((plural, name), stated, snapshot))
        response.status_code = 201 if is_new else 200
        return await status(name)

    @app.get(base, tags=[plural], response_model=Status)
    async def status(name: Name) -> Json:
        return {"name": name} | await registry.using((plural, name), Record.status)

    @app.delete(base, tags=[plural], status_code=204)
    async def delete(name: Name) -> None:
        """With all that it has learned."""
        await registry.delete((plural, name))

    @app.put(f"{base}/outcome", tags=[plural], response_model=Corrected)
    async def correct(name: Name, outcome: Outcome) -> Json:
        """Replace a recent outcome, and relearn as if it had been right. Answers already given stand."""
        return {"corrected": await registry.correct((plural, name), outcome)}


def _add_views(app: FastAPI, registry: Registry, plural: str) -> None:
    kind, base = KINDS[plural], f"/{plural}/{{name}}"

    @app.get(f"{base}/tickets", tags=[plural], response_model=list[OpenTicket])
    async def tickets(
        name: Name, after: str = "", limit: Annotated[int, Query(ge=1, le=MOST_IN_A_BATCH)] = 1000
    ) -> Response:
        """The open tickets in the order of their names. For the next page, give the last as `after`."""
        return _json(encode(await registry.using((plural, name), lambda record: record.open_tickets(after, limit))))

    @app.get(f"{base}/scores", tags=[plural], response_model=Json)
    async def scores(name: Name) -> Response:
        """The figures that the command's --json gives."""
        return _json(encode(await _view(registry, (plural, name), kind.scores)))

    @app.get(f"{base}/report", tags=[plural], **_file_of("text/html"))
    async def report(name: Name) -> Response:
        return HTMLResponse(await _written(registry, (plural, name), "report.html", partial(kind.report, title=name)))

    @app.get(f"{base}/state", tags=[plural], **_file_of(_SQLITE))
    async def state(name: Name) -> Response:
        """A saved state, for hannan.load."""
        return Response(await _view(registry, (plural, name), snapshot_of), media_type=_SQLITE)


def _add_combiner_views(app: FastAPI, registry: Registry) -> None:
    @app.get("/combiners/{name}/weights", tags=["combiners"])
    async def weights(
        name: Name,
        series: str | None = None,
        horizon: Annotated[int, Query(ge=1, le=MOST_HORIZONS)] = 1,
        pool: str | None = None,
    ) -> dict[str, float]:
        """The weights that the series' latest row would get now. Without a series, the latest forecast's."""
        found: dict[str, float] = await _view(
            registry,
            ("combiners", name),
            lambda own: own.weights if series is None else series_weights(own, series, horizon, pool),
        )
        return found

    @app.get("/combiners/{name}/ledger", tags=["combiners"], **_file_of(*_TABLES.values()))
    async def ledger(name: Name, format: Literal["csv", "parquet"] = "csv") -> Response:
        """The latest forecasts, with their experts and outcomes."""
        content = await _written(registry, ("combiners", name), f"ledger.{format}", Combiners().write_ledger)
        return Response(content, media_type=_TABLES[format])


def _add_operations(app: FastAPI, registry: Registry, database: Path) -> None:
    metrics, one_backup = collectors(registry), asyncio.Lock()
    app.add_middleware(Timed, metrics=metrics)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
        return HTMLResponse(docs_page(app.openapi()), headers={"Content-Security-Policy": policy})

    @app.get("/metrics", **_file_of("text/plain"))
    async def prometheus() -> Response:
        """For Prometheus."""
        return Response(await registry.durably(lambda: generate_latest(metrics)), media_type=CONTENT_TYPE_LATEST)

    @app.get("/backup", **_file_of(_SQLITE))
    async def backup() -> Response:
        """A copy of the database that holds all that was acknowledged before. Requests go on meanwhile."""
        try:
            async with one_backup:
                with TemporaryDirectory(dir=database.parent, prefix=".backup-") as folder:
                    await asyncio.to_thread(registry.database.back_up, path := Path(folder, "copy"))
                    size, file = path.stat().st_size, path.open("rb")  # it outlives its name
        except (sqlite3.Error, OSError) as error:
            raise Refusal(503, (), f"The copy could not be made beside the database: {error}.") from None

        def chunks() -> Iterator[bytes]:
            with file:
                yield from iter(partial(file.read, 2**20), b"")

        return StreamingResponse(chunks(), media_type=_SQLITE, headers={"Content-Length": str(size)})


class _Batch:
    """A body that is a list. Pydantic reads the JSON itself, in a third of the time that FastAPI takes."""

    def __init__(self, model: type[BaseModel]) -> None:
        self._adapter = TypeAdapter[Any](Annotated[list[model], Field(max_length=MOST_IN_A_BATCH)])  # type: ignore[valid-type,arg-type]
        items = {
            "type": "array",
            "maxItems": MOST_IN_A_BATCH,
            "items": {"$ref": f"#/components/schemas/{model.__name__}"},
        }
        self.schema = {"requestBody": {"required": True, "content": {"application/json": {"schema": items}}}}

    async def read(self, request: Request) -> Any:
        body = await request.body()
        if not request.headers.get("content-type", "").partition(";")[0].strip().lower().endswith("json"):
            raise RequestValidationError([], body=body)
        try:
            return self._adapter.validate_json(body)
        except ValidationError as error:
            raise RequestValidationError([own | {"loc": ("body", *own["loc"])} for own in error.errors()]) from None


async def _first_snapshot(plural: str, settings: Json) -> bytes:
    try:
        await prepare(plural, settings)
        return await asyncio.to_thread(lambda: snapshot_of(KINDS[plural].make(settings)))
    except InputError as error:
        message = str(error).replace("--", "")
        named = [
            name for word in re.findall(r"\w+", message.lower()) for name in settings if name in (word, f"{word}s")
        ]
        raise Refusal(409, ("body", *named[:1]), message) from None


async def _view(registry: Registry, key: Key, look: Callable[[Any], Any]) -> Any:
    """What `look` makes of a copy of the learner, away from the event loop."""
    learner = await registry.using(key, lambda record: copy.deepcopy(record.learner))
    try:
        return await asyncio.to_thread(look, learner)
    except InputError:
        raise Refusal(409, ("path", "name"), f"{key[1]!r} has made no such forecast yet.") from None


async def _written(registry: Registry, key: Key, file_name: str, write: Callable[[Any, Path], None]) -> Any:
    def content(learner: Any) -> bytes:
        with scratch_file(file_name) as path:
            write(learner, path)
            return path.read_bytes()

    return await _view(registry, key, content)


def _file_of(*media: str) -> Json:
    return {"response_class": Response, "responses": {200: {"content": {name: {} for name in media}}}}


def _json(text: str | bytes) -> Response:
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
