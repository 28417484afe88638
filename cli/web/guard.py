"""Who may talk to the server: its own pages, and with a token if it listens beyond this machine."""

import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LONGEST_REQUEST = 16_384  # Bytes of a body.

_IMPORT_MAP_DIGEST = "z2+5xDz16kx/mLNgfgdrwXwlyzQXRX8tqcdSggWfxHA="  # Of the one in static/index.html.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
        f"frame-ancestors 'none'; script-src 'self' 'sha256-{_IMPORT_MAP_DIGEST}'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_TOKEN_FORM = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,"><title>cardzoo</title>
<h1>cardzoo</h1>
<form><p><label>Enter the token that <code>cardzoo serve</code> printed: <input name="token" autofocus></label>
<button>Go in</button></form></html>"""


@dataclass(frozen=True)
class Access:
    name: str = "127.0.0.1"  # By which the server is reached.
    token: str | None = None

    @classmethod
    def for_server(cls, host: str, bound_to: str) -> "Access":
        """`host` is what the user typed, and `bound_to` the IP address that it led to."""
        address = ipaddress.ip_address(bound_to)
        name = socket.gethostname() if address.is_unspecified else host
        return cls(name.lower(), None if address.is_loopback else secrets.token_hex(16))

    def address(self, port: int) -> str:
        return f"http://[{self.name}]:{port}" if ":" in self.name else f"http://{self.name}:{port}"

    def is_our_host(self, header: str) -> bool:
        """Another site can point a name of its own at this machine, but it cannot own an IP address of ours."""
        if not (match := re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?", header.lower())):
            return False
        name = match[1] or match[2]
        try:
            return ipaddress.ip_address(name).is_loopback or self.token is not None
        except ValueError:
            return name in ("localhost", self.name)


class Guard:
    """Middleware that answers in the app's place whenever a request may not go in."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        stand_in = None
        if scope["type"] == "http":
            request = Request(scope)
            stand_in = self._refuse_strangers(request) or self._ask_for_token(request) or _refuse_bodies(request)
        await (stand_in or self._app)(scope, receive, send_with_headers)

    def _refuse_strangers(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        if not self._access.is_our_host(host):
            return _refusal(403, "This server does not answer to that name. Use its address, or give --host the name.")
        # Another site may link to the app's page, which holds no data.
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.url.path != "/"
        if is_foreign or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "This server answers only its own pages.")
        return None

    def _ask_for_token(self, request: Request) -> Response | None:
        if (token := self._access.token) is None:
            return None
        cookie = f"cardzoo-{request.headers['host'].rpartition(':')[2]}"  # Browsers share cookies between ports.
        if secrets.compare_digest(request.query_params.get("token", "").strip().lower().encode(), token.encode()):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(re.sub(r"[^\w-]", "", cookie), token, httponly=True, samesite="lax")
            return welcome
        if any(secrets.compare_digest(value.encode(), token.encode()) for value in request.cookies.values()):
            return None
        if request.url.path == "/":
            return HTMLResponse(_TOKEN_FORM, 401)
        return _refusal(401, "The server asks for its token. Reload the page to enter it.")


def _refuse_bodies(request: Request) -> Response | None:
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers or not length.isdecimal() or int(length[:20]) > LONGEST_REQUEST:
        return _refusal(413, f"A request must state its length, which is at most {LONGEST_REQUEST:,} bytes.")
    # A form on another site cannot send this type.
    if request.method == "POST" and request.headers.get("content-type", "").partition(";")[0] != "application/json":
        return _refusal(415, "Send JSON, as application/json.")
    return None


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
