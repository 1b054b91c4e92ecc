"""`agent example`, and the commands that name agents and cases for deployments."""

import shlex
import shutil
from pathlib import Path
from typing import Any

from .....contracts.counting import counted
from .....contracts.errors import invalid
from .....storage.names.registry import Registry
from ...terminal import Json, Replace, emit, print_table
from .options import AgentOptions, Grading, Reading


def example(folder: Path, /, *, as_json: Json = False) -> None:
    """Copy the RAG example's agent, handbook and cases into a folder, to change as you like."""
    from .....agents.registry import EXAMPLE_FOLDER

    files = [folder / name for name in ("rag.py", "handbook.md", "cases.csv")]
    if taken := [file for file in files if file.exists() or file.is_symlink()]:
        raise invalid("folder", f"{taken[0]} exists.", "Choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(EXAMPLE_FOLDER / file.name, file)
    except OSError as error:
        raise invalid("folder", f"Cannot write to {folder}: {error.strerror}.", "Choose another folder.") from None
    usage = f"Copied. Next: cd {shlex.quote(str(folder))} && benchgate agent run cases.csv --agent rag:answer"
    emit({"files": files}, as_json, lambda _: print(usage))


def add(
    name: str, /, *, options: AgentOptions = AgentOptions(), replace: Replace = False, as_json: Json = False
) -> None:
    """Register an agent or a judge, with the current folder, so that deployments accept its name."""
    from .....agents import registry

    spec, *more = options.agents()
    if more:
        raise invalid("agent", "A name stands for one agent.", "Register each under its own name.")
    if isinstance(spec, str):
        raise invalid("agent", f"{spec} is only a name.", "Give module:function or a URL.")
    spec.check()
    registry.AGENTS.add(name.lower(), spec.model_dump_json(), replace=replace)
    emit({"name": name.lower()}, as_json, lambda _: print(f"Registered. Use it with: --agent {name.lower()}"))


def add_cases(
    name: str,
    file: Path,
    /,
    *,
    reading: Reading = Reading(),
    grading: Grading = Grading(),
    replace: Replace = False,
    as_json: Json = False,
) -> None:
    """Register a file of cases and how to read and grade it, so that deployments accept its name.

    Every run reads the file again.
    """
    from .....agents import registry
    from .....agents.cases.files import read_cases

    registered = registry.CasesFile(path=file.absolute(), options=grading.options(reading))
    cases, _ = read_cases(file, registered.options)

    from .....agents.cases.gate import check_cases

    check_cases(cases, file.name)
    registry.CASES.add(name.lower(), registered.model_dump_json(), replace=replace)
    said = f"Registered {counted(len(cases), 'case')}."
    emit({"name": name.lower(), "cases": len(cases)}, as_json, lambda _: print(said))


def list_names(*, as_json: Json = False) -> None:
    """List the agents and cases that deployments accept."""
    from .....agents import registry
    from .....agents.targets.spec import Scrubber

    def described(kind: Registry, name: str) -> dict[str, Any]:
        if name in kind.built_in():
            return {"name": name, "is": "built in"}
        if kind is registry.CASES:
            return {"name": name, "is": str(registry.cases_file(name).path)}
        spec = registry.agent(name)
        return {"name": name, "is": f"{spec.kind} {Scrubber(spec)(spec.label)}, from {spec.folder}"}

    agents, cases = ([described(kind, name) for name in kind.all_names()] for kind in (registry.AGENTS, registry.CASES))
    rows = [(kind, *each.values()) for kind, found in (("agent", agents), ("cases", cases)) for each in found]
    emit({"agents": agents, "cases": cases}, as_json, lambda _: print_table(("kind", "name", "is"), rows))


def remove(name: str, /, *, as_json: Json = False) -> None:
    """Forget the agent and the cases that have this name."""
    from .....agents import registry

    registry.remove(name.lower())
    emit({"removed": name.lower()}, as_json, lambda _: print("Removed."))
