"""Models, as agents and as judges. Only this module knows pydantic-ai."""

import os
import shlex
import sys
import warnings
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
import openai
import pydantic_ai
from pydantic import BaseModel
from pydantic_ai import Agent, NativeOutput, UsageLimits, capture_run_messages
from pydantic_ai.exceptions import (
    ModelEmptyResponseError,
    ModelHTTPError,
    ModelInvalidResponseError,
    ModelQuotaExceededError,
    ModelRateLimitError,
    ModelRetry,
    ModelUnavailableError,
    OutputRetriesExceeded,
    OutputTokenLimitExceeded,
    UsageLimitExceeded,
    UserError,
)
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    SystemPromptPart,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.usage import RunUsage

from ...contracts.errors import PlatformError
from ..outages import OUTAGE_STATUSES, Outage, retry_after, unless_error
from ..records import AgentFailed, Message, Unreachable
from .spec import AGENT_TOKEN, OWN_TOOLS, REFUSALS, AgentSpec, Scrubber, environment, is_url

MOST_STEPS = 50
MCP_START_SECONDS = 60
CONNECT_SECONDS = 5
JUDGE_TOKEN = "BENCHGATE_JUDGE_TOKEN"
NO_TEMPERATURE = "The judge does not take a temperature of 0 and ran at its own, so its verdicts may vary."

pydantic_ai.BANNER_ENABLED = False


class Ruling(BaseModel):
    correct: bool


class ToolOutages:
    """A model is told of an MCP server's outage as of any error of a tool, and would go on to guess."""

    def __init__(self) -> None:
        self.seen: Outage | None = None

    def note(self, status: object, wait: str | None = None) -> None:
        if status in OUTAGE_STATUSES:
            self.seen = Outage(f"An MCP server answered with status {status}.", retry_after(wait))

    async def watch_response(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.note(response.status_code, response.headers.get("retry-after"))

    async def watch_call(self, _: object, call: Any, name: str, arguments: dict[str, Any]) -> Any:
        try:
            return await call(name, arguments)
        except ModelRetry as error:
            self.note(getattr(error.__cause__, "code", None))
            raise self.seen or error from None


class ModelAgent:
    def __init__(self, agent: Agent[Any, str], tools: ToolOutages, *, priced: bool) -> None:
        self.agent, self.tools, self.priced = agent, tools, priced

    async def prepare(self) -> None:
        pass

    async def ask(self, question: str, history: Sequence[Message]) -> Any:
        usage, limits = RunUsage(), UsageLimits(request_limit=MOST_STEPS)
        earlier, self.tools.seen = [_message(each) for each in history], None
        with capture_run_messages() as messages:
            try:
                run = await self.agent.run(question, message_history=earlier, usage=usage, usage_limits=limits)
            except (OutputRetriesExceeded, OutputTokenLimitExceeded):  # an empty reply
                return self._reply("", messages, usage)
            except UsageLimitExceeded:
                problem = f"No answer after {MOST_STEPS} requests to the model."
                raise AgentFailed("step limit", problem, self._reply("", messages, usage)) from None
            except Exception as error:
                failure = self.tools.seen or _failure(error)
                failure.so_far = self._reply("", messages, usage) if usage.requests else None
                raise failure from None
        return self._reply(run.output, messages, usage)

    def _reply(self, answer: str, messages: list[ModelMessage], usage: RunUsage) -> dict[str, Any]:
        return {
            "answer": answer,
            "finish_reason": _finish_reason(messages),
            "tool_calls": _tool_calls(messages),
            "steps": usage.requests,
            "input_tokens": usage.input_tokens or None,
            "output_tokens": usage.output_tokens or None,
            "cost_usd": float(usage.cost) if self.priced and usage.cost is not None else None,
        }


class ModelJudge:
    def __init__(self, agent: Agent[Any, Ruling]) -> None:
        self.agent = agent
        self.notes: list[str] = []

    async def rule_on(self, rule: str, document: str) -> bool:
        settings: Any = {} if NO_TEMPERATURE in self.notes else {"temperature": 0}
        with capture_run_messages() as messages:
            try:
                return (await self.agent.run(document, instructions=rule, model_settings=settings)).output.correct
            except OutputTokenLimitExceeded:
                raise AgentFailed("truncated", "Its verdict was truncated at the limit on tokens.") from None
            except Exception as error:
                unless_error({"finish_reason": _finish_reason(messages)})
                refused = isinstance(error, UserWarning) or getattr(error, "status_code", None) in (400, 422)
                if not (settings and refused and "temperature" in str(error).lower()):
                    raise _failure(error) from None
        self.notes = [NO_TEMPERATURE]
        return await self.rule_on(rule, document)


@asynccontextmanager
async def model_agent(spec: AgentSpec) -> AsyncIterator[ModelAgent]:
    async with AsyncExitStack() as stack:
        model, tools = _connected(spec, AGENT_TOKEN, stack), ToolOutages()
        try:
            toolsets = [_toolset(address, spec, tools, stack) for address in spec.mcp]
            agent = Agent(
                model,
                instructions=spec.instructions,
                model_settings=_settings(spec),
                toolsets=toolsets,
                retries={"output": 0},
            )
            if isinstance(client := getattr(model, "client", None), openai.AsyncOpenAI):
                client.timeout = openai.Timeout(None, connect=CONNECT_SECONDS)  # the run's timeout limits an answer
            await stack.enter_async_context(agent)
        except Exception as error:
            message = f"An MCP server of {spec.label} did not start: {Scrubber(spec)(str(error))[:300]}"
            action = "Run its command by itself to see why, or check its URL."
            raise PlatformError("AGENT_UNREACHABLE", message, "It is not an MCP server, or is down.", action) from None
        # The price list goes by the model's name, and knows nothing of what this server charges.
        yield ModelAgent(agent, tools, priced=not spec.base_url)


@asynccontextmanager
async def model_judge(spec: AgentSpec) -> AsyncIterator[ModelJudge]:
    # Servers such as llama.cpp enforce a JSON schema, where a small model could not be trusted to call a tool.
    output = NativeOutput(Ruling) if spec.base_url else Ruling
    async with AsyncExitStack() as stack:
        agent = Agent(_connected(spec, JUDGE_TOKEN, stack), output_type=output, model_settings=_settings(spec))
        # pydantic-ai drops the temperature for a reasoning model, and says so only in a warning.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("error", ".*temperature", UserWarning)
        await stack.enter_async_context(agent)
        yield ModelJudge(agent)


def _settings(spec: AgentSpec) -> Any:
    return {"max_tokens": spec.max_tokens} if spec.max_tokens else None


def _connected(spec: AgentSpec, token_variable: str, stack: AsyncExitStack) -> Model:
    model = _model(spec, token_variable)
    client: Any = getattr(model, "client", None)
    if hasattr(client, "max_retries"):
        client.max_retries = 0  # a retry would hide a failure that the result must count
    if spec.base_url:
        stack.push_async_callback(client.close)
    return model


def _message(message: Message) -> ModelMessage:
    if message.role == "assistant":
        return ModelResponse([TextPart(message.content)])
    return ModelRequest([(UserPromptPart if message.role == "user" else SystemPromptPart)(message.content)])


def _model(spec: AgentSpec, token_variable: str) -> Model:
    if spec.base_url:  # OPENAI_API_KEY is not sent to somebody else's server
        key = os.environ.get(token_variable, "").strip() or "none"
        provider = OpenAIProvider(base_url=spec.base_url, api_key=key)
        return OpenAIChatModel(spec.target, provider=provider, profile=_with_usual_token_limit)
    try:
        return infer_model(spec.target)
    except (UserError, ImportError, ValueError, openai.OpenAIError) as error:
        raise PlatformError(
            "MODEL_UNAVAILABLE",
            f"Cannot use {spec.target}: {str(error)[:300]}",
            "The provider is misspelt, or its key or its package is missing.",
            "Set what the message names, or give the URL of an OpenAI-compatible server.",
        ) from None


def _with_usual_token_limit(profile: Any) -> Any:
    """Servers such as Ollama know only `max_tokens`. OpenAI's reasoning models take only its newer name."""
    return {**profile, "openai_chat_supports_max_completion_tokens": profile.get("openai_supports_reasoning", False)}


def _toolset(address: str, spec: AgentSpec, outages: ToolOutages, stack: AsyncExitStack) -> Any:
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai.mcp import MCPToolset

    server, client = address, None
    if is_url(address):
        hooks = {"response": [outages.watch_response]}
        client = httpx2.AsyncClient(event_hooks=hooks, timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS))
        stack.push_async_callback(client.aclose)
    else:
        own = [sys.executable, "-P", "-m", "benchgate", "mcp"]
        program, *arguments = own if address == OWN_TOOLS else shlex.split(address)
        server = StdioTransport(
            program, arguments, environment(), str(spec.folder), keep_alive=False, log_file=Path(os.devnull)
        )
    # A tool's error goes to the model as it is: what the model does next is under test.
    return MCPToolset(
        server,
        http_client=client,
        process_tool_call=outages.watch_call,
        tool_error_behavior="failed",
        include_instructions=True,
        init_timeout=MCP_START_SECONDS,
    )


