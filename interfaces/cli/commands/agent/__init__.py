"""The `agent` commands: run an agent, grade its answers again, and name agents and cases for deployments."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

from .....agents import registry
from .....agents.registry import EXAMPLE_FOLDER, UNREGISTERED
from .....agents.request import EXAMPLE, AgentRequest
from .....agents.targets.spec import Scrubber
from .....contracts.counting import counted
from .....contracts.errors import invalid
from .....storage.files import writing
from .....storage.names.registry import Registry
from ...progress import run_here
from ...request_options import Given, takes
from ...terminal import Json, Replace, emit, print_table
from ..results import Run, conclude
from .options import AgentOptions, Grading, Judging, Reading, is_name

if TYPE_CHECKING:
    from .....results.agent_record import AgentResult
    from .....runtime.plans.agent import AgentPlan

RESCORE_FIELDS = {"faithfulness", "concurrency", "min_accuracy", "label"}


@takes(AgentRequest, positional=(), without=("agent", "judge", "match"))
def run(
    cases: str,
    /,
    *,
    options: AgentOptions = AgentOptions(),
    reading: Reading = Reading(),
    grading: Grading = Grading(),
    judging: Judging = Judging(),
    request: Given,
    replies: Annotated[str | None, Parameter(metavar="FILE|COLUMN")] = None,
    labels: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    resume: Annotated[str | None, Parameter(metavar="RUN")] = None,
    as_json: Json = False,
) -> int:
    """Qualify the evaluator, put every case to an agent several times, and store the result.

    Repeat --agent, --command or --model to run several, and to compare each with the first.

    Parameters
    ----------
    cases
        A CSV, JSON, JSON Lines, YAML or Parquet file, a registered name, or a suite: rag-example or benchmarking.
    replies
        In place of an agent: recorded replies, in a file of their own or in a column of the cases.
    labels
        A column beside the replies that says whether each is right. The result measures the evaluator against it.
    resume
        A run of this same command that was stopped or has unscored answers. Its answers are not asked for again.
    """
    from .....agents.replay import Replay
    from .....runtime.plans.agent import AgentPlan, Unregistered
    from ....operations.stored_runs import MOST_COMPARED

    has_agent = options != AgentOptions()
    if (replies and has_agent) or (labels and not replies):
        message = "--replies takes the place of an agent, and --labels belongs to --replies."
        raise invalid("replies", message, "Give an agent, or else --replies with any --labels.")
    replay = Replay(replies, labels) if replies else None
    agents = [UNREGISTERED] if replay else [EXAMPLE] if cases.lower() == EXAMPLE and not has_agent else options.agents()
    if len(agents) > (1 if resume else MOST_COMPARED):
        message = "--resume takes one agent." if resume else f"A comparison takes up to {MOST_COMPARED} agents."
        raise invalid("agent", message, "Run them apart, and then: benchgate compare RUN RUN")
    file = None if is_name(cases) and not Path(cases).is_file() else Path(cases).expanduser()
    given, earlier = grading.options(reading), _stored(resume) if resume else None
    request |= {"cases": UNREGISTERED if file else cases.lower(), **judging.request(given)}
    plans = [
        AgentPlan(
            request | {"agent": each.lower() if isinstance(each, str) else UNREGISTERED},
            Unregistered(file, None if isinstance(each, str) else each, judging.spec(), given, earlier, replay=replay),
        )
        for each in agents
    ]
    return _run_each(plans, as_json)


@takes(AgentRequest, positional=(), without=AgentRequest.model_fields.keys() - RESCORE_FIELDS)
def rescore(
    run: Run,
    /,
    *,
    grading: Grading = Grading(),
    judging: Judging = Judging(),
    undecided: Annotated[bool, Parameter(negative=())] = False,
    request: Given,
    as_json: Json = False,
) -> int:
    """Grade a stored run's answers with another evaluator, without asking the agent again, and store a new result.

    It keeps the run's label and minimum accuracy, unless you give others.

    Parameters
    ----------
    undecided
        The judge grades only the answers that the run's match left undecided.
    """
    from .....runtime.plans.agent import Unregistered, plan_rescore

    given = grading.options(Reading())
    choices = judging.request(given) | request
    local = Unregistered(judge=judging.spec(), options=given, undecided=undecided)
    return _run_each([plan_rescore(_stored(run), choices, local)], as_json)


def _stored(run: str) -> "AgentResult":
    from .....results import store
    from .....results.agent_record import AgentResult
    from ....operations.stored_runs import file_of

    return store.read(file_of(run), AgentResult)


def _run_each(plans: "list[AgentPlan]", as_json: bool) -> int:
    """The first rejected run ends it, and is what is shown."""
    from ....operations.stored_runs import compared
    from ...page_view import print_report

    for plan in plans:
        plan.import_functions()
    results = []
    for plan in plans:
        results.append(result := run_here(plan))
        if result.error or len(plans) == 1:
            for done in results[:-1]:
                print(f"Run {done.run.id} is stored: {done.title}, {done.finding}.", file=sys.stderr)
            return conclude(result, as_json)
    emit(compared(results), as_json, print_report)
    return int(any(result.is_negative for result in results))


def example(folder: Path, /, *, as_json: Json = False) -> None:
    """Copy the RAG example's agent, handbook and cases into a folder, to change as you like."""
    files = [folder / name for name in ("rag.py", "handbook.md", "cases.csv")]
    if taken := [file for file in files if file.exists() or file.is_symlink()]:
        raise invalid("folder", f"{taken[0]} exists.", "Choose another folder.")
    with writing(folder, "folder"):
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(EXAMPLE_FOLDER / file.name, file)
    usage = f"Copied. Next: cd {shlex.quote(str(folder))} && benchgate agent run cases.csv --agent rag:answer"
    emit({"files": files}, as_json, usage)


def add(
    name: str, /, *, options: AgentOptions = AgentOptions(), replace: Replace = False, as_json: Json = False
) -> None:
    """Register an agent or a judge, with the current folder, so that deployments accept its name."""
    spec, *more = options.agents()
    if more:
        raise invalid("agent", "A name stands for one agent.", "Register each under its own name.")
    if isinstance(spec, str):
        raise invalid("agent", f"{spec} is only a name.", "Give module:function or a URL.")
    spec.check()
    registry.AGENTS.add(name.lower(), spec.model_dump_json(), replace=replace)
    emit({"name": name.lower()}, as_json, f"Registered. Use it with: --agent {name.lower()}")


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
    from .....agents.cases.files import read_cases

    registered = registry.CasesFile(path=file.absolute(), options=grading.options(reading))
    cases, _ = read_cases(file, registered.options, left_out := [])
    registry.CASES.add(name.lower(), registered.model_dump_json(), replace=replace)
    said = f"Registered {counted(len(cases), 'case')}."
    if left_out:
        said += f" Runs will leave out {len(left_out):,} more. First, {left_out[0].place}: {left_out[0].why}."
    emit({"name": name.lower(), "cases": len(cases), "left_out": len(left_out)}, as_json, said)


def list_names(*, as_json: Json = False) -> None:
    """List the agents and cases that deployments accept."""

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
    registry.remove(name.lower())
    emit({"removed": name.lower()}, as_json, "Removed.")


agent = App(name="agent", help="Measure how often an agent answers correctly.")
for position, command in enumerate((run, rescore, example, add, add_cases, list_names, remove)):
    agent.command(command, name="list" if command is list_names else None, sort_key=position)
