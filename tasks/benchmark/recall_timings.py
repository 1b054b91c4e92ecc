from ...contracts.evidence import VerifiedData
from ...results.store import plans
from ...runtime.context import RunContext
from ...runtime.evidence import AuditorQualified, KeptTimings, Tested
from ...runtime.jobs.kept_timings import read_timings
from ..stage import stage


@stage("recall_timings")
def recall_timings(run: RunContext, data: VerifiedData, auditor: AuditorQualified | None) -> KeptTimings:
    """Read the timed tests of the run that this one resumes, with their answers."""
    checkpoint, sitting = run.job.checkpoint, run.plan.timed_earlier
    assert checkpoint and sitting
    tests, to_audit = read_timings(checkpoint.answers())
    plans.keep(run.job.id, plans.all_of(sitting.run))
    tested = Tested(platform=sitting.platform, data=data, auditor=auditor)
    return KeptTimings(tests=tests, to_audit=to_audit, seed=sitting.seed, sides={run.side: tested})
