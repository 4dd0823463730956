"""Who may use the pages: this machine's browser, with the token, and no other site open in it.

The token is the first step of every path. A cookie would not do: browsers send it to every port
of a host, and so to any other program that serves pages on this machine.
"""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HOSTS = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src http: https: data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    # Shops whose pictures are shown must not learn the token.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            await PlainTextResponse(refusal, 403)(scope, receive, send_guarded)
        else:
            await self._app(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # Any other name is a site that has pointed its DNS at this machine.
        if host.partition(":")[0] not in _HOSTS:
            return "docclass answers only at 127.0.0.1 and localhost."
        given = scope["path"].removeprefix("/").partition("/")[0]
        if not compare_digest(given.encode("utf-8", "replace"), self._token.encode()):
            return "Open the whole address that `docclass serve` printed. It changes at each start."
        foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            # A link from a notebook or a terminal's own window may open a page, and do no more.
            foreign |= scope["method"] != "GET" or headers.get("sec-fetch-dest") != "document"
        return "Other sites may not use docclass." if foreign else None
