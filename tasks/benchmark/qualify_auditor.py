from contextlib import closing

from ...contracts.evidence import PlatformInfo, RegisteredInfo, VerifiedData
from ...contracts.workload import Refresh
from ...gates.auditor import check_auditor
from ...reference.benchmark import RunSpec
from ...runtime.context import RunContext
from ...runtime.evidence import AuditorQualified, PlatformChecked
from ...runtime.execution.adapters import adapter_digest
from ...runtime.plans.auditors import check_independent, too_many_rows
from ...storage.caches import refresh_folder
from ..stage import stage
from .parts import dataset_of


@stage("qualify_auditor")
def qualify_auditor(run: RunContext, tested: PlatformChecked, data: VerifiedData) -> AuditorQualified:
    """Gate: the auditor that the request names is another engine, and gives the right answers. It then closes."""
    plan = run.plan
    if not (named := next(iter(plan.auditors(data.largest_table_rows)), None)):
        raise too_many_rows(data.largest_table_rows)
    if plan.scale > 1:
        dataset = dataset_of(run, 1)
        data = dataset.verify(dataset.generate())
    refreshes = _one_of_each_refresh(run, data.scale_factor) if run.refreshes else []
    with closing(run.asking([named], data)) as auditor:
        info = auditor.started(named.name).info
        check_independent(named, plan.request.platform, plan.engine, info.underlying, tested.platform.underlying)
        with closing(run.asking(plan.checkers_of_auditor(data.largest_table_rows), data)) as other:
            found = check_auditor(auditor, other, plan.queries, refreshes, run.progress)
    registered = named.registration and RegisteredInfo(**named.registration.recorded())
    build = PlatformInfo(name=named.name, adapter=adapter_digest(named.engine), registered=registered, **vars(info))
    return AuditorQualified(**dict(found), auditor=build, refreshes=len(refreshes))


def _one_of_each_refresh(run: RunContext, scale: float) -> list[Refresh]:
    plan, first = run.plan, {}
    one_iteration = RunSpec(scale, plan.phases, plan.queries, iterations=1, warmup=0, streams=plan.streams, seed=1)
    for planned in plan.benchmark.passes(one_iteration, refresh_folder(plan.outline.name, scale)):
        for refresh in (each for each in planned.operations if isinstance(each, Refresh)):
            first.setdefault(refresh.id, refresh)
    return list(first.values())
