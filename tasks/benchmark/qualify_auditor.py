from contextlib import closing

from ...contracts.evidence import PlatformInfo, RegisteredInfo, VerifiedData
from ...contracts.workload import Refresh
from ...gates.named_auditor import check_auditor
from ...reference.benchmark import RunSpec
from ...runtime.context import RunContext
from ...runtime.evidence import AuditorQualified, PlatformChecked
from ...runtime.execution.adapters import adapter_digest
from ...runtime.execution.auditing import asking, judging
from ...runtime.plans.auditors import check_independent, too_many_rows
from ...storage.caches import REFRESH_SETS
from ...storage.signed_json import private_digest
from ..stage import stage
from .parts import dataset_of


@stage("qualify_auditor")
def qualify_auditor(run: RunContext, tested: PlatformChecked | None, data: VerifiedData) -> AuditorQualified:
    """Gate: the auditor that the request names is another engine, and gives the right answers. It then closes."""
    plan = run.plan
    if not (named := next(iter(plan.auditors(data.largest_table_rows)), None)):
        raise too_many_rows(data.largest_table_rows)
    if plan.scale > 1:
        dataset = dataset_of(run, 1)
        data = dataset.verify(dataset.generate())
    refreshes = _one_of_each_refresh(run, data.scale_factor) if run.refreshes else []
    with closing(asking(run, [named], data)) as auditor:
        info = auditor.started(named.name).info
        if tested:  # a resumed audit has no engine, and the timed run has checked this
            check_independent(named, plan.request.platform, plan.engine, info.underlying, tested.platform.underlying)
        others = plan.built_in_auditors(named.engine, data.largest_table_rows)
        with closing(judging(run, named.engine, info, not named.source, others, data)) as other:
            found = check_auditor(auditor, other, plan.queries, refreshes, run.progress)
    registered = named.registration and RegisteredInfo(**named.registration.recorded())
    build = PlatformInfo(name=named.name, adapter=adapter_digest(named.engine), registered=registered, **vars(info))
    is_local = build.local_build or (named.registration and named.registration.is_local_build)  # can change unseen
    given = [dict(named.settings), named.registration, named.url(), run.job.id if is_local else None]
    key = private_digest(build.model_dump_json(), given)
    return AuditorQualified(**dict(found), auditor=build, refreshes=len(refreshes), cache_key=key)


def _one_of_each_refresh(run: RunContext, scale: float) -> list[Refresh]:
    plan, first = run.plan, {}
    one_iteration = RunSpec(scale, plan.phases, plan.queries, iterations=1, warmup=0, streams=plan.streams, seed=1)
    for planned in plan.benchmark.passes(one_iteration, REFRESH_SETS.folder(plan.outline.name, scale)):
        for refresh in (each for each in planned.operations if isinstance(each, Refresh)):
            first.setdefault(refresh.id, refresh)
    return list(first.values())
