"""Keeps other sites away from the pages, and crawled text from becoming more than text."""

import hmac
import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OWN = ("style", "script", "img", "media", "connect")
_POLICY = ("default-src 'none'", *(f"{kind}-src 'self'" for kind in _OWN), "form-action 'self'", "base-uri 'none'")
_HEADERS = {
    "Content-Security-Policy": "; ".join((*_POLICY, "frame-ancestors 'none'")),
    "Cross-Origin-Resource-Policy": "same-origin",
    # A page that opens ours could otherwise time a search.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, hosts: Collection[str]) -> None:
    allowed, token = {*_LOOPBACK, *hosts}, secrets.token_urlsafe()
    app.jinja_env.globals["token"] = token

    @app.before_request
    def refuse_strangers() -> None:
        # Another site can point its own name at this address, and would then count as the same origin.
        if host_name(request.headers.get("Host", "")) not in allowed:
            abort(
                Response(
                    "Unknown host. To serve it, start the browser with --allow-host.\n", 400, mimetype="text/plain"
                )
            )
        is_elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if is_elsewhere and request.headers.get("Sec-Fetch-Dest", "document") != "document":
            abort(403, "Another site may link to these pages, and may not load them.")
        if request.method == "POST":
            origin = request.headers.get("Origin")
            if is_elsewhere or (origin and host_name(origin.partition("://")[2]) not in allowed):
                abort(403, "Another site may not save labels.")
            if not hmac.compare_digest(request.form.get("token", "").encode(), token.encode()):
                abort(
                    403, "Nothing was saved, because the form is older than the server. Go back, reload, and try again."
                )

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        # A page in a browser's cache would outlast a takedown.
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def host_name(authority: str) -> str | None:
    """Without its port, or None if it is more than a host and a port."""
    try:
        parts = urlsplit(f"//{authority}")
        return parts.hostname if parts.netloc == authority and "@" not in authority and parts.port != 0 else None
    except ValueError:
        return None
