"""`run --keep-going`: narrow the run to the queries that pass, exactly as `--queries` would have.

A query that fails after qualification has already run among the others, and may have left the engine in any state. So
all timings are discarded, and the run starts again from its first gate without that query.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from ..contracts.errors import BenchgateError
from ..gates.query_failures import Failures, QueriesFailed
from ..runtime.context import RunContext
from ..runtime.evidence import Loaded
from ..runtime.execution.blame import queries_to_blame

Outcome = TypeVar("Outcome")


class Narrowed(Exception):
    """The plan has lost a query since the timing began."""


def without_failing_queries(run: RunContext, stages: Callable[[RunContext], Outcome]) -> Outcome:
    while True:
        with suppress(Narrowed), run.job.attempt():
            return stages(run)
        run.job.begin_again()


@contextmanager
def blaming_queries(run: RunContext, loaded: Loaded | None) -> Iterator[None]:
    try:
        yield
    except BenchgateError as error:
        if not (run.plan.request.keep_going and (failures := queries_to_blame(run, loaded, error))):
            raise
        leave_out(run, failures)
        raise Narrowed from error


def leave_out(run: RunContext, failures: Failures) -> None:
    """Rejects the run if no query is left."""
    if failures:
        run.job.replan(run.plan.without(failures, run.job.stage))
    if not run.plan.queries:
        raise QueriesFailed.of({each.query: BenchgateError.from_dict(dict(each.error)) for each in run.plan.failed})