def _failure(error: Exception) -> AgentFailed:
    problem = f"{type(error).__name__}: {error}"
    if isinstance(error, ModelInvalidResponseError | ModelEmptyResponseError):  # status 200, and no completion
        sent = error.body.get("error") if isinstance(error.body, dict) else None
        problem = f"It sent an error in place of an answer: {sent}" if sent else problem
        return Unreachable(problem) if isinstance(sent, dict) and sent.get("code") == 401 else Outage(problem)
    status = error.status_code if isinstance(error, ModelHTTPError) else None
    limited = isinstance(error, ModelRateLimitError | ModelQuotaExceededError | ModelUnavailableError)
    if status in OUTAGE_STATUSES or (limited and status != 500):
        return Outage(problem, getattr(error, "retry_after", None))
    refused = status in REFUSALS
    down = isinstance(error.__cause__, openai.APIConnectionError)
    return Unreachable(problem) if refused or down else AgentFailed("error", problem)


def _finish_reason(messages: list[ModelMessage]) -> str | None:
    """The provider's own word, where pydantic-ai has none for it."""
    last = next((each for each in reversed(messages) if isinstance(each, ModelResponse)), None)
    return last and (last.finish_reason or (last.provider_details or {}).get("finish_reason"))


def _tool_calls(messages: list[ModelMessage]) -> list[dict[str, Any]]:
    calls, latest = [], {}
    for message in messages:
        for call in message.tool_calls if isinstance(message, ModelResponse) else ():
            latest[call.tool_call_id] = {"name": call.tool_name, "arguments": call.args_as_dict()}
            calls.append(latest[call.tool_call_id])
        for part in message.parts:
            if isinstance(part, ToolReturnPart | RetryPromptPart) and part.tool_call_id in latest:
                result = part.model_response_str() if isinstance(part, ToolReturnPart) else part.model_response()
                latest[part.tool_call_id]["result"] = result
    return calls
