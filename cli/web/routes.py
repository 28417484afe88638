"""Plain functions as the server's routes. Each runs in a thread, so that none holds up another."""

import json
from asyncio import CancelledError
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from cardzoo.envs.util.schema import parsed
from cardzoo.envs.util.text import printable

T = TypeVar("T")


class RefusalError(ValueError):
    """Like any ValueError it reaches the browser as a message, and it has an HTTP status of its own."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Call(NamedTuple):
    path: dict[str, Any]
    query: dict[str, str]
    body: bytes

    def sent(self, kind: type[T]) -> T:
        """The JSON of a POST."""
        return parsed(self.body, kind, "request")

    def asked(self, kind: type[T]) -> T:
        """The query of a GET."""
        try:
            return msgspec.convert(self.query, kind, strict=False)
        except msgspec.ValidationError as error:
            raise ValueError(f"The address has a wrong value. {error}.") from None


def route(method: str, path: str, function: Callable[[Call], Any]) -> Route:
    """The function returns JSON-ready data."""

    def respond(call: Call) -> Response:
        try:
            data, status = function(call), 200
        except (ValueError, OSError, ImportError) as error:  # What the library raises for bad input or a missing extra.
            data, status = {"error": printable(str(error))}, error.status if isinstance(error, RefusalError) else 400
        return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")

    async def endpoint(request: Request) -> Response:
        try:
            call = Call(request.path_params, dict(request.query_params), await request.body())
            return await run_in_threadpool(respond, call)
        except ClientDisconnect:  # Nobody is left to read an answer.
            return Response(status_code=400)
        except CancelledError:  # Ctrl-C has cut a long request short, which uvicorn would report as a crash.
            return JSONResponse({"error": "The server has stopped."}, 503)

    return Route(f"/api{path}", endpoint, methods=[method])
