from ...contracts.evidence import Generated, VerifiedData
from ...runtime.context import RunContext
from ...runtime.execution.passed_checks import answers_digest
from ..stage import stage
from .parts import dataset_of


@stage("verify_data")
def verify_data(run: RunContext, generated: Generated) -> VerifiedData:
    """Gate: the files hold the official data."""
    data = dataset_of(run, generated.scale_factor).verify(generated)
    if run.job.checkpoint and run.plan.benchmark.has_stated_answers:
        run.job.checkpoint.require_same("workload's folder", {"answers/": answers_digest(run.plan.benchmark)})
    return data
