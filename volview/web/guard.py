"""Who may reach the page: only a browser on this machine, or at the end of a tunnel, that has been given the token."""

import re
import secrets

from aiohttp import web
from aiohttp.typedefs import Handler

COOKIE = "volview"
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?")  # any port, as a tunnel may change it
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The secrets of one server, and the check of every request.

    Attributes:
        token: The secret in the printed address. A request that has it gets the cookie.
        folder: The path under which everything is served. Browsers give a cookie to every port of a host, so it is
            kept to this path, which other users' servers on the machine do not know.
    """

    def __init__(self) -> None:
        self.token, self._session = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self.folder = f"/{secrets.token_urlsafe(12)}/"

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Refuse a request, exchange its token for the cookie, or pass it on."""
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not _LOOPBACK.fullmatch(host):  # another name that resolves to this machine is another site's
            raise web.HTTPForbidden(text="volview answers only at localhost.")
        if origin != f"http://{host}" and (origin is not None or "Upgrade" in request.headers):
            raise web.HTTPForbidden(text="volview answers only its own page.")
        if _is_same(request.query.get("token"), self.token):
            onward = web.HTTPSeeOther(self.folder)
            onward.set_cookie(COOKIE, self._session, path=self.folder, httponly=True, samesite="Lax")
            raise onward
        if not _is_same(request.cookies.get(COOKIE), self._session):
            raise web.HTTPForbidden(text="Open the address that volview printed, with its token.")
        return await handler(request)

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        """Forbid caching, framing, and loading from anywhere else."""
        response.headers.update(_HEADERS)


def _is_same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())
