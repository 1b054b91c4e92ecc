from ...reference.added_tests import added_passes, protocol_passes
from ...reference.benchmark import RunSpec
from ...reference.distinct_parameters import without_repeats
from ...runtime.context import RunContext
from ...runtime.evidence import Measured, Qualified
from ...runtime.execution.deviations import deviations_of
from ...runtime.execution.passes import refreshed_tables, run_passes, why_not_cold
from ...storage.caches import REFRESH_SETS
from ..stage import stage


@stage("measure")
def measure(run: RunContext, qualified: Qualified) -> Measured:
    """Run the warm-up and the timed tests on the engine that qualified."""
    plan, request, loaded = run.plan, run.plan.request, qualified.load
    seed = request.seed or loaded.clock_seed
    work = (plan.scale, plan.phases, plan.queries)
    protocol = RunSpec(*work, request.iterations, request.warmup, plan.streams, seed, plan.storage.read_only)
    run.progress("drawing parameters")
    passes = protocol_passes(plan.benchmark, protocol, REFRESH_SETS.folder(plan.outline.name, plan.scale))
    not_cold = why_not_cold(run) if request.cold else None
    added = added_passes(plan.benchmark, protocol, request.concurrency, cold=request.cold and not not_cold)
    passes = without_repeats([*passes, *added], plan.benchmark, plan.scale, seed)
    tests, other_load, refresh_checks, usage = run_passes(run, loaded.database, passes)
    return Measured(
        seed=seed,
        streams=plan.streams,
        executions=sum(len(test.executions) for test in tests),
        other_load=other_load,
        peak_memory_bytes=usage.peak_memory_bytes,
        cpu_seconds=usage.cpu_seconds,
        spill_bytes=usage.spill_bytes,
        not_cold=not_cold,
        tests=tests,
        refresh_checks=refresh_checks,
        load=loaded,
        deviations=deviations_of(plan, protocol, loaded, refreshes=any(refreshed_tables(run, each) for each in passes)),
    )
