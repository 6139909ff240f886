"""The local server of ``geea review``. It has no route to any file, and answers only its own page."""

import asyncio
import secrets
import socket
from collections.abc import Callable, Mapping
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from geea_pyg.errors import InputError
from geea_pyg.report.content import is_small
from geea_pyg.report.excerpt import as_json
from geea_pyg.report.page import render
from geea_pyg.report.review import Review
from geea_pyg.report.views import Views

_LOOPBACK = "127.0.0.1"
_LONGEST_POLL = 5
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
Query = Mapping[str, str]


def serve(review: Review, port: int, ready: Callable[[str], object]) -> None:
    """Serve a review on the loopback interface until the process is interrupted.

    Args:
        review: what to serve.
        port: 0 for any free one.
        ready: called with the address, which holds the secret token, once it can be opened.
    """
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {port} ({error}); leave --port out, or name another") from error
    port, token, views = listener.getsockname()[1], secrets.token_urlsafe(24), Views(review)
    # A damaged folder fails here, with a message, and not in the browser.
    views.summary()
    app = web.Application(middlewares=[_guard(port, token)])
    app.add_routes(_routes(review, views))
    if is_small(review.standing.run):
        review.warm_up()
    ready(f"http://{_LOOPBACK}:{port}/?token={token}")
    try:
        web.run_app(app, sock=listener, print=None, access_log=None, shutdown_timeout=1)
    finally:
        review.close()


def _guard(port: int, token: str) -> Any:
    hosts = {f"{name}:{port}" for name in (_LOOPBACK, "localhost")}

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another name may be a site that has pointed its own at this machine.
        host = request.headers.get("Host", "")
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="This server answers only its own page.")
        if request.path != "/" and request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            raise web.HTTPForbidden(text="This server answers only its own page.")
        if not secrets.compare_digest(request.query.get("token", "").encode(errors="replace"), token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that geea review printed, with its token.")
        try:
            response = await handler(request)
        except InputError as error:
            response = web.Response(status=400, text=str(error))
        response.headers.update(_HEADERS)
        return response

    return guard


def _routes(review: Review, views: Views) -> list[web.RouteDef]:
    def summary(query: Query) -> dict[str, Any]:
        review.wait(_LONGEST_POLL if "wait" in query else 0)
        return views.summary()

    def answer(query: Query) -> dict[str, Any]:
        review.answer((_number(query, "left"), _number(query, "right")), query.get("mark", ""))
        return views.summary()

    def undo(_: Query) -> dict[str, Any]:
        return {"undone": review.undo()} | views.summary()

    def finish(_: Query) -> dict[str, Any]:
        review.finish()
        return views.summary()

    def about(query: Query) -> dict[str, Any]:
        return views.about([_number(query, name) for name in ("entity", "other") if name in query])

    return [
        web.get("/", _reply(lambda _: render(review.standing.run, None), "text/html")),
        web.get("/summary", _reply(summary)),
        web.get("/search", _reply(lambda query: views.search(query.get("q", ""), _number(query, "page")))),
        web.get("/list", _reply(lambda query: views.listing(query.get("name", ""), _number(query, "page")))),
        web.get("/about", _reply(about)),
        web.get("/cluster", _reply(lambda query: views.cluster(_number(query, "entity")))),
        web.get("/made", _reply(lambda query: views.made(_number(query, "number")))),
        web.get("/links", _reply(lambda q: views.links(_number(q, "permille") / 1000), "text/tab-separated-values")),
        web.post("/answer", _reply(answer)),
        web.post("/undo", _reply(undo)),
        web.post("/finish", _reply(finish)),
    ]


def _reply(work: Callable[[Query], Any], content_type: str = "application/json") -> Handler:
    def body(query: Query) -> bytes:
        content = work(query)
        content = as_json(content) if isinstance(content, dict) else content
        return content.encode() if isinstance(content, str) else content

    async def handler(request: web.Request) -> web.Response:
        return web.Response(
            body=await asyncio.to_thread(body, request.query), content_type=content_type, charset="utf-8"
        )

    return handler


def _number(query: Query, name: str) -> int:
    text = query.get(name, "")
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise InputError(f"{name} must be a whole number, got {text!r:.40}")
    return int(text)
