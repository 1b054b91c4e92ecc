import os
from time import monotonic

from ...results.rounds.record import NextRound
from ...runtime.context import Context, TurnsPlan
from ...runtime.evidence import BuildsChecked, Qualified, Screened
from ...runtime.execution.rounds import RoundRunner, can_restart
from ..stage import stage


@stage("interleave")
def interleave(
    context: Context[TurnsPlan], builds: BuildsChecked, qualified: dict[str, Qualified], queries: list
) -> Screened:
    """The first rounds: the engines run the queries, in turns."""
    job, start = context.job, monotonic()
    loads = {side: own.load for side, own in qualified.items()}
    last = [*loads.values()][-1]
    seed = job.plan.request.seed or last.clock_seed
    runner = RoundRunner(context, loads, seed)
    os.sync()  # or the system would write out the loads while the clock runs
    for done in range(job.plan.first_rounds):
        context.progress(f"round {done + 1}", done / job.plan.first_rounds)
        runner.run(NextRound(list(loads), queries))
    return Screened(
        pairs=len(runner.turns),
        restarted=[side for side, loaded in loads.items() if can_restart(loaded)],
        seconds=monotonic() - start,
        turns=runner.turns,
        tests=runner.tests,
        other_load=runner.other_load.worst_share,
        seed=seed,
        loads=runner.loads,
    )
