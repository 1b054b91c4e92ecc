"""Find the queries that a stage's error is about."""

import shutil

from ...contracts.errors import BenchgateError
from ...contracts.workload import Query
from ...gates.query_failures import OF_ONE_QUERY, Failures, QueriesFailed
from ...platforms.worker.process import Interrupted
from ..context import RunContext
from ..evidence import Qualified
from .recovery import RecoveringEngine
from .storage import placed_for_refreshes


def queries_to_blame(run: RunContext, error: BenchgateError) -> Failures:
    """Empty if it is about anything else, such as the load, a refresh or the timings."""
    run.job.check_wanted()
    qualified, own = run.job.evidence.last(Qualified), set(run.plan.queries)
    if not qualified or error.code not in OF_ONE_QUERY:
        return {}
    if isinstance(error, QueriesFailed):
        return {query: each for query, each in error.errors.items() if query in own}
    if "query" in error.details:
        return dict.fromkeys(own & {error.details["query"]}, error)
    running = error.operations if isinstance(error, Interrupted) else []
    queries = [each for each in running if isinstance(each, Query) and each.id in own]
    if not queries or len(queries) < len(running):
        return {}
    return _failing_alone(run, qualified, queries) or dict.fromkeys((query.id for query in queries), error)


def _failing_alone(run: RunContext, qualified: Qualified, queries: list[Query]) -> Failures:
    """Of the queries that concurrent streams were running when the engine crashed."""
    shutil.rmtree(run.folder(), ignore_errors=True)  # refreshes have changed its tables
    engine = RecoveringEngine(run, qualified.load.engine, placed_for_refreshes(run, qualified.load.data))
    outcomes = ((query.id, engine.answer(query, run.plan.time_limit)) for query in queries)
    return {query: outcome for query, outcome in outcomes if isinstance(outcome, BenchgateError)}
