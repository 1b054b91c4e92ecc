"""Repeat, inside the server, a request that found its SQLite database busy.

Prefect begins most transactions as readers. If another connection writes before such a transaction does, SQLite refuses
it at once, whatever the busy timeout, and Prefect answers 503. Its Python client would retry, but its UI does not.
"""

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from tenacity import RetryError, retry, retry_if_result, stop_after_delay, wait_random_exponential

PATIENCE_SECONDS = 20
BUSY = 503


def retrying_while_busy(app: ASGIApp) -> ASGIApp:
    async def served(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        try:
            await _answer(app, scope, await Request(scope, receive).body(), receive, send)
        except RetryError:
            await JSONResponse({"exception_message": "The database stayed busy."}, BUSY)(scope, receive, send)
        except ClientDisconnect:
            pass

    return served


@retry(
    retry=retry_if_result(lambda status: status == BUSY),
    wait=wait_random_exponential(0.02, max=0.5),
    stop=stop_after_delay(PATIENCE_SECONDS),
)
async def _answer(app: ASGIApp, scope: Scope, body: bytes, rest: Receive, send: Send) -> int:
    """Returns the status. If it is 503, the transaction was rolled back, and the client has heard nothing."""
    unread: list[Message] = [{"type": "http.request", "body": body}]
    status = 0

    async def receive() -> Message:
        return unread.pop() if unread else await rest()

    async def unless_busy(message: Message) -> None:
        nonlocal status
        if (status := message.get("status", status)) != BUSY:
            await send(message)

    try:
        await app(dict(scope), receive, unless_busy)
    except Exception:  # Starlette answers, and then raises the database's error again
        if status != BUSY:
            raise
    return status
