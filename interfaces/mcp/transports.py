"""Serve over standard input and output, or over HTTP on loopback."""

import hmac
import socket
import sys
from contextlib import suppress

import anyio
import uvicorn
from mcp.server.stdio import stdio_server
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ...contracts.errors import ClientError, invalid
from ...storage.files import stored_secret
from ...storage.home import folder
from .server import build_server


def serve_stdio() -> None:
    async def serve() -> None:
        server = build_server()
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with suppress(KeyboardInterrupt):
        anyio.run(serve)


def serve_http(port: int) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise invalid("port", f"Cannot listen on port {port}: {error.strerror}.", "Choose another --port.") from error
    token_file = folder("keys") / "mcp-token"
    app = _behind_token(build_server().streamable_http_app(), stored_secret(token_file))
    print(f"MCP at http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr)
    print(f"Send 'Authorization: Bearer TOKEN', with the token in {token_file}", file=sys.stderr, flush=True)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2)).run([listener])


def _behind_token(app: ASGIApp, token: str) -> ASGIApp:
    refusal = ClientError(
        "UNAUTHORIZED",
        "The request does not carry this server's token.",
        "The Authorization header is missing or wrong.",
        "Send 'Authorization: Bearer TOKEN', with the token from keys/mcp-token in benchgate's home.",
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            kind, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if kind.lower() != "bearer" or not hmac.compare_digest(given.encode(), token.encode()):
                response = JSONResponse({"error": refusal.as_dict()}, 401, {"WWW-Authenticate": "Bearer"})
                return await response(scope, receive, send)
        await app(scope, receive, send)

    return guarded
