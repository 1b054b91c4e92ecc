from ..gates.answer_cache import AnswerCache
from ..gates.audit import audit_tests
from ..gates.sides import check_sides_agree
from ..runtime.context import Context, RunContext, TurnsPlan
from ..runtime.evidence import Audited, FurtherTimings, MeasuredChecked
from ..storage.caches import answer_folder
from .stage import stage


@stage("audit")
def audit(run: RunContext, checked: MeasuredChecked) -> Audited:
    """Gate: a second engine gives the same answers as the timed tests did."""
    plan, measured = run.plan, checked.measured
    timed = [test for test in measured.tests if test.phase != "warmup"]
    cache = AnswerCache(answer_folder(plan.outline.name, plan.scale, measured.seed), measured.data)
    second = {run.side: run.second_engine(measured.data, cache)}
    found = audit_tests(timed, second, run.progress, checked.to_audit, keep_going=plan.request.keep_going)
    return Audited(**dict(found), timings=measured)


@stage("audit_pairs")
def audit_pairs(context: Context[TurnsPlan], timed: FurtherTimings) -> Audited:
    """The same gate, on every side that took turns. What no independent engine can check, the sides must agree on."""
    sides = list(dict.fromkeys(test.side for test in timed.tests))
    engines = [RunContext(context.job, side).second_engine(timed.data) for side in sides]
    by_names = {each.names: each for each in engines}
    second = {side: by_names[each.names] for side, each in zip(sides, engines, strict=True)}
    found = audit_tests(timed.tests, second, context.progress, timed.to_audit)
    check_sides_agree(timed.tests, found.unconfirmed_queries, engines[0].benchmark)
    return Audited(**dict(found), timings=timed)
