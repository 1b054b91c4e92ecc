from ...contracts.workload import Query
from ...reference.benchmark import RunSpec
from ...results.regression.decision import SIDES, Findings
from ...results.store.plans import keep_sides
from ...runtime.context import Context, RunContext
from ...runtime.evidence import Confirmed, ScreenedChecked
from ...runtime.execution.deviations import deviations_of
from ...runtime.execution.profiles import take_profile_pairs
from ...runtime.execution.rounds import RoundRunner
from ...runtime.plans.regression import RegressionPlan
from ..stage import stage


@stage("confirm")
def confirm(context: Context[RegressionPlan], checked: ScreenedChecked) -> Confirmed:
    """Add rounds until the suite and every suspect are settled, or the time budget is spent."""
    screened, request = checked.screened, context.job.plan.request
    findings, runner = Findings(request.tolerance, request.rounds), RoundRunner.after(context, screened)
    findings.add_round(screened.turns)
    budget = request.budget_after(screened.seconds)
    ended = runner.settle(findings, budget)
    last = {q.id: q for test in runner.tests for done in test.executions if isinstance(q := done.operation, Query)}
    found, engines = (
        findings.decision().confirmed("slower", "faster"),
        [runner.loads[side].database.worker for side in SIDES],
    )
    changed = [last[each.query] for each in found]
    plans = {side: RunContext(context.job, side).explain(runner.loads[side].database.worker, changed) for side in SIDES}
    plans = {query.id: {side: plans[side][query.id] for side in SIDES} for query in changed}
    profiles = take_profile_pairs(context.job, engines, found, last)
    work = context.job.plan.runs[0]
    protocol = RunSpec(work.scale, work.phases, work.queries, runner.drawer.drawn, 1, 0, screened.seed)
    return Confirmed(
        **runner.finish(checked),
        budget_seconds=budget,
        ended=ended,
        suspects=[each.query for each in findings.decision().queries if each.verdict],
        deviations={
            side: deviations_of(context.job.plan.of_side(side), protocol, runner.loads[side], refreshes=False)
            for side in SIDES
        },
        all_pairs=findings.pairs,
        plans=keep_sides(context.job.id, plans) if any(query.is_private for query in changed) else plans,
        profiles=profiles,
    )
