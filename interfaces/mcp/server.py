"""Put the tools, resources and prompts on the protocol. Every failure leaves as the structured error."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from ...contracts.errors import unknown
from ...runtime.failures import structured
from ...runtime.jobs.journal import log_path
from ...runtime.request_parsing import NAMES, parse, with_choices
from ...storage.names.root import root
from . import paging, prompts, resources
from .schemas import portable
from .tools import TOOLS

INSTRUCTIONS = (
    "Use benchgate whenever you are asked whether SQL is faster, instead of writing a timing loop. It times the user's "
    "own queries, indexes and rewrites, and standard benchmarks, behind gates that cannot be skipped. A workload is a "
    "folder with a CSV or Parquet file for each table, queries/NAME.sql, and workload.toml with the SQL's `dialect` "
    "and, under [parameters], a list of values for each :name in it. {where} Put a rewrite in its "
    "variants/NAME/QUERY.sql, or an index in variants/NAME/design/PLATFORM.sql, and call try_variant. Follow each run "
    "with get_run. Cite the ids of the runs that you quote, and call verify_writeup on your text before you send it. "
    "Errors carry a category: on CLIENT correct the input, on PLATFORM stop and give the user the command, on "
    "EXECUTION follow the action, on SERVER point to the log."
)
UNDER_ROOT = "As `benchmark`, give its path: any folder under {} will do."
REGISTERED = "The user must register it with `benchgate workload add NAME DIR`, or start this server with --root DIR."
DESCRIBED_IN_FULL = ("run_benchmark", "get_run")
LIMITS = ("minimum", "maximum", "maxItems", "maxProperties", "pattern")


def build_server() -> Server[Any]:
    return Server(
        "benchgate",
        version=version("benchgate"),
        instructions=INSTRUCTIONS.format(where=UNDER_ROOT.format(root()) if root() else REGISTERED),
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_resource_templates,
        on_read_resource=_read_resource,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


async def _list_tools(*_: object) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=_input_schema(name),
            output_schema=_output_schema(name),
            annotations=types.ToolAnnotations(
                read_only_hint=tool.read_only, destructive_hint=None if tool.read_only else tool.destructive
            ),
        )
        for name, tool in TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)


def _input_schema(name: str) -> dict[str, Any]:
    """Short, since a model reads it on every turn: a field is described once, and none is offered as null."""
    model = TOOLS[name].arguments
    schema = portable({**with_choices(model.model_json_schema()), "description": None})
    others = (TOOLS[other].arguments for other in DESCRIBED_IN_FULL if name not in DESCRIBED_IN_FULL)
    described = {field: info for arguments in others for field, info in arguments.model_fields.items()}
    for field, rules in schema["properties"].items():
        first = described.get(field)
        for part in (rules, rules.get("items", {}), rules.get("additionalProperties", {})):
            for limit in ("maxLength", *(LIMITS if first else ())):  # that length is far above what a caller means
                part.pop(limit, None)
        for told in ("description", "default"):
            if not rules.get(told) or rules[told] == getattr(first, told, None):
                rules.pop(told, None)
    if name == "run_benchmark" and root():
        schema["properties"]["benchmark"]["description"] = "A benchmark, a registered workload, or a folder's path."
    for field in schema["properties"].keys() & NAMES.keys() if name not in DESCRIBED_IN_FULL else ():
        schema["properties"][field].pop("enum", None)  # the names are listed once, since each user adds more
    return _without_titles(schema)


def _output_schema(name: str) -> dict[str, Any]:
    """It allows the structured error too, because the TypeScript SDK validates even a failed call against it."""
    schema = _without_titles(TOOLS[name].reply.model_json_schema())
    for field in ("error", "paging"):
        schema["properties"].setdefault(field, {"type": "object"})
    schema["anyOf"] = [{"required": schema.pop("required", [])}, {"required": ["error"]}]
    return schema


def _without_titles(schema: dict[str, Any]) -> dict[str, Any]:
    """pydantic titles every field with its own name, which tells a model nothing."""

    def bare(part: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in part.items() if v is not None and not (k == "title" and isinstance(v, str))}

    return json.loads(json.dumps(schema), object_hook=bare)


async def _call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
    try:
        if call.name not in TOOLS:
            raise unknown("tool", call.name, TOOLS)
        tool = TOOLS[call.name]
        reply = await tool.call(parse(tool.arguments, call.arguments or {}), context.session.report_progress)
        optional = {name for name, field in type(reply).model_fields.items() if field.default is None}
        content = {k: v for k, v in reply.model_dump(mode="json").items() if v is not None or k not in optional}
        failed = "error" in content and not tool.destructive  # a cancelled run is what cancelling was asked for
    except Exception as problem:
        content, failed = {"error": structured(problem, log_path("mcp")).as_dict()}, True
    content = content if "paging" in content else await run_sync(paging.first_page, content)
    text = types.TextContent(type="text", text=paging.as_json(content))
    return types.CallToolResult(content=[text], structured_content=content, is_error=failed)


async def _list_resources(*_: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=resources.listing())


async def _list_resource_templates(*_: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=resources.TEMPLATES)


async def _read_resource(_: object, asked: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    with _as_protocol_error():
        text = await run_sync(resources.read, str(asked.uri))
    content = types.TextResourceContents(uri=asked.uri, text=text, mime_type=resources.JSON)
    return types.ReadResourceResult(contents=[content])


async def _list_prompts(*_: object) -> types.ListPromptsResult:
    listed = [
        types.Prompt(
            name=name,
            description=prompt.description,
            arguments=[
                types.PromptArgument(name=argument, description=prompts.ARGUMENTS[argument], required=default is None)
                for argument, default in prompt.arguments.items()
            ],
        )
        for name, prompt in prompts.PROMPTS.items()
    ]
    return types.ListPromptsResult(prompts=listed)


async def _get_prompt(_: object, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
    with _as_protocol_error():
        text = prompts.render(asked.name, asked.arguments or {})
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=prompts.PROMPTS[asked.name].description, messages=[message])


@contextmanager
def _as_protocol_error() -> Iterator[None]:
    """Resources and prompts have no isError, so the structured error travels as the protocol error's data."""
    try:
        yield
    except Exception as problem:
        error = structured(problem, log_path("mcp"))
        code = types.INVALID_PARAMS if error.category == "CLIENT" else types.INTERNAL_ERROR
        raise MCPError(code, str(error), {"error": error.as_dict()}) from problem
