"""Agents and case files that were given a name on this machine. Deployments accept nothing else."""

import re
from pathlib import Path
from typing import Literal, get_args

from ..contracts.errors import invalid, unknown
from ..contracts.sample import Record
from ..storage.files import write_atomically
from ..storage.home import folder
from .cases.options import CaseOptions
from .request import BENCHMARKING, EXAMPLE, MATCH, NAME
from .targets.spec import AgentSpec

Kind = Literal["agent", "cases"]
UNREGISTERED = "unregistered"  # in a request, replaces a path or command given on the command line
BUILT_IN = {"agent": [EXAMPLE], "cases": [EXAMPLE, BENCHMARKING]}
EXAMPLE_FOLDER = Path(__file__).parent / "suites" / "rag_example"


class CasesFile(Record):
    path: Path
    options: CaseOptions = CaseOptions()


def _folder() -> Path:
    return folder("agents")


def names(kind: Kind) -> list[str]:
    return [*BUILT_IN[kind], *sorted(path.stem for path in _folder().glob(f"*.{kind}"))]


def add(kind: Kind, name: str, content: str, *, replace: bool) -> None:
    if not re.fullmatch(NAME, name) or name in (EXAMPLE, BENCHMARKING, MATCH, UNREGISTERED):
        action = "Use up to 40 letters, digits and dashes, and none of the built-in names."
        raise invalid("name", "That cannot be used as a name.", action)
    if name in names(kind) and not replace:
        raise invalid("name", f"The name {name} is taken.", "Choose another name, or pass --replace.")
    write_atomically(_folder() / f"{name}.{kind}", content, mode=0o600)  # a command may hold a secret


def remove(name: str) -> None:
    files = [path for kind in get_args(Kind) for path in _folder().glob(f"[!.]*.{kind}")]
    if not (named := [path for path in files if path.stem == name]):
        raise unknown("name", name, sorted({path.stem for path in files}))
    for path in named:
        path.unlink()


def agent(name: str) -> AgentSpec:
    if name == EXAMPLE:
        return AgentSpec(kind="function", target="rag:answer", folder=EXAMPLE_FOLDER)
    return AgentSpec.model_validate_json(_content("agent", name, "add NAME ..."))


def cases_file(name: str) -> CasesFile:
    if name == EXAMPLE:
        return CasesFile(path=EXAMPLE_FOLDER / "cases.csv")
    content = _content("cases", name, "add-cases NAME FILE")
    return CasesFile.model_validate_json(content) if content.startswith("{") else CasesFile(path=Path(content))


def _content(kind: Kind, name: str, command: str) -> str:
    if name not in (known := names(kind)):
        error = unknown(kind, name, known)
        error.likely_cause = "The name is misspelt, or is not registered in this BENCHGATE_HOME."
        error.action += f" Or register it first: benchgate agent {command}"
        raise error
    return (_folder() / f"{name}.{kind}").read_text(encoding="utf-8")
