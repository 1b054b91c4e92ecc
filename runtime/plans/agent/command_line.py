"""The command that repeats an agent benchmark. A word in capitals stands for what may hold a secret."""

from dataclasses import asdict
from typing import Any

from ....agents.cases.options import CaseOptions
from ....agents.replay import Replay
from ....agents.request import AgentRequest
from ....agents.targets.spec import OWN_TOOLS, AgentSpec
from ....results.commands import command


def run_command(
    cases: str, request: AgentRequest, agent: AgentSpec | Replay | None, judge: AgentSpec | None, given: CaseOptions
) -> str:
    options = {name: value for name, value in request if name not in ("cases", "faithfulness")}
    if isinstance(agent, Replay):
        options |= dict.fromkeys(("agent", "repeats", "max_repeats")) | asdict(agent)
    elif agent and agent.kind == "model":
        servers = tuple(each if each == OWN_TOOLS else "SERVER" for each in agent.mcp)
        options |= {"agent": None, "model": agent.target, "base_url": agent.base_url and "URL", "mcp": servers}
        options |= {"instructions": agent.instructions, "max_tokens": agent.max_tokens}
    elif agent:
        options["agent"] = {"function": agent.target, "http": "URL"}.get(agent.kind)
        options["command"] = "COMMAND" if agent.kind == "command" else None
    options |= {"field": tuple(map("=".join, given.fields)), "list_separator": given.list_separator}
    return command("agent run", options | _evaluator(request, judge, given), cases)


def rescore_command(
    run: str, request: AgentRequest, judge: AgentSpec | None, given: CaseOptions, undecided: bool
) -> str:
    options = request.model_dump(include={"judge", "match", "concurrency", "min_accuracy", "label"})
    options["undecided"] = undecided
    return command("agent rescore", options | _evaluator(request, judge, given), run)


def _evaluator(request: AgentRequest, judge: AgentSpec | None, given: CaseOptions) -> dict[str, Any]:
    options = {"judge": judge.target, "judge_url": judge.base_url and "URL"} if judge else {}
    options |= given.model_dump(include={"rubric", "data", "scale"})
    return options | {"scorer": given.scorer and given.scorer.target, "faithfulness": request.faithfulness}
