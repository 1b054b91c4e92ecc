"""`run --keep-going`: narrow the run to the queries that pass, exactly as `--queries` would have.

A query that fails after qualification has already run among the others, and may have left the engine in any state. So
all timings are discarded, and the run starts again from its first gate without that query.
"""

from collections.abc import Callable
from typing import TypeVar

from ..contracts.errors import BenchgateError
from ..gates.query_failures import Failures, QueriesFailed
from ..runtime.context import RunContext
from ..runtime.execution.blame import queries_to_blame
from ..runtime.execution.wrong_answers import keep_for_each

Outcome = TypeVar("Outcome")


def without_failing_queries(run: RunContext, stages: Callable[[RunContext], Outcome]) -> Outcome:
    while True:
        with run.job.attempt():
            try:
                return stages(run)
            except BenchgateError as error:
                if not (failures := queries_to_blame(run, error)):
                    raise
                if isinstance(error, QueriesFailed):
                    keep_for_each(run, failures.values())
                leave_out(run, failures)
        run.job.begin_again()


def leave_out(run: RunContext, failures: Failures) -> None:
    """Rejects the run if no query is left."""
    if failures:
        run.job.replan(run.plan.without(failures, run.job.stage))
    if not run.plan.queries:
        raise QueriesFailed.of({each.query: BenchgateError.from_dict(dict(each.error)) for each in run.plan.failed})
