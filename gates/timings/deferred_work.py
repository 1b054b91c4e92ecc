"""Find the work of a load or a refresh that an engine puts off until our own checks scan its tables.

The clock already covers the read of one row after each. This is for an engine that can serve that row without the work.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from ...contracts.errors import ExecutionError
from ...contracts.evidence import VerifiedData
from ...contracts.tables import Table
from ...contracts.workload import Refresh
from ...platforms.worker import Worker
from ...platforms.worker.clock import Execution

SLOWER_SCAN, TIMES_THE_REFRESH = 3, 10
LEAST_SECONDS, LEAST_SECONDS_OF_TWO_TESTS = 0.02, 0.2


def whole_load_seconds(engine: Worker, tables: Sequence[Table], data: VerifiedData, loading: float) -> float:
    """If scanning one table's keys takes longer than loading all tables did, the first scans are part of the load."""
    seconds = loading + engine.finish_load(tables)
    largest, *others = sorted(tables, key=lambda table: -data.tables[table.name].rows)
    scan = _scan_seconds(engine, [largest], inf)  # like the load, it has no time limit
    return seconds + scan + _scan_seconds(engine, others, inf) if scan > seconds else seconds


class CheckAfterRefresh(NamedTuple):
    """The seconds of a test's last refresh, of the next scan of its tables, and of that scan run again."""

    refresh: float
    scan: float
    again: float

    @property
    def paid_for_the_refresh(self) -> bool:
        least = max(TIMES_THE_REFRESH * self.refresh, LEAST_SECONDS)
        return self.scan >= SLOWER_SCAN * self.again and self.scan - self.again >= least


def check_after_refresh(engine: Worker, tables: Sequence[Table], executions: Sequence[Execution]) -> CheckAfterRefresh:
    *_, last = (done for done in executions if isinstance(done.operation, Refresh))
    check = CheckAfterRefresh(last.seconds, _scan_seconds(engine, tables), 0)
    return check._replace(again=_scan_seconds(engine, tables)) if check.paid_for_the_refresh else check


def check_refreshes(checks: Sequence[CheckAfterRefresh]) -> None:
    """Raises if the scan paid for the refresh after every test: of three or more, or of two by a wide margin."""
    if len(checks) < 2 or not all(each.paid_for_the_refresh for each in checks):
        return
    least = min(checks, key=lambda each: each.scan - each.again)
    if len(checks) > 2 or least.scan - least.again >= LEAST_SECONDS_OF_TWO_TESTS:
        raise ExecutionError(
            "TIMING_VERIFICATION_FAILED",
            f"The engine finishes its refreshes after the clock has stopped. One took {1000 * least.refresh:.3f} ms, "
            f"and the next scan of its tables {1000 * least.scan:.0f} ms instead of {1000 * least.again:.0f} ms. "
            f"The same happened after each of {len(checks)} tests.",
            "The engine or its driver queues changes, and applies them when a table is next scanned.",
            "A retry will not help. Make the engine apply changes before it acknowledges them.",
            fault="deferred refresh",
        )


def _scan_seconds(engine: Worker, tables: Sequence[Table], limit: float | None = None) -> float:
    from ..aggregates import profile_query

    scans = (profile_query(table.laid_out(engine.design), keys_only=True) for table in tables)
    return sum(engine.untimed(scan, limit).seconds for scan in scans)
