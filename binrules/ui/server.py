"""The web application, which answers only this machine and only at its secret address."""

import asyncio
import secrets
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from binrules import progress
from binrules.errors import BinrulesError, holding_warnings, may_quote_rows
from binrules.ui.history import stamp
from binrules.ui.operations import Operation
from binrules.ui.pages import Action, Pages, Place, StaleError

T = TypeVar("T")

_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; style-src-attr 'unsafe-inline'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Worker:
    """The one thread that touches the data, as a database's connection needs."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="binrules-ui")
        self.doing = ""

    def call(self, work: Callable[[], T]) -> T:
        """Do work whose errors go to the caller, and not to the page."""
        return self._thread.submit(work).result()

    async def answer(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(self._run, work))

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _run(self, work: Callable[[], T]) -> T:
        progress.display.set(self._track)
        may_quote_rows.set(False)
        try:
            with holding_warnings([]):
                return work()
        finally:
            self.doing = ""

    def _track(self, steps: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        self.doing = description
        for at, step in enumerate(steps, 1):
            self.doing = f"{description}: {at:,} of {total:,}" if total else description
            yield step


class _Guard:
    """Refuses a request that lacks the token or comes from another site's page."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        given = scope["path"].removeprefix("/").partition("/")[0]
        own = f"http://{headers.get('host')}"

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self.app
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            app = PlainTextResponse("Open the address that `binrules ui` printed.", 403)
        elif headers.get("origin", own) != own:
            app = PlainTextResponse("Only the editor's own page may ask this.", 403)
        await app(scope, receive, send_guarded)


def application(pages: Pages, worker: Worker, token: str) -> Starlette:
    """Return the editor, which is served under /TOKEN/."""

    def endpoint(render: Callable[[Place, bytes, str | None], str]) -> Any:
        async def answer(request: Request) -> Response:
            place = Place.model_validate({k: v for k, v in request.query_params.items() if v})
            body, seen = await request.body(), request.headers.get("x-revision")
            return HTMLResponse(await worker.answer(lambda: render(place, body, seen)))

        return answer

    def screen(place: Place, _: bytes, seen: str | None) -> str:
        change = pages.refresh(seen)
        return pages.screen(place, [change] if change else [])

    def survey(place: Place, body: bytes, seen: str | None) -> str:
        pages.look_further(place)
        return screen(place, body, seen)

    def derive(place: Place, body: bytes, seen: str | None) -> str:
        pages.check_formula(place)
        return screen(place, body, seen)

    def act(place: Place, body: bytes, _: str | None) -> str:
        action = Action.model_validate_json(body)
        return pages.screen(place, pages.act(action))

    def preview(place: Place, body: bytes, _: str | None) -> str:
        return pages.preview(place, Operation.model_validate_json(body))

    async def page(_: Request) -> Response:
        return HTMLResponse(pages.whole())

    async def status(_: Request) -> Response:
        return JSONResponse({"doing": worker.doing, "stamp": stamp(pages.bench.path)})

    routes = [
        Route("/", page),
        Route("/status", status),
        Route("/screen", endpoint(screen)),
        Route("/survey", endpoint(survey)),
        Route("/derive", endpoint(derive)),
        Route("/formula", endpoint(lambda place, *_: pages.verdict_on_formula(place))),
        Route("/cutoff", endpoint(lambda place, *_: pages.cutoff(place))),
        Route("/preview", endpoint(preview), methods=["POST"]),
        Route("/act", endpoint(act), methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
            Middleware(_Guard, token),
        ],
        exception_handlers=dict.fromkeys((BinrulesError, ValidationError, Exception), _explain),
    )


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, BinrulesError):
        return PlainTextResponse(str(error), 409 if isinstance(error, StaleError) else 422)
    if isinstance(error, ValidationError):
        problems = (
            str(each["ctx"]["error"])
            if each["type"] == "value_error"
            else f"{each['loc'][-1] if each['loc'] else 'The request'}: {each['msg']}."
            for each in error.errors()
        )
        return PlainTextResponse("\n".join(problems), 422)
    fault = f"binrules stopped on an unexpected {type(error).__name__}. Your work is kept."
    return PlainTextResponse(fault, 500)
