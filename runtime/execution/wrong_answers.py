"""Lead from a wrong answer's error to the SQL that the engine got, and its plan."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ...contracts.errors import BenchgateError, ClientError
from ...contracts.workload import Query
from ...gates.query_failures import QueriesFailed
from ...gates.second_engine import WrongAnswer
from ...results.store import plans
from ...results.withheld import NO_PLAN
from ..context import Context, RunContext
from ..evidence import Loaded, Tested


@contextmanager
def showing_sql(context: Context[Any], sides: Mapping[str, Tested]) -> Iterator[None]:
    try:
        yield
    except (WrongAnswer, QueriesFailed) as error:
        side = error.details.get("side") or context.side
        errors = error.errors.values() if isinstance(error, QueriesFailed) else [error]
        keep_sql_and_plans(RunContext(context.job, side), sides[side], errors)
        raise


def keep_sql_and_plans(run: RunContext, tested: Tested, errors: Iterable[BenchgateError]) -> None:
    """Of those that are wrong answers. Each one's action then has the command that prints them."""
    for error in (each for each in errors if isinstance(each, WrongAnswer)):
        engine = tested.database.reopened() if isinstance(tested, Loaded) else None
        for query in error.queries:
            statements, plan = run.plan.engine.statements(query), None
            if engine and not engine.channel.closed:
                with suppress(BenchgateError):
                    statements, plan = engine.statements(query), run.explain(engine, [query])[query.id]
            whose, sql = run.side or run.plan.request.platform, ";\n\n".join(statements)
            plans.keep_wrong(run.job.id, query.id, whose=whose, sql=sql, plan=plan or _earlier_plan(run, query))
        command = shlex.join(["benchgate", "show", run.job.id, "--plan", error.queries[0].id])
        error.action = f"A retry will not help: correct the engine or its settings. See the SQL and its plan: {command}"


def _earlier_plan(run: RunContext, query: Query) -> str:
    try:
        return f"With the parameters of its first timed execution:\n{plans.plan_of(run.job.id, query.id)}"
    except ClientError:
        return f"{NO_PLAN}: it had been closed when the answer was found to be wrong."
