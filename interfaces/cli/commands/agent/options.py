"""The groups of options that the agent commands share."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from .....agents.cases.options import CaseOptions, field_pairs
from .....agents.evaluators.sqlite_files import is_sqlite
from .....agents.registry import UNREGISTERED
from .....agents.request import NAME, AgentRequest
from .....agents.targets.spec import AgentSpec, is_url
from .....contracts.errors import invalid
from .....contracts.workload import Folder
from .....runtime.request_parsing import parse
from .....storage.names.workload_names import name_or_folder


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    agent: Annotated[list[str] | None, Parameter(metavar="AGENT")] = None
    """module:function from the current folder, the URL of an endpoint, or a registered name."""
    command: Annotated[list[str] | None, Parameter(metavar="COMMAND")] = None
    """Instead, a program that reads a question on standard input and prints the answer."""
    model: Annotated[list[str] | None, Parameter(metavar="MODEL")] = None
    """Instead, a model: PROVIDER:MODEL, or its name on the server at --base-url."""
    base_url: Annotated[str | None, Parameter(metavar="URL")] = None
    """An OpenAI-compatible server, such as http://127.0.0.1:8080/v1."""
    instructions: Annotated[str | None, Parameter(metavar="TEXT")] = None
    """The model's system prompt."""
    mcp: Annotated[list[str] | None, Parameter(metavar="SERVER")] = None
    """Tools for the model: an MCP server's command or URL, or `benchgate` for ours. May be repeated."""
    max_tokens: Annotated[int | None, Parameter(metavar="N")] = None
    """The most tokens in one reply of the model. A reply that is cut off is unscored. Default: the server's."""

    def agents(self) -> list[AgentSpec | str]:
        """One that is only named stays text."""
        if not (self.agent or self.command or self.model):
            action = (
                "Give --agent module:function, --agent URL, --command or --model. `agent run` also takes --replies."
            )
            raise invalid("agent", "Name an agent to test.", action)
        here, extras = Path.cwd(), {"base_url": self.base_url, "instructions": self.instructions, "mcp": self.mcp or []}
        extras["max_tokens"] = self.max_tokens
        if any(extras.values()) and not self.model:
            message = "--base-url, --instructions, --mcp and --max-tokens belong to --model."
            raise invalid("agent", message, "Leave them out.")
        return [
            *(each if is_name(each) else _function_or_endpoint(each) for each in self.agent or ()),
            *(AgentSpec(kind="command", target=each, folder=here) for each in self.command or ()),
            *(AgentSpec(kind="model", target=each, folder=here, **extras) for each in self.model or ()),
        ]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Reading:
    field: Annotated[list[str] | None, Parameter(metavar="FIELD=COLUMN")] = None
    """The file's column for question, expected, wrong, passage, choices, history, rubric or id. May be repeated."""
    list_separator: Annotated[str | None, Parameter(metavar="TEXT")] = None
    """Stands between the answers in one cell, such as ";". Default: | in CSV."""


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Grading:
    match: Annotated[str | None, Parameter(metavar="MATCH")] = None
    """text, number, math, yesno, choice, exact or sql. Default: auto, by the form of each case's answers."""
    scorer: Annotated[str | None, Parameter(metavar="FUNCTION")] = None
    """Instead, your own module:function of (case, answer), which returns True or False."""
    rubric: Annotated[str | None, Parameter(metavar="TEXT")] = None
    """What a judge requires of an answer, in each case that has no rubric of its own."""
    data: Annotated[str | None, Parameter(metavar="DIR|FILE")] = None
    """For --match sql: a SQLite file, a folder of them as Spider and BIRD have it, a workload or a benchmark."""
    scale: Annotated[str | None, Parameter(metavar="S")] = None
    """Of a benchmark's data. Default: 0.01."""

    def options(self, reading: Reading) -> CaseOptions:
        if self.match and self.scorer:
            raise invalid("scorer", "Both a scorer and a match are named.", "Choose one of them.")
        data = self.data and (Folder(self.data) if is_sqlite(Path(self.data)) else name_or_folder(self.data))
        return CaseOptions(
            fields=field_pairs(reading.field or ()),
            list_separator=(reading.list_separator or "").replace("\\n", "\n") or None,
            rubric=self.rubric,
            match=parse(AgentRequest, {"match": self.match and self.match.lower()}).match,
            scorer=AgentSpec(kind="function", target=self.scorer, folder=Path.cwd()) if self.scorer else None,
            data=str(Path(data).absolute()) if isinstance(data, Folder) else data,
            scale=self.scale,
        )


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Judging:
    judge: Annotated[str, Parameter(metavar="JUDGE")] = "match"
    """A model that grades in place of a match: PROVIDER:MODEL, its name at --judge-url, or a registered name."""
    judge_url: Annotated[str | None, Parameter(metavar="URL")] = None
    """The OpenAI-compatible server of the judge."""

    def spec(self) -> AgentSpec | None:
        """None if the judge is only named."""
        if is_name(self.judge) and self.judge_url is None:
            return None
        return AgentSpec(kind="model", target=self.judge, base_url=self.judge_url, folder=Path.cwd())

    def request(self, options: CaseOptions) -> dict[str, Any]:
        judge = UNREGISTERED if self.spec() else self.judge.lower()
        if options.scorer and judge != "match":
            raise invalid("scorer", "Both a scorer and a judge are named.", "Choose one of them.")
        return {"judge": judge, "match": options.match}


def _function_or_endpoint(target: str) -> AgentSpec:
    return AgentSpec(kind="http" if is_url(target) else "function", target=target, folder=Path.cwd())


def is_name(text: str) -> bool:
    return bool(re.fullmatch(NAME, text.lower()))
