import re
from collections.abc import Mapping

from ...contracts.errors import ExecutionError
from ...contracts.workload import Query
from ...gates.sides import audit_sides, first_disagreement
from ...reference.benchmark import RunSpec
from ...results.regression.decision import SIDES, Findings, Mix
from ...results.store.plans import keep_sides
from ...runtime.context import Context, RunContext
from ...runtime.evidence import Confirmed, Loaded, Screened, ScreenedChecked
from ...runtime.execution.auditing import auditors_by_side
from ...runtime.execution.deviations import deviations_of
from ...runtime.execution.profiles import take_profile_pairs
from ...runtime.execution.rounds import RoundRunner
from ...runtime.plans.regression import RegressionPlan
from ...runtime.plans.try_variant import TryPlan
from ..stage import stage


@stage("confirm")
def confirm(context: Context[RegressionPlan], checked: ScreenedChecked) -> Confirmed:
    """Add rounds until the suite and every suspect are settled, or the time budget is spent."""
    screened, request = checked.screened, context.job.plan.request
    mix = Mix(context.job.plan.runs[0].outline.weights, isinstance(context.job.plan, TryPlan))
    findings, runner = Findings(request.tolerance, request.rounds, mix), RoundRunner.after(context, screened)
    findings.add_round(screened.turns)
    budget = request.budget_after(screened.seconds)
    ended = runner.settle(findings, 0 if not budget or _will_fail_audit(context, screened) else budget)
    last = {q.id: q for test in runner.tests for done in test.executions if isinstance(q := done.operation, Query)}
    found, indexes = findings.decision().confirmed("slower", "faster"), _new_indexes(runner.loads)
    changed = [last[each.query] for each in found]
    sides, explained = [], {}
    for side in SIDES:
        engine = runner.loads[side].database.worker
        wanted = last.values() if indexes and side == "candidate" else changed
        sides.append((engine, own := {query.id: runner.as_timed(side, query) for query in wanted}))
        explained[side] = RunContext(context.job, side).explain(engine, list(own.values()))
    plans = {query.id: {side: explained[side][query.id] for side in SIDES} for query in changed}
    profiles = take_profile_pairs(context.job, sides, found)
    work = context.job.plan.runs[0]
    protocol = RunSpec(work.scale, work.phases, work.queries, runner.drawer.drawn, 1, 0, screened.seed)
    return Confirmed(
        **runner.finish(checked),
        budget_seconds=budget,
        ended=ended,
        suspects=[each.query for each in findings.decision().queries if each.verdict],
        index_use={index: _naming(index, explained["candidate"]) for index in indexes},
        deviations={
            side: deviations_of(context.job.plan.of_side(side), protocol, runner.loads[side], refreshes=False)
            for side in SIDES
        },
        all_pairs=findings.pairs,
        plans=keep_sides(context.job.id, plans) if any(query.is_private for query in changed) else plans,
        profiles=profiles,
    )


def _will_fail_audit(context: Context[RegressionPlan], screened: Screened) -> bool:
    """Nobody should wait through more rounds to hear of a wrong answer. It is the audit that rejects the run."""
    work = context.job.plan.runs[0]
    if not first_disagreement(screened.tests, work.queries, work.benchmark):
        return False
    try:
        audit_sides(screened.tests, auditors_by_side(context, screened.loads), context.progress)
    except ExecutionError:
        return True
    return False


def _new_indexes(loads: Mapping[str, Loaded]) -> list[str]:
    before, after = ({each.index for each in loads[side].design if each.index} for side in SIDES)
    return sorted(after - before)


def _naming(index: str, plans: Mapping[str, str]) -> list[str]:
    return [query for query, plan in plans.items() if re.search(rf"\b{re.escape(index)}\b", plan, re.IGNORECASE)]
