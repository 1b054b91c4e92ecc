"""Put a question to an agent of any kind."""

import asyncio
import json
import os
import shlex
import signal
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, suppress
from typing import Any, Protocol

from pydantic import ValidationError

from ...contracts.errors import invalid
from ..outages import OUTAGE_STATUSES, Outage, retry_after
from ..records import AgentFailed, Message, Reply, Unreachable
from . import host
from .host import LONGEST_REPLY
from .spec import AGENT_TOKEN, REFUSALS, AgentSpec, Scrubber, environment

START_SECONDS = 300
DEEPEST_REPLY = 32


class Agent(Protocol):
    async def prepare(self) -> None:
        """Get ready for a question, outside its time."""

    async def ask(self, question: str, history: Sequence[Message]) -> Any:
        """The answer, or the fields of a Reply. Raises AgentFailed, and may be cancelled."""


def connect(spec: AgentSpec) -> AbstractAsyncContextManager[Agent]:
    """An agent that takes one question at a time."""
    if spec.kind == "model":
        from .models import model_agent

        return model_agent(spec)
    return _endpoint(spec.target) if spec.kind == "http" else hosted(spec)


def as_reply(given: Any, scrub: Scrubber) -> Reply:
    def clean(value: Any, depth: int = 0) -> Any:
        if depth > DEEPEST_REPLY:
            raise AgentFailed("bad reply", f"The reply is nested more than {DEEPEST_REPLY} deep.")
        if isinstance(value, dict):
            return {scrub(key): clean(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [clean(item, depth + 1) for item in value]
        return scrub(value) if isinstance(value, str) else value

    try:
        reply = Reply.model_validate(clean(given if isinstance(given, dict) else {"answer": given}))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise AgentFailed("bad reply", f"The reply's {where}: {problem['msg'].lower()}.") from None
    if len(stored := reply.model_dump_json()) > LONGEST_REPLY:
        raise _too_long()
    return Reply.model_validate_json(stored)  # as it will be read again: NaN among a tool's arguments becomes null


def _too_long() -> AgentFailed:
    return AgentFailed("bad reply", f"The reply is longer than {LONGEST_REPLY:,} characters.")


def _from_text(text: str) -> Any:
    """A JSON object with an answer or an error is a reply's fields. Anything else is the answer itself."""
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(text), dict) and ("answer" in fields or fields.get("error")):
            return fields
    return text.strip()


class Hosted:
    """A function or a command. Its process is replaced after a timeout or a crash."""

    def __init__(self, spec: AgentSpec, role: str) -> None:
        self.spec, self.role, self.takes_history = spec, role, False
        self.process: asyncio.subprocess.Process | None = None
        self.turn = asyncio.Lock()

    async def prepare(self) -> None:
        if self.process:
            return
        pipe = asyncio.subprocess.PIPE
        self.process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", host.__file__),
            stdin=pipe,
            stdout=pipe,
            stderr=asyncio.subprocess.DEVNULL,
            cwd=self.spec.folder,
            env=environment(),
            start_new_session=True,
            limit=12 * LONGEST_REPLY,  # JSON takes up to 12 bytes for a character
        )
        try:
            async with asyncio.timeout(START_SECONDS):
                ready = await self._exchange(
                    self.spec.target if self.spec.kind == "function" else shlex.split(self.spec.target)
                )
        except (AgentFailed, TimeoutError) as error:
            problem = Scrubber(self.spec)(str(error))[:500] or f"it took more than {START_SECONDS} s"
            action = f"Check that Python can import it in {self.spec.folder}, with the packages of {sys.executable}."
            raise invalid(self.role, f"Cannot load {self.spec.label}: {problem.rstrip('.')}.", action) from None
        self.takes_history = ready["takes_history"]

    async def ask(self, question: str, history: Sequence[Message]) -> Any:
        if self.takes_history:
            return await self.call(question, history=[dict(message) for message in history])
        turns = [f"{message.role}: {message.content}" for message in history]
        return await self.call("\n".join([*turns, f"user: {question}"]) if turns else question)

    async def call(self, *arguments: Any, **named: Any) -> Any:
        message = await self._exchange({"arguments": arguments, "named": named})
        return _from_text(message["text"]) if "text" in message else message["reply"]

    async def call_within(self, seconds: float, *arguments: Any) -> Any:
        """Callers take turns. Neither the wait nor the start of a new process counts in the seconds."""
        async with self.turn:
            await self.prepare()
            async with asyncio.timeout(seconds):
                return await self.call(*arguments)

    async def _exchange(self, content: Any) -> dict[str, Any]:
        assert self.process and self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(json.dumps(content).encode() + b"\n")
            line = await self.process.stdout.readline()
            message = json.loads(line) if line.endswith(b"\n") else None
        except BaseException as problem:
            await self.aclose()
            if isinstance(problem, ValueError | RecursionError):
                raise _too_long() from None
            raise
        if message is None:
            raise AgentFailed("crash", f"The {self.role}'s process ended with code {await self.aclose()}.")
        if message.get("status") in OUTAGE_STATUSES:
            raise Outage(message["error"], retry_after(message["retry_after"]))
        if "error" in message:
            raise AgentFailed("error", message["error"])
        return message

    async def aclose(self) -> int | None:
        process, self.process = self.process, None
        if not process:
            return None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(TimeoutError):  # something that left the process group may hold the pipe open
            await asyncio.wait_for(process.communicate(), 2)
        return process.returncode


@asynccontextmanager
async def hosted(spec: AgentSpec, role: str = "agent") -> AsyncIterator[Hosted]:
    async with aclosing(Hosted(spec, role)) as agent:
        await agent.prepare()
        yield agent


@asynccontextmanager
async def _endpoint(url: str) -> AsyncIterator[Agent]:
    import httpx

    class Endpoint(Agent):
        async def ask(self, question: str, history: Sequence[Message]) -> Any:
            body, earlier = bytearray(), {"history": [dict(message) for message in history]} if history else {}
            try:
                async with client.stream("POST", url, json={"question": question, **earlier}) as response:
                    if not response.is_success:
                        problem = f"The endpoint answered with status {response.status_code}."
                        if response.status_code in OUTAGE_STATUSES:
                            raise Outage(problem, retry_after(response.headers.get("retry-after")))
                        refused = response.status_code in REFUSALS or response.is_redirect
                        raise Unreachable(problem) if refused else AgentFailed("error", problem)
                    async for chunk in response.aiter_bytes():
                        if len(body := body + chunk) > LONGEST_REPLY:
                            raise _too_long()
            except httpx.ConnectError as error:
                raise Unreachable(f"No connection: {error}.") from None
            except httpx.HTTPError as error:
                raise AgentFailed("error", f"{type(error).__name__}: {error}") from None
            text = body.decode(response.encoding or "utf-8", errors="replace")
            if "json" not in response.headers.get("content-type", ""):
                return _from_text(text)
            try:
                return json.loads(text)
            except (ValueError, RecursionError):
                raise AgentFailed("bad reply", "The reply claims to be JSON, and is not.") from None

    headers = {"Cache-Control": "no-cache, no-store"}
    if token := os.environ.get(AGENT_TOKEN, "").strip():
        headers["Authorization"] = f"Bearer {token}"
    async with httpx.AsyncClient(headers=headers, timeout=None) as client:
        yield Endpoint()
