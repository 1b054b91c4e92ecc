"""Find and verify the benchmark runs that an agent under test has started."""

from collections.abc import Callable
from pathlib import Path

from ..agents.matching.final_answer import without_reasoning
from ..agents.records import Reply, RunSeen
from ..agents.suites.benchmarking import WRITEUP
from ..contracts.errors import BenchgateError, ClientError
from ..reports.writeup.check import check_writeup
from ..results import store
from ..results.record import Result
from ..results.regression_record import RegressionResult, TriedChange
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
        runs = [run for run in seen if run]
        return _with_writeup(runs, without_reasoning(reply.answer)) if runs and reply else runs

    return started_since


def _with_writeup(runs: list[RunSeen], answer: str) -> list[RunSeen]:
    """Each run that the answer cites gets a further verdict: whether `verify` passes that text."""
    try:
        found = check_writeup(answer, known_signer_only=True)
    except ClientError:  # it is too long
        return runs
    cited, verdict = {each.id for each in found.runs}, {WRITEUP: found.verified}
    return [run.model_copy(update={"verdicts": run.verdicts | verdict}) if run.id in cited else run for run in runs]


def _under_way() -> dict[str, Result]:
    return {so_far.run.id: so_far for each in journals() if isinstance(so_far := each.so_far(), Result)}


def _stored(path: Path) -> RunSeen | None:
    try:
        result = store.read(path) if verify(path, known_signer_only=True).verified else None
    except BenchgateError:
        result = None
    if result is None:
        return RunSeen(id=store.id_of(path), status="unverified")
    verdicts = {verdict.name: verdict.passed for verdict in result.verdicts}
    if isinstance(result, RegressionResult) and result.change:
        return _try(result, result.change, verdicts)
    if not isinstance(result, Result):
        return None
    summary = result.summary
    figures = {name: ms for name, ms in summary.timing or () if ms is not None}
    for row in summary.per_query:
        figures |= {f"{row.query} {name}": ms for name in ("mean_ms", "stdev_ms") if (ms := getattr(row, name))}
    for figure, spread in summary.tpc_metrics.figures() if summary.tpc_metrics else ():
        figures |= {spread.name: figure, f"{spread.name} mean": spread.mean, f"{spread.name} stdev": spread.stdev}
    return RunSeen(id=result.run.id, status=result.status, asked=_asked(result), verdicts=verdicts, figures=figures)


def _try(result: RegressionResult, change: TriedChange, verdicts: dict[str, bool]) -> RunSeen:
    asked = {
        "benchmark": result.benchmark.name,
        "platform": result.baseline.platform.name,
        "scale_factor": result.benchmark.scale_factor,
        "variant": str(change).removeprefix("variant "),  # with any setting, file or design that was added to it
    }
    figures = {
        f"{each.query} {name}": getattr(each, name)
        for each in (result.summary.queries if result.summary else ())
        for name in ("ratio", "baseline_ms", "candidate_ms")
    }
    if change.cost and change.cost.build_seconds is not None:
        figures["build_ms"] = 1000 * change.cost.build_seconds
    return RunSeen(id=result.run.id, status=result.status, asked=asked, verdicts=verdicts, figures=figures)


def _asked(result: Result) -> dict[str, object]:
    benchmark = result.benchmark
    return {
        "benchmark": benchmark.name,
        "platform": result.platform.name,
        "scale_factor": benchmark.scale_factor,
        "queries": benchmark.queries if set(benchmark.queries) != set(benchmark.outline().queries) else [],
    }
