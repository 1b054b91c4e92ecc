"""The stages that turn audited timings into a stored result."""

from prefect import task

from ..contracts.evidence import Scored, VerifiedData, VerifiedLoad
from ..results import store
from ..results.assemble import finished
from ..results.record import Result
from .audit import AuditedSamples
from .publish import publish
from .run import ONCE, Run, stage


@stage
def score(run: Run, audited: AuditedSamples) -> Scored:
    """Admit the audited timings to the record, and find the status that they earn."""
    run.facts.samples = audited.samples
    return Scored(status=finished(run.facts, run.benchmark).status, samples=len(audited.samples))


@task(name="report", **ONCE)
def report(run: Run, last: Scored | VerifiedLoad | VerifiedData) -> Result:
    run.stage = "report"
    run.progress()
    result = finished(run.facts, run.benchmark)
    store.save(result)
    publish(result)
    return result
