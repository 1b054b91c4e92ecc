from ...gates.query_failures import Failures, note_or_raise
from ...results.store import plans
from ...runtime.context import RunContext
from ...runtime.evidence import RewritesChecked, RewriteTried, VerifiedLoad
from ..stage import stage


@stage("check_rewrites")
def check_rewrites(run: RunContext, verified: VerifiedLoad) -> RewritesChecked:
    """Gate: each text that runs in place of a query gives that query's answer on small generated databases."""
    from ...runtime.reproducers.counterexample import changes_answer
    from ...runtime.reproducers.rewrites import RewriteCheck

    tried: dict[str, RewriteTried] = {}
    failures: Failures = {}
    with RewriteCheck(run, verified.load) as check:
        for query in run.plan.rewritten:
            if "counterexample" not in (outcome := check.outcome(query)):
                tried[query] = RewriteTried(**outcome)
                continue
            plans.keep_counterexample(run.job.id, query, outcome["script"])
            error = changes_answer(query, outcome["source"], run.job.id, outcome["counterexample"])
            note_or_raise(failures if run.plan.request.keep_going else None, query, error)
    return RewritesChecked(queries=tried, failures=failures)
