from math import ceil
from statistics import fmean

from ...machine.hardware import this_system
from ...results.comparison.compare import compare
from ...results.comparison.ranking import unseparated
from ...results.comparison.settling import ClosePairs
from ...results.record import Result
from ...runtime.context import Context
from ...runtime.evidence import BuildsChecked, CloseRuns
from ...runtime.plans.capacity import needs_at_once
from ...runtime.plans.comparison import ComparisonPlan
from ..stage import stage

CLOSE = "Some platforms could not be separated by their own runs, and took no turns"


@stage("find_close_pairs")
def find_close_pairs(context: Context[ComparisonPlan], builds: BuildsChecked, runs: dict) -> CloseRuns:
    """Which platforms should take turns, and whether memory and the time budget allow it. `runs` are by name."""
    plan = context.job.plan
    entries = compare(list(runs.values()), list(runs)).entries
    pairs = unseparated([entry.model_copy(update={"name": name}) for name, entry in zip(runs, entries, strict=True)])
    close = {name: result for name, result in runs.items() if any(name in pair for pair in pairs)}
    obstacle = obstacle_to_turns(plan, close, ClosePairs(pairs, ()).fewest_rounds) if pairs else None
    queries, weights = list(entries[0].milliseconds), entries[0].weights
    return CloseRuns(
        pairs=pairs,
        platforms=list(close),
        queries=queries,
        weights=weights,
        obstacle=obstacle and f"{CLOSE}: {obstacle}.",
    )


def obstacle_to_turns(plan: ComparisonPlan, close: dict[str, Result], rounds: int) -> str | None:
    if shortage := needs_at_once([plan.of_side(name).needs for name in close]).shortage(this_system()):
        return f"loaded at once, {' and '.join(close)} need {shortage}"
    least = ceil(sum(_least_seconds(result, rounds) for result in close.values()))
    if least > plan.request.budget:
        return f"a ranking takes at least {least} s, and --budget is {plan.request.budget:g} s"
    return None


def _least_seconds(result: Result, rounds: int) -> float:
    """To pass the gates again, and to run each round's warm-up and timed queries."""
    gates = sum(result.phases[name].duration_ms for name in ("load", "verify_load", "qualify"))
    one_pass = sum(fmean(ms) for query, ms in result.power_milliseconds().items() if query in result.benchmark.queries)
    return (gates + 2 * rounds * one_pass) / 1000
