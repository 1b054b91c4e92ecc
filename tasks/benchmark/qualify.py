from contextlib import closing

from ...contracts.evidence import Qualification
from ...gates.qualification import qualify_on_auditors, qualify_on_reference
from ...gates.query_failures import Failures
from ...runtime.context import RunContext
from ...runtime.evidence import Loaded, Qualified, Tested, VerifiedLoad
from ...runtime.execution.auditing import auditors_for
from ...runtime.execution.passed_checks import passed_qualification
from ...runtime.execution.storage import placed
from ...runtime.execution.wrong_answers import keep_disputes, keep_sql_and_plans, showing_sql
from ..stage import stage
from .parts import dataset_of


@stage("qualify")
def qualify(run: RunContext, verified: VerifiedLoad) -> Qualified:
    """Gate: with the qualification parameters, each query gives the expected answer, value by value."""
    plan, loaded, checkpoint = run.plan, verified.load, run.job.checkpoint
    passed = passed_qualification(run, loaded)
    if earlier := (checkpoint and checkpoint.qualification(plan.queries)) or passed.earlier():
        return Qualified(**earlier, load=loaded)
    failures: Failures | None = {} if plan.request.keep_going else None
    with showing_sql(run, {run.side: loaded}):
        found = (_at_scale_one if plan.qualifies_apart else _on_test_database)(run, loaded, failures)
    if failures:
        loaded.database.live()
        keep_sql_and_plans(run, loaded, failures.values())
        return Qualified(**dict(found.without(failures)), failures=failures, load=loaded)
    if not found.unconfirmed:  # the auditor may only have run out of memory
        passed.keep(found.model_dump())
    return Qualified(**dict(found), load=loaded)


def _on_test_database(run: RunContext, loaded: Loaded, failures: Failures | None) -> Qualification:
    plan, database, auditors = run.plan, loaded.database, auditors_for(run, loaded)
    if plan.scale == 1 and plan.benchmark.has_reference_answers:
        return qualify_on_reference(database, auditors, plan.queries, run.progress, failures)
    try:
        return qualify_on_auditors(database, auditors, plan.queries, run.progress, failures)
    finally:
        auditors.keep_answers()
        keep_disputes(run, auditors)


def _at_scale_one(run: RunContext, loaded: Loaded, failures: Failures | None) -> Qualification:
    dataset = dataset_of(run, 1)
    data = placed(run, dataset.verify(dataset.generate()))
    auditors = auditors_for(run, Tested(platform=loaded.platform, data=data, auditor=loaded.auditor))
    with closing(loaded.database.beside("qualification")) as database:
        database.load(data)
        database.check()
        return qualify_on_reference(database, auditors, run.plan.queries, run.progress, failures)
