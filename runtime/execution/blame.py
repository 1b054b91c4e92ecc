"""Find the queries that a stage's error is about."""

from ...contracts.errors import BenchgateError
from ...contracts.workload import Query
from ...gates.query_failures import OF_ONE_QUERY, Failures, QueriesFailed
from ...platforms.worker.process import Interrupted
from ..context import RunContext
from ..evidence import Loaded
from .storage import placed_for_refreshes


def queries_to_blame(run: RunContext, loaded: Loaded | None, error: BenchgateError) -> Failures:
    """Empty if it is about anything else, such as a refresh or the timings."""
    run.job.check_wanted()
    own = set(run.plan.queries)
    if error.code not in OF_ONE_QUERY:
        return {}
    if isinstance(error, QueriesFailed):
        return {query: each for query, each in error.errors.items() if query in own}
    if "query" in error.details:
        return dict.fromkeys(own & {error.details["query"]}, error)
    running = error.operations if isinstance(error, Interrupted) else []
    queries = [each for each in running if isinstance(each, Query) and each.id in own]
    if not (loaded and queries) or len(queries) < len(running):
        return {}
    return _failing_alone(run, loaded, queries) or dict.fromkeys((query.id for query in queries), error)


def _failing_alone(run: RunContext, loaded: Loaded, queries: list[Query]) -> Failures:
    """Of the queries that concurrent streams were running when the engine crashed."""
    loaded.database.reload(placed_for_refreshes(run, loaded.data))  # refreshes have changed its tables
    outcomes = ((query.id, loaded.database.answer(query, run.plan.time_limit)) for query in queries)
    return {query: outcome for query, outcome in outcomes if isinstance(outcome, BenchgateError)}
