from ...contracts.evidence import PlatformInfo, RegisteredInfo
from ...gates.load.design_record import digest_of
from ...runtime import connections
from ...runtime.context import RunContext
from ...runtime.evidence import PlatformChecked, SystemChecked
from ...runtime.execution.adapters import adapter_digest, overridden
from ...runtime.hosting import python_for
from ..stage import stage

IN_PLACE = "{} tables, which each query reads where they lie; no indexes, and no copy in the engine."


@stage("check_platform")
def check_platform(run: RunContext, system: SystemChecked) -> PlatformChecked:
    """Start the engine, and read its version and settings from it."""
    kind, request, kit, registration = run.plan.engine, run.plan.request, run.plan.kit_source(), run.plan.registration
    url = request.connection and connections.url_for(request.connection, request.platform)
    downloaded = not kind.reads_object_store
    data = run.job.bucket(request.data).location(downloaded=downloaded) if request.data else None
    python = python_for(kind, request.platform_version, registration, url, run.progress, run.plan.python)
    adapter = adapter_digest(kind)
    database = run.start_engine(python, url)
    info = database.worker.info
    storage = run.plan.storage
    tables = kind.physical_design if storage.format == "native" else IN_PLACE.format(storage.format.capitalize())
    design = {"physical_design": tables, "storage": storage, "dialect_rules": list(kind.dialect_rules)}
    design |= {"design_digest": digest_of(run.plan.design), "variant": run.plan.outline.variant}
    in_force = {"adapter": adapter, "overridden": overridden(run.plan.settings, info.settings)}
    live = vars(info) | {"local_build": info.local_build or run.plan.is_local_build}
    registered = registration and RegisteredInfo(**registration.recorded())
    platform = PlatformInfo(name=request.platform, registered=registered, data=data, **live, **design, **in_force)
    auditors = run.plan.auditors(run.plan.outline.largest_table_rows * run.plan.scale, platform.underlying)
    first = auditors[0].name if auditors else "none"
    if auditors:
        auditors[0].url()  # a connection that is not stored must not wait until the data is made
    return PlatformChecked(platform=platform, database=database, second_engine=first, kit=kit)
