"""Lead from a wrong answer's error to the SQL that the engine got, and its plan."""

import shlex
from collections.abc import Iterable
from contextlib import suppress

from ...contracts.errors import BenchgateError, ClientError
from ...contracts.workload import Query
from ...gates.second_engine import WrongAnswer
from ...platforms.worker import Worker
from ...results.store import plans
from ...results.withheld import NO_PLAN
from ..context import RunContext
from ..evidence import Loaded


def keep_sql_and_plans(run: RunContext, error: WrongAnswer, engine: Worker | None = None) -> None:
    """Also makes the error's action the command that prints them. Without an `engine`, it finds the run's own."""
    engine = engine or _running_engine(run)
    for query in error.queries:
        statements, plan = run.plan.engine.statements(query), None
        if engine and not engine.channel.closed:
            with suppress(BenchgateError):
                statements, plan = engine.statements(query), run.explain(engine, [query])[query.id]
        whose, sql = run.side or run.plan.request.platform, ";\n\n".join(statements)
        plans.keep_wrong(run.job.id, query.id, whose=whose, sql=sql, plan=plan or _earlier_plan(run, query))
    command = shlex.join(["benchgate", "show", run.job.id, "--plan", error.queries[0].id])
    error.action = f"A retry will not help: correct the engine or its settings. See the SQL and its plan: {command}"


def keep_for_each(run: RunContext, errors: Iterable[BenchgateError], engine: Worker | None = None) -> None:
    """The same for the wrong answers among the failures of a run that keeps going."""
    for error in errors:
        if isinstance(error, WrongAnswer):
            keep_sql_and_plans(run, error, engine := engine or _running_engine(run))


def _running_engine(run: RunContext) -> Worker | None:
    """The audit comes after the engine has been closed. It is started again only if that needs no load."""
    loaded = run.job.evidence.last(Loaded, run.side)
    if not (loaded and loaded.engine):  # a run that resumes an audit has none
        return None
    if loaded.engine.channel.closed and run.plan.engine.reusable and not loaded.engine.url:
        with suppress(BenchgateError):
            return run.start_engine(loaded.engine.python, None)
    return loaded.engine


def _earlier_plan(run: RunContext, query: Query) -> str:
    try:
        return f"With the parameters of its first timed execution:\n{plans.plan_of(run.job.id, query.id)}"
    except ClientError:
        return f"{NO_PLAN}: it had been closed when the answer was found to be wrong."
