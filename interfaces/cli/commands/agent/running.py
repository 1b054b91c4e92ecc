"""`agent run` and `agent rescore`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from .....agents.request import EXAMPLE, AgentRequest
from .....contracts.errors import invalid
from ...request_options import Given, takes
from ...terminal import Json, emit
from ..results import Run, conclude
from ..run import launching
from .options import AgentOptions, Grading, Judging, Reading, is_name

if TYPE_CHECKING:
    from .....results.agent_record import AgentResult
    from .....runtime.plans.agent import AgentPlan


@takes(AgentRequest, positional=(), without=("agent", "judge", "match", "faithfulness"))
def run(
    cases: str,
    /,
    *,
    options: AgentOptions = AgentOptions(),
    reading: Reading = Reading(),
    grading: Grading = Grading(),
    judging: Judging = Judging(),
    request: Given,
    resume: Annotated[str | None, Parameter(metavar="RUN")] = None,
    as_json: Json = False,
) -> int:
    """Qualify the evaluator, put every case to an agent several times, and store the result.

    Repeat --agent, --command or --model to run several, and to compare each with the first.

    Parameters
    ----------
    cases
        A CSV, JSON, JSON Lines, YAML or Parquet file, a registered name, or a suite: rag-example or benchmarking.
    resume
        A run of this same command that was stopped or has unscored answers. Its answers are not asked for again.
    """
    from .....agents.registry import UNREGISTERED
    from .....runtime.plans.agent import AgentPlan, Unregistered
    from ....operations.stored_runs import MOST_COMPARED

    agents = [EXAMPLE] if cases.lower() == EXAMPLE and options == AgentOptions() else options.agents()
    if len(agents) > (1 if resume else MOST_COMPARED):
        message = "--resume takes one agent." if resume else f"A comparison takes up to {MOST_COMPARED} agents."
        raise invalid("agent", message, "Run them apart, and then: benchgate compare RUN RUN")
    file = None if is_name(cases) and not Path(cases).is_file() else Path(cases).expanduser()
    given, earlier = grading.options(reading), _stored(resume) if resume else None
    request |= {"cases": UNREGISTERED if file else cases.lower(), **judging.request(given)}
    plans = [
        AgentPlan(
            request | {"agent": each.lower() if isinstance(each, str) else UNREGISTERED},
            Unregistered(file, None if isinstance(each, str) else each, judging.spec(), given, earlier),
        )
        for each in agents
    ]
    return _run_each(plans, as_json)


@takes(AgentRequest, positional=(), without=AgentRequest.model_fields.keys() - {"concurrency", "min_accuracy", "label"})
def rescore(
    run: Run, /, *, grading: Grading = Grading(), judging: Judging = Judging(), request: Given, as_json: Json = False
) -> int:
    """Grade a stored run's answers with another evaluator, without asking the agent again, and store a new result.

    It keeps the run's label and minimum accuracy, unless you give others.
    """
    from .....runtime.plans.agent import Unregistered, plan_rescore

    given = grading.options(Reading())
    choices = judging.request(given) | request
    return _run_each([plan_rescore(_stored(run), choices, Unregistered(judge=judging.spec(), options=given))], as_json)


def _stored(run: str) -> "AgentResult":
    from .....results import store
    from .....results.agent_record import AgentResult
    from ....operations.stored_runs import file_of

    return store.read(file_of(run), AgentResult)


def _run_each(plans: "list[AgentPlan]", as_json: bool) -> int:
    """The first rejected run ends it, and is what is shown."""
    from .....deployments.agent_local import import_functions, run_agent_benchmark
    from .....reports.pages import page_of
    from ....operations.stored_runs import compared
    from ...page_view import print_page

    for plan in plans[1:]:
        import_functions(plan)
    results: list[AgentResult] = []
    for plan in plans:
        with launching() as launch:
            results.append(result := run_agent_benchmark(plan, launch))
        if result.error or len(plans) == 1:
            for done in results[:-1]:
                print(f"Run {done.run.id} is stored: {done.title}, {done.finding}.", file=sys.stderr)
            return conclude(result, as_json)
    emit(compared(results), as_json, lambda comparison: print_page(page_of(comparison)))
    return int(any(result.is_negative for result in results))
