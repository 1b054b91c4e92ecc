from ..gates.audit import audit_tests
from ..gates.sides import audit_sides
from ..runtime.context import Context, RunContext, TurnsPlan
from ..runtime.evidence import Audited, FurtherTimings, Timings
from ..runtime.execution.auditing import auditors_by_side, auditors_for
from ..runtime.execution.wrong_answers import keep_disputes, showing_sql
from .stage import stage


@stage("audit")
def audit(run: RunContext, timings: Timings) -> Audited:
    """Gate: an auditor gives the same answers as the timed tests did."""
    plan, tested = run.plan, timings.sides[run.side]
    timed = [test for test in timings.tests if test.phase != "warmup"]
    auditors = {run.side: auditors_for(run, tested)}
    with showing_sql(run, timings.sides):
        found = audit_tests(timed, auditors, run.progress, timings.to_audit, keep_going=plan.request.keep_going)
    keep_disputes(run, auditors[run.side])
    return Audited(**dict(found), timings=timings)


@stage("audit_pairs")
def audit_pairs(context: Context[TurnsPlan], timed: FurtherTimings) -> Audited:
    """The same gate, on every side that took turns. What no auditor can check, the sides must agree on."""
    auditors = auditors_by_side(context, timed.sides)
    with showing_sql(context, timed.sides):
        try:
            found = audit_sides(timed.tests, auditors, context.progress, timed.to_audit)
        finally:
            for side, own in auditors.items():
                keep_disputes(RunContext(context.job, side), own)
    return Audited(**dict(found), timings=timed)
