"""What every request passes before it reaches a route: host, origin, login and size, in that order."""

import socket
import time
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from devices.limits import MAX_MEDIA_BYTES, MAX_QUESTION_BYTES, MIB
from devices.settings import is_loopback
from hub.faults import explain
from hub.web.login import Login
from hub.web.settings import WebSettings

PUBLIC_PATHS = ("/login", "/api/login", "/api/setup")
PUBLIC_FOLDER = "/public/"
MAX_UPLOAD_BYTES = 96 * MIB
MAX_JSON_BYTES = 64 << 10
_MAX_BYTES = {
    "/api/ask": MAX_QUESTION_BYTES,
    "/api/transcribe": MAX_MEDIA_BYTES,
    "/api/enrol/photos": MAX_UPLOAD_BYTES,
    "/api/imports": MAX_UPLOAD_BYTES,
}
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; form-action 'self';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),  # or frames and faces would outlive their deletion in the browser's cache
]


def problem(status: int, text: str) -> Response:
    return JSONResponse({"detail": text}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


def cookie_name(settings: WebSettings) -> str:
    """Browsers share cookies between ports, and a demo may run beside the real hub."""
    return f"kinsight-{settings.port}"


def has_session(request: Request, login: Login, settings: WebSettings) -> bool:
    return login.admits("session", request.cookies.get(cookie_name(settings), ""), time.time())


def _too_large(limit: int) -> str:
    size = f"{limit // MIB} MiB" if limit >= MIB else f"{limit >> 10} KiB"
    return f"That is larger than {size}. Send fewer or smaller files."


def _is_cross_site(request: Request) -> bool:
    """Programs send neither header. Browsers send Sec-Fetch-Site only to secure origins, and Origin to any."""
    if request.method == "GET" and request.scope["path"] in ("/", "/login"):
        return False  # a link to the page
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers["host"]


class Guard:
    def __init__(self, app: ASGIApp, settings: WebSettings, login: Login) -> None:
        self._app, self._settings, self._login = app, settings, login
        machine = socket.gethostname()
        own = () if is_loopback(settings.host) else (machine, f"{machine}.local")
        self._names = {name.lower() for name in (settings.host, *settings.hostnames, *own)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit, received, responded = _MAX_BYTES.get(scope["path"], MAX_JSON_BYTES), 0, False

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal responded
            if message["type"] == "http.response.start":
                responded = True
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        try:
            handle = self._refusal(Request(scope), limit) or self._app
            await handle(scope, receive_within_limit, send_with_headers)
        except Exception as error:  # noqa: BLE001 - the server's own log of it could quote a question
            text = explain(error)
            if not responded:
                await problem(500, text)(scope, receive, send_with_headers)

    def _refusal(self, request: Request, limit: int) -> Response | None:
        path = request.scope["path"]
        if not self._is_our_host(request):
            return problem(400, "The hub does not go by that host name. Add it to web.hostnames in the configuration.")
        if _is_cross_site(request):
            return problem(403, "Requests from other sites are refused.")
        if not (path in PUBLIC_PATHS or path.startswith(PUBLIC_FOLDER) or self._is_logged_in(request)):
            return RedirectResponse("/login", 303) if path == "/" else problem(401, "Log in first.")
        if int(request.headers.get("content-length", 0)) > limit:
            return problem(413, _too_large(limit))
        return None

    def _is_our_host(self, request: Request) -> bool:
        """A foreign name that has been pointed at this machine would count as the page's own site."""
        try:
            host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
        except ValueError:
            return False
        return is_loopback(host) or host in self._names or host == request.scope["server"][0].removeprefix("::ffff:")

    def _is_logged_in(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self._login.admits("token", token.strip(), time.time()):
            return True
        return has_session(request, self._login, self._settings)
