"""Write the pages of commands and request fields, and the results' schemas: .venv/bin/python -P bin/write-reference.py

The text above a page's marker is kept. Names of platforms and benchmarks are left out, as they differ between machines.
"""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cyclopts import App
from cyclopts.argument import Argument
from pydantic import BaseModel

from benchgate.agents.request import AgentRequest
from benchgate.contracts.answer_check import CheckRequest
from benchgate.contracts.contests import BisectRequest, ComparisonRequest, RegressionRequest, TryRequest, WatchRequest
from benchgate.contracts.request import ProfileRequest, ResumeRequest, RunRequest
from benchgate.interfaces.cli import app
from benchgate.results.agent_record import AgentResult
from benchgate.results.record import Result

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
MARKER = "<!-- bin/write-reference.py writes the rest of this page from the code. -->"
SCHEMAS = {"result.schema.json": Result, "agent-result.schema.json": AgentResult}
FEWEST_SHARED = 4
Row = tuple[str, str]
REQUESTS = {
    "benchmark": RunRequest,
    "comparison": ComparisonRequest,
    "regression": RegressionRequest,
    "try": TryRequest,
    "check": CheckRequest,
    "bisect": BisectRequest,
    "profile": ProfileRequest,
    "resume": ResumeRequest,
    "agent-benchmark": AgentRequest,
    "watch": WatchRequest,
}


def prose(text: str | None) -> str:
    """On one line, and safe from Markdown outside its code spans."""
    pieces = " ".join((text or "").split()).split("`")
    pieces[::2] = [re.sub(r"([*<])", r"\\\1", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def commands(group: App, words: tuple[str, ...] = ()) -> Iterator[tuple[str, App]]:
    for name in (name for name in group if not name.startswith("-")):
        if group[name].default_command:
            yield " ".join((*words, name)), group[name]
        yield from commands(group[name], (*words, name))


def is_positional(argument: Argument) -> bool:
    return argument.field_info.kind is not inspect.Parameter.KEYWORD_ONLY and not argument.keys


def argument_name(argument: Argument) -> str:
    if not is_positional(argument):
        return " ".join(filter(None, (argument.name, argument.parameter.metavar)))
    return argument.name.lstrip("-").upper() + "..." * (argument.field_info.kind is inspect.Parameter.VAR_POSITIONAL)


def argument_help(argument: Argument) -> str:
    parts, default = [prose(argument.parameter.help)], argument.field_info.default
    if choices := argument.get_choices():
        parts.append(f"One of {', '.join(f'`{choice}`' for choice in choices)}.")
    if type(default) in (str, int, float) and default != "":
        parts.append(f"Default: `{default}`.")
    return " ".join(filter(None, parts))


def shared_rows(rows: list[Row], listed: dict[str, list[Row]]) -> tuple[str, list[Row]]:
    """The earlier command that explains most of these arguments, and those. A few are explained again."""
    source = max(listed, key=lambda name: len(set(rows) & set(listed[name])), default="")
    shared = [row for row in rows if row in listed.get(source, ())]
    return source, shared if len(shared) >= FEWEST_SHARED else []


def commands_page() -> Iterator[str]:
    listed: dict[str, list[Row]] = {}
    for name, command in commands(app):
        arguments = command.assemble_argument_collection(parse_docstring=True)
        shown = [each for each in arguments if each.show and each.name != "--json"]
        usage = [f"benchgate {name}"]
        for each in shown:
            if is_positional(each):
                is_needed = each.required and not argument_name(each).endswith("...")
                usage.append(argument_name(each) if is_needed else f"[{argument_name(each)}]")
            elif each.required:
                usage.append(f"{each.name} {each.parameter.metavar or each.name.lstrip('-').upper()}")
        usage += ["[OPTIONS]"] * any(not is_positional(each) and not each.required for each in shown)
        yield f"## {name}"
        yield f"```\n{' '.join(usage)}\n```"
        yield prose(re.split(r"\n\s*Parameters\n", command.help)[0])
        rows = [(f"`{argument_name(each)}`", argument_help(each)) for each in shown]
        rows = [row for row in rows if row[1] or row[0].startswith("`-")]
        source, shared = shared_rows(rows, listed)
        listed[name] = [row for row in rows if row not in shared]
        if listed[name]:
            yield table(("Argument", "Meaning"), listed[name])
        if shared:
            link = f"[`{source}`](#{source.replace(' ', '-')})"
            if shared == listed[source] == rows:
                yield f"Its arguments are those of {link}."
            else:
                yield f"It takes these arguments of {link}: {', '.join(argument for argument, _ in shared)}."


def values(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return values(next(each for each in schema["anyOf"] if each.get("type") != "null"))
    if "$ref" in schema:
        return "a [`benchmark`](#benchmark) request"
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    match schema["type"]:
        case "array":
            least = schema.get("minItems", "up")
            return f"a list of {least} to {schema['maxItems']} ({values(schema['items'])})"
        case "object":
            return f"up to {schema['maxProperties']} names, each with a value"
        case "boolean":
            return "true or false"
        case "string":
            return f"text of up to {schema['maxLength']} characters" if "maxLength" in schema else "text"
    kind = "whole number" if schema["type"] == "integer" else "number"
    least = f"from {schema['minimum']}" if "minimum" in schema else f"above {schema['exclusiveMinimum']}, up"
    return f"{kind} {least} to {schema['maximum']}"


def meaning(schema: dict[str, Any]) -> str:
    """Without the range that a description may start with, which has a column of its own."""
    return re.sub(r"^\d+ to \d+\. ", "", schema["description"])


def fields(request: type[BaseModel]) -> Iterator[tuple[str, str, str, str]]:
    schemas = request.model_json_schema()["properties"]
    for name, field in request.model_fields.items():
        default = schemas[name].get("default")
        yield (
            f"`{name}`",
            "an installed or registered name" if name in ("benchmark", "platform") else values(schemas[name]),
            "required"
            if field.is_required()
            else ""
            if default in (None, [], {})
            else f"`{str(default).lower().removesuffix('.0')}`",
            prose(meaning(schemas[name])),
        )


def requests_page() -> Iterator[str]:
    of_a_run = set(fields(RunRequest))
    for flow, request in REQUESTS.items():
        rows = list(fields(request))
        yield f"## {flow}"
        yield prose(request.__doc__)
        shared = [row for row in rows if row in of_a_run and request is not RunRequest]
        yield table(("Field", "Values", "Default", "Meaning"), [row for row in rows if row not in shared])
        if shared:
            yield f"It also has these fields of [`benchmark`](#benchmark): {', '.join(row[0] for row in shared)}."


def pages() -> dict[Path, str]:
    written = {FOLDER / "commands.md": commands_page(), FOLDER / "requests.md": requests_page()}
    return {
        page: "\n\n".join([page.read_text("utf-8").partition(MARKER)[0] + MARKER, *blocks]) + "\n"
        for page, blocks in written.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
    for name, record in SCHEMAS.items():
        (FOLDER / name).write_text(json.dumps(record.model_json_schema(mode="serialization"), indent=1) + "\n")
