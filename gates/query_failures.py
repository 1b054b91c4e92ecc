"""Which failures are one query's own. Under `--keep-going` they cost that query its timings; any other ends the run."""

from collections.abc import Mapping

from ..contracts.errors import BenchgateError, ExecutionError

OF_ONE_QUERY = (
    "BENCHMARK_VALIDATION_FAILED",
    "REWRITE_CHANGES_ANSWER",
    "QUERY_FAILED",
    "QUERY_TIMEOUT",
    "ENGINE_CRASHED",
    "WORKLOAD_QUERY_UNTRANSLATABLE",
)
Failures = dict[str, BenchgateError]  # by query id


class QueriesFailed(ExecutionError):
    """It reads like the first of its errors."""

    errors: Failures

    @staticmethod
    def of(errors: Mapping[str, BenchgateError]) -> "QueriesFailed":
        (_, first), *others = errors.items()
        message = first.message + (f" Also failed: {', '.join(query for query, _ in others)}." if others else "")
        details = first.details | {"failed_queries": {query: error.message for query, error in errors.items()}}
        error = QueriesFailed(first.code, message, first.likely_cause, first.action, **details)
        error.errors = dict(errors)
        return error


def note_or_raise(failures: Failures | None, query: str, error: BenchgateError) -> None:
    """Without `failures`, the run does not keep going. Only a query's first failure is kept."""
    if failures is None or error.code not in OF_ONE_QUERY:
        raise error
    failures.setdefault(query, error)
