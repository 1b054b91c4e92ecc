from contextlib import closing

from ...contracts.errors import BenchgateError
from ...contracts.evidence import Qualification
from ...gates.load import check_tables, load_tables
from ...gates.qualification import qualify_on_reference, qualify_on_second_engine
from ...gates.query_failures import Failures, note_or_raise
from ...gates.second_engine import SecondEngine
from ...gates.stated_answers import check_stated_answers
from ...platforms.worker import Worker
from ...runtime.context import RunContext
from ...runtime.evidence import Loaded, Qualified, VerifiedLoad
from ...runtime.execution.passed_checks import passed_qualification
from ...runtime.execution.recovery import RecoveringEngine
from ...runtime.execution.storage import placed
from ...runtime.execution.wrong_answers import keep_for_each
from ..stage import stage
from .parts import dataset_of


@stage("qualify")
def qualify(run: RunContext, verified: VerifiedLoad) -> Qualified:
    """Gate: with the qualification parameters, each query gives the expected answer, value by value."""
    plan, loaded = run.plan, verified.load
    passed = passed_qualification(run, loaded)
    if earlier := passed.earlier():
        return Qualified(**earlier, load=loaded)
    failures: Failures | None = {} if plan.request.keep_going else None
    engine = loaded.engine if failures is None else RecoveringEngine(run, loaded.engine, loaded.data)
    found = _qualification(run, loaded, engine, failures)
    if isinstance(engine, RecoveringEngine) and failures:
        keep_for_each(run, failures.values(), engine.live())
        live = loaded.model_copy(update={"engine": engine.live()})
        return Qualified(**dict(found.without(failures)), failures=failures, load=live)
    if not found.unconfirmed:  # the second engine may only have run out of memory
        passed.keep(found.model_dump())
    return Qualified(**dict(found), load=loaded)


def _qualification(
    run: RunContext, loaded: Loaded, engine: Worker | RecoveringEngine, failures: Failures | None
) -> Qualification:
    plan = run.plan
    if plan.qualifies_apart:
        return _on_a_database_of_scale_one(run, loaded, failures)
    second = run.second_engine(loaded.data)
    if plan.scale == 1 and plan.benchmark.has_reference_answers:
        return qualify_on_reference(engine, second, plan.queries, run.progress, failures)
    found = qualify_on_second_engine(engine, second, plan.queries, run.progress, failures)
    if stated := ", ".join(_with_stated_answers(run, engine, second, failures)):
        return found.model_copy(update={"against": f"{found.against}, and the user's own answer to {stated}"})
    return found


def _with_stated_answers(
    run: RunContext, engine: Worker | RecoveringEngine, second: SecondEngine, failures: Failures | None
) -> list[str]:
    benchmark, stated = run.plan.benchmark, []
    if isinstance(engine, Worker):
        return check_stated_answers(engine, second, benchmark, run.plan.queries)
    for query in (query for query in run.plan.queries if query not in (failures or ())):
        try:
            stated += check_stated_answers(engine.live(), second, benchmark, [query])
        except BenchgateError as error:
            note_or_raise(failures, query, error)
    return stated


def _on_a_database_of_scale_one(run: RunContext, loaded: Loaded, failures: Failures | None) -> Qualification:
    benchmark = run.plan.benchmark
    dataset = dataset_of(run, 1)
    data = placed(run, dataset.verify(dataset.generate()))
    with run.start_engine(loaded.engine.python, loaded.engine.url, "qualification") as worker:
        load_tables(worker, benchmark.tables, data, run.progress)
        check_tables(worker, benchmark.tables, data, run.progress)
        with closing(worker if failures is None else RecoveringEngine(run, worker, data, "qualification")) as engine:
            return qualify_on_reference(engine, run.second_engine(data), run.plan.queries, run.progress, failures)
