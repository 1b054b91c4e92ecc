"""Find and verify the benchmark runs that an agent under test has started."""

from collections.abc import Callable
from pathlib import Path

from ..agents.records import Reply, RunSeen
from ..contracts.errors import BenchgateError
from ..results import store
from ..results.record import Result
from ..results.verification import verify
from .jobs.journal import Journal, journals


def watch_runs() -> Callable[[Reply | None], list[RunSeen]]:
    """Call before an attempt, and what it returns afterwards."""
    before = {*_under_way(), *map(store.id_of, store.stored())}

    def started_since(reply: Reply | None) -> list[RunSeen]:
        under_way = _under_way()  # first, since a run is stored before it leaves the journal
        stored = {store.id_of(path): path for path in reversed(store.stored())}
        seen = [_stored(path) for run, path in stored.items() if run not in before]
        for run, result in under_way.items():
            if run not in before and run not in stored:
                seen.append(RunSeen(id=run, status="unfinished", asked=_asked(result)))
                # It would hold up the next attempt's run. Only the transcript proves that it is the agent's.
                if reply and run in reply.model_dump_json():
                    Journal(run).request_cancellation()
        return [run for run in seen if run]

    return started_since


def _under_way() -> dict[str, Result]:
    return {so_far.run.id: so_far for each in journals() if isinstance(so_far := each.so_far(), Result)}


def _stored(path: Path) -> RunSeen | None:
    try:
        result = store.read(path) if verify(path, known_signer_only=True).verified else None
    except BenchgateError:
        result = None
    if result is None:
        return RunSeen(id=store.id_of(path), status="unverified")
    if not isinstance(result, Result):
        return None
    summary = result.summary
    figures = {name: ms for name, ms in summary.timing or () if ms is not None}
    for row in summary.per_query:
        figures |= {f"{row.query} {name}": ms for name in ("mean_ms", "stdev_ms") if (ms := getattr(row, name))}
    for figure, spread in summary.tpc_metrics.figures() if summary.tpc_metrics else ():
        figures |= {spread.name: figure, f"{spread.name} mean": spread.mean, f"{spread.name} stdev": spread.stdev}
    verdicts = {verdict.name: verdict.passed for verdict in result.verdicts}
    return RunSeen(id=result.run.id, status=result.status, asked=_asked(result), verdicts=verdicts, figures=figures)


def _asked(result: Result) -> dict[str, object]:
    benchmark = result.benchmark
    return {
        "benchmark": benchmark.name,
        "platform": result.platform.name,
        "scale_factor": benchmark.scale_factor,
        "queries": benchmark.queries if set(benchmark.queries) != set(benchmark.outline().queries) else [],
    }
