from ..gates.audit import audit_tests
from ..gates.sides import audit_sides
from ..runtime.context import Context, RunContext, TurnsPlan
from ..runtime.evidence import Audited, FurtherTimings, Timings
from ..runtime.execution.auditing import second_engine, second_engines
from ..runtime.execution.wrong_answers import keep_disputes, showing_sql
from .stage import stage


@stage("audit")
def audit(run: RunContext, timings: Timings) -> Audited:
    """Gate: a second engine gives the same answers as the timed tests did."""
    plan, tested = run.plan, timings.sides[run.side]
    timed = [test for test in timings.tests if test.phase != "warmup"]
    second = {run.side: second_engine(run, tested)}
    with showing_sql(run, timings.sides):
        found = audit_tests(timed, second, run.progress, timings.to_audit, keep_going=plan.request.keep_going)
    keep_disputes(run, second[run.side])
    return Audited(**dict(found), timings=timings)


@stage("audit_pairs")
def audit_pairs(context: Context[TurnsPlan], timed: FurtherTimings) -> Audited:
    """The same gate, on every side that took turns. What no independent engine can check, the sides must agree on."""
    second = second_engines(context, timed.sides)
    with showing_sql(context, timed.sides):
        try:
            found = audit_sides(timed.tests, second, context.progress, timed.to_audit)
        finally:
            for side, own in second.items():
                keep_disputes(RunContext(context.job, side), own)
    return Audited(**dict(found), timings=timed)
