from ...results.comparison.settling import close_pairs_after
from ...runtime.context import Context
from ...runtime.evidence import CloseRuns, FurtherTimings, ScreenedChecked
from ...runtime.execution.rounds import RoundRunner
from ...runtime.plans.comparison import ComparisonPlan
from ..stage import stage


@stage("settle")
def settle(
    context: Context[ComparisonPlan], close: CloseRuns, checked: ScreenedChecked, spent: float
) -> FurtherTimings:
    """Add rounds until every close pair is ranked or tied. The stages before it have taken `spent` seconds."""
    plan, first = context.job.plan, checked.screened
    question = close_pairs_after(close.pairs, close.queries, close.weights, first.turns)
    runner = RoundRunner.after(context, first)
    ended = runner.settle(question, plan.request.budget - spent)
    return FurtherTimings(**runner.finish(checked), budget_seconds=plan.request.budget, ended=ended)
