"""Wait out a rate limit or an outage, which says nothing about the agent's answers."""

import time
from asyncio import sleep
from collections.abc import Awaitable, Callable
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from .records import AgentFailed

# Not 500, which is what a crashing agent answers. 402 is a spent quota, 498 and 529 are an overloaded provider's,
# and the others above 504 come from a proxy, such as Cloudflare, that got no answer.
OUTAGE_STATUSES = (402, 408, 425, 429, 498, 499, 502, 503, 504, 509, *range(520, 531), 598, 599)
RETRIES = 3  # after 1, 2 and 4 seconds, where the server names no pause
LONGEST_WAIT = 60  # seconds in all, for one question
LASTING = 8  # questions in a row that waiting did not help

Answer = TypeVar("Answer")


class Outage(AgentFailed):
    def __init__(self, explanation: str, retry_after: float | None = None) -> None:
        super().__init__("outage", explanation)
        self.retry_after = retry_after


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    try:
        return max(0.0, float(header or ""))
    except ValueError:
        date = parsedate_tz(header or "")
        return max(0.0, mktime_tz(date) - time.time()) if date else None


def unless_error(given: Any) -> Any:
    """Gateways such as OpenRouter send status 200 before they know the outcome, and then an error in the body."""
    if isinstance(given, dict):
        error = given.get("error") or given.get("errors")
        if (error and given.get("answer") in (None, "")) or given.get("finish_reason") == "error":
            raise Outage(f"It sent an error in place of an answer: {str(error or 'finish_reason is error')[:10_000]}")
    return given


def _pause(tries: RetryCallState) -> float:
    asked = getattr(tries.outcome and tries.outcome.exception(), "retry_after", None)
    return wait_exponential()(tries) if asked is None else asked


class Patience:
    """Once an outage has lasted, each question gets one try and no wait, until one is answered."""

    def __init__(self) -> None:
        self.given_up = 0

    async def wait_out(self, ask: Callable[[], Awaitable[Answer]]) -> Answer:
        retrying = AsyncRetrying(
            sleep=sleep, retry=retry_if_exception_type(Outage), wait=_pause, stop=self._gives_up, reraise=True
        )
        answer = await retrying(ask)
        self.given_up = 0
        return answer

    def _gives_up(self, tries: RetryCallState) -> bool:
        too_long = tries.attempt_number > RETRIES or tries.idle_for + tries.upcoming_sleep > LONGEST_WAIT
        if gives_up := too_long or self.given_up >= LASTING:
            self.given_up += 1
        return gives_up
