"""Agents and case files that were given a name on this machine. Deployments accept nothing else."""

from dataclasses import replace
from pathlib import Path

from ..contracts.errors import unknown
from ..contracts.sample import Record
from ..storage.names.registry import FileRegistry
from .cases.options import CaseOptions
from .request import BENCHMARKING, EXAMPLE, MATCH, NAME
from .targets.spec import AgentSpec

UNREGISTERED = "unregistered"  # in a request, replaces a path or command given on the command line
EXAMPLE_FOLDER = Path(__file__).parent / "suites" / "rag_example"
AGENTS = FileRegistry(
    kind="agent",
    command="agent add {} ...",
    files="agents/{}.agent",
    pattern=f"(?!({EXAMPLE}|{BENCHMARKING}|{MATCH}|{UNREGISTERED})$){NAME}",
    rule="Use up to 40 letters, digits and dashes, and none of the built-in names.",
    built_in=lambda: [EXAMPLE],
    mode=0o600,  # a command may hold a secret
)
CASES = replace(
    AGENTS,
    kind="cases",
    command="agent add-cases {} FILE",
    files="agents/{}.cases",
    built_in=lambda: [EXAMPLE, BENCHMARKING],
)


class CasesFile(Record):
    path: Path
    options: CaseOptions = CaseOptions()


def remove(name: str) -> None:
    """Both the agent and the cases of that name."""
    if not (named := [registry for registry in (AGENTS, CASES) if name in registry.names()]):
        raise unknown("name", name, sorted({*AGENTS.names(), *CASES.names()}))
    for registry in named:
        registry.remove(name)


def agent(name: str) -> AgentSpec:
    if name == EXAMPLE:
        return AgentSpec(kind="function", target="rag:answer", folder=EXAMPLE_FOLDER)
    return AgentSpec.model_validate_json(AGENTS.read(name))


def cases_file(name: str) -> CasesFile:
    if name == EXAMPLE:
        return CasesFile(path=EXAMPLE_FOLDER / "cases.csv")
    content = CASES.read(name)
    return CasesFile.model_validate_json(content) if content.startswith("{") else CasesFile(path=Path(content))
