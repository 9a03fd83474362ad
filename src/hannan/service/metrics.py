"""Prometheus metrics."""

from collections.abc import Iterator
from time import perf_counter

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hannan.service.registry import Registry

_METHODS = {"GET", "POST", "PUT", "DELETE"}
_COUNTED = {"ask": "issued", "settle": "settled", "expire": "expired"}


class Learners(Collector):
    """The tickets of each learner that has been used since the server started, and the size of the file."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def collect(self) -> Iterator[Metric]:
        records = self._registry.records
        for action, word in _COUNTED.items():
            counter = CounterMetricFamily(f"hannan_tickets_{word}", f"Tickets {word}.", labels=["kind", "name"])
            for key, record in records.items():
                counter.add_metric(key, record.counts[action])
            yield counter
        gauge = GaugeMetricFamily("hannan_tickets_open", "Tickets that wait for outcomes.", labels=["kind", "name"])
        for key, record in records.items():
            gauge.add_metric(key, record.open)
        yield gauge
        yield GaugeMetricFamily("hannan_database_bytes", "The size of the file.", self._registry.database.size)


def collectors(registry: Registry) -> CollectorRegistry:
    found = CollectorRegistry()
    found.register(Learners(registry))
    ProcessCollector(registry=found)
    return found


class Timed:
    """Times each request by its route's pattern, so that no client can make new series."""

    def __init__(self, app: ASGIApp, metrics: CollectorRegistry) -> None:
        self._app, self._series = app, dict[tuple[str, str, int], Histogram]()
        labels, buckets = ["method", "route", "status"], (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10)
        self._seconds = Histogram(
            "hannan_request_seconds", "The time to answer.", labels, buckets=buckets, registry=metrics
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, noting)
        finally:
            method = scope["method"] if scope["method"] in _METHODS else "other"
            labels = method, getattr(scope.get("route"), "path", "none"), status
            if labels not in self._series:
                self._series[labels] = self._seconds.labels(*labels)
            self._series[labels].observe(perf_counter() - start)
