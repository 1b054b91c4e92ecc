"""A request's field is declared once, and every interface has it."""

import asyncio
import shlex
from typing import get_type_hints

import pytest
from cyclopts import App
from mcp import Client
from pydantic import Field

from benchgate.agents.request import AgentRequest
from benchgate.contracts.answer_check import CheckRequest
from benchgate.contracts.contests import BisectRequest, ComparisonRequest, RegressionRequest, TryRequest
from benchgate.contracts.request import ProfileRequest, QueryRequest, ResumeRequest, RunRequest, option_name
from benchgate.deployments.definitions import FLOWS, deployments
from benchgate.interfaces.cli import app
from benchgate.interfaces.cli.request_options import Given, takes
from benchgate.interfaces.mcp.server import build_server
from benchgate.interfaces.operations.run_filter import RunFilter
from benchgate.results.commands import command
from benchgate.runtime.request_parsing import parse
from benchgate.storage.names.registered_platforms import PLATFORMS
from benchgate.storage.names.workload_names import WORKLOADS

COMMANDS = {
    "run": RunRequest,
    "plan": RunRequest,
    "check": CheckRequest,
    "compare": ComparisonRequest,
    "regress": RegressionRequest,
    "try": TryRequest,
    "bisect": BisectRequest,
    "query": QueryRequest,
    "list runs": RunFilter,
    "agent run": AgentRequest,
}
TOOLS = {
    "run_benchmark": RunRequest,
    "plan_benchmark": RunRequest,
    "check_engine": CheckRequest,
    "compare_platforms": ComparisonRequest,
    "check_regression": RegressionRequest,
    "try_variant": TryRequest,
    "bisect_releases": BisectRequest,
    "profile_query": ProfileRequest,
    "resume_run": ResumeRequest,
    "get_query": QueryRequest,
    "list_runs": RunFilter,
}
SHARED = {"benchmark": "ssb", "scale_factor": 0.1, "queries": "1.1,2.1", "skip": "2.1", "seed": 7, "timeout": 2.5}
SHARED |= {"auditor": "polars", "label": "-O3; it's fast", "dask": "cluster"}
ENGINE = {"platform": "duckdb@1.5.6:threads=1,connection=mine,data=lake,storage=delta"}
PASSES = {"phases": "power", "iterations": 5, "warmup": 0, "streams": 3, "cold": True, "concurrency": "1,2"}
PASSES |= {"price_per_hour": 3.6}


def listed_tools():
    async def ask():
        async with Client(build_server()) as client:
            return {tool.name: tool.input_schema["properties"] for tool in (await client.list_tools()).tools}

    return asyncio.run(ask())


def forms():
    """Each deployment's request, and the fields of its form."""
    for flow, deployment in zip(FLOWS, deployments("forms"), strict=True):
        model = get_type_hints(flow.fn)["request"]
        yield model, deployment._parameter_openapi_schema.definitions[model.__name__]["properties"]


def read_by_the_command_line(model, words):
    read = []

    @takes(model)
    def keep(*, request: Given) -> None:
        read.append(parse(model, request))

    App(default_command=keep, result_action="return_value")(words, exit_on_error=False)
    return read[0]


@pytest.mark.parametrize(("words", "model"), COMMANDS.items())
def test_a_command_has_each_field_of_its_request_with_help(words, model):
    arguments = app.parse_commands(words.split())[1][-1].assemble_argument_collection(parse_docstring=True)
    explained = {each.name.lower().lstrip("-") for each in arguments if each.parameter.help}
    wanted = {option_name(field).lstrip("-") for field in model.model_fields}
    assert wanted - explained <= {"platform-version"}  # which is written as --platform NAME@VERSION


def test_a_tool_has_each_field_of_its_request():
    listed = listed_tools()
    assert [tool for tool, model in TOOLS.items() if model.model_fields.keys() - listed[tool].keys()] == []


def test_each_kind_of_run_has_a_form_with_each_field_and_its_help(home):
    explained = {model: {name for name in form if form[name].get("description")} for model, form in forms()}
    runs = {*COMMANDS.values(), *TOOLS.values()} - {QueryRequest, RunFilter}
    assert explained == {model: set(model.model_fields) for model in runs}


def test_the_form_and_the_tools_offer_the_names_that_are_known_here(home):
    form, tool = dict(forms())[RunRequest], listed_tools()["run_benchmark"]
    assert form["benchmark"]["enum"] == tool["benchmark"]["enum"] == WORKLOADS.all_names()
    assert form["platform"]["anyOf"][0]["enum"] == tool["platform"]["enum"] == PLATFORMS.all_names()


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (RunRequest, ENGINE | PASSES | {"keep_going": True}),
        (CheckRequest, ENGINE | {"seeds": 9}),
        (RegressionRequest, {"baseline": "duckdb", "candidate": "polars", "rounds": 4, "tolerance": 0.2, "budget": 0}),
        (TryRequest, {"platform": "duckdb:threads=1", "variant": "v", "settings": {"threads": 2}, "budget": 9}),
        (BisectRequest, {"platform": "duckdb:threads=1", "good": "1.4", "bad": "1.5", "find": "slow", "budget": 9}),
    ],
)
def test_the_command_that_repeats_a_request_gives_that_request(model, given):
    request = parse(model, SHARED | given)
    words = shlex.split(command("", request.model_dump(mode="json")))[1:]
    assert read_by_the_command_line(model, words) == request


def test_a_new_field_needs_no_other_declaration():
    class Larger(RunRequest):
        spill_files: int = Field(default=1, description="How many.")

    request = parse(Larger, {"spill_files": 4})
    words = shlex.split(command("", request.model_dump(mode="json")))[1:]
    assert words[-2:] == ["--spill-files", "4"]
    assert read_by_the_command_line(Larger, words).spill_files == 4
