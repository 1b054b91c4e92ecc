"""Lead from a wrong answer's error to the SQL that the engine got, and its plan."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ...contracts.errors import BenchgateError, ClientError
from ...contracts.workload import Query
from ...gates.auditors import Auditors, WrongAnswer
from ...gates.query_failures import QueriesFailed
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
            doubt, plan = error.doubts.get(query.id, ""), plan or _earlier_plan(run, query)
            plans.keep_wrong(run.job.id, query.id, whose=whose, sql=sql, plan=plan, doubt=doubt)
        command = shlex.join(["benchgate", "show", run.job.id, "--plan", error.queries[0].id])
        error.action = f"{error.action} See the SQL and its plan: {command}"


def keep_disputes(run: RunContext, auditors: Auditors) -> None:
    """Where another engine disputes an answer, keep the texts that the two engines got."""
    for query, name, engine, why in auditors.disputed.values():
        theirs = engine.statements(auditors.benchmark.as_original(query))
        keep_text(run, query, why, "".join(f"\n\n-- {name} got:\n{sql}" for sql in theirs))


def keep_text(run: RunContext, query: Query, doubt: str, more: str = "") -> None:
    sql = ";\n\n".join(run.plan.engine.statements(query)) + more
    whose = run.side or run.plan.request.platform
    plans.keep_wrong(run.job.id, query.id, whose=whose, sql=sql, plan=f"{NO_PLAN}: it was not asked.", doubt=doubt)


def _earlier_plan(run: RunContext, query: Query) -> str:
    try:
        return f"With the parameters of its first timed execution:\n{plans.plan_of(run.job.id, query.id)}"
    except ClientError:
        return f"{NO_PLAN}: it had been closed when the answer was found to be wrong."
