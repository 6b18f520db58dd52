"""What Prometheus is told. No label holds anything that a caller chose."""

import time
from collections.abc import Callable, Collection
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.exposition import choose_encoder
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # prometheus_client reads it on import
OTHER = "other"
HUNG_UP = 499  # nginx's code for a client that left before any reply
SECONDS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60


class Metrics:
    """With several workers, each counts in files in one `folder`, and any reports the sums."""

    def __init__(self, open_views: Callable[[], int], folder: Path | None) -> None:
        self._registry = registry = CollectorRegistry()
        if folder:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry, str(folder))  # type: ignore[no-untyped-call]
        self._requests = Counter(
            "doxa_requests", "Requests answered.", ["route", "code"], registry=registry
        )
        self._seconds = Histogram(
            "doxa_request_seconds", "Time to answer.", ["route"], buckets=SECONDS, registry=registry
        )
        self._views = Gauge(
            "doxa_open_views",
            "Personas that hold a view.",
            registry=registry,
            multiprocess_mode="livesum",
        )
        self._open_views = open_views

    def count(self, route: str, code: int, seconds: float) -> None:
        self._requests.labels(route, code).inc()
        self._seconds.labels(route).observe(seconds)
        self._views.set(self._open_views())

    def report(self, request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        headers = {"Content-Type": media_type, "Cache-Control": "no-store"}
        return Response(encode(self._registry), headers=headers)


class Meter:
    """Counts every request, the refused ones too."""

    def __init__(self, app: ASGIApp, metrics: Metrics, paths: Collection[str]) -> None:
        self._app, self._metrics, self._paths = app, metrics, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        route = scope["path"] if scope["path"] in self._paths else OTHER
        began, code = time.perf_counter(), HUNG_UP

        async def noting(message: Message) -> None:
            nonlocal code
            code = message.get("status", code)
            await send(message)

        try:
            return await self._app(scope, receive, noting)
        except Exception:
            code = 500
            raise
        finally:
            self._metrics.count(route, code, time.perf_counter() - began)
