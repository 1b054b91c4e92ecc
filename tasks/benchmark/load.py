import os
import threading
from datetime import datetime

from ...contracts.errors import STOPPED, BenchgateError
from ...contracts.evidence import VerifiedData
from ...gates.load import check_limits
from ...gates.load.design_record import as_built, shared
from ...gates.load.startup_sql import check_startup_sql
from ...gates.timings.deferred_work import whole_load_seconds
from ...runtime.context import RunContext
from ...runtime.evidence import AuditorQualified, Loaded, PlatformChecked
from ...runtime.execution.caches import (
    cached_database,
    can_reuse,
    discard_database,
    has_room_for_copy,
    restore_database,
    save_database,
)
from ...runtime.execution.storage import placed_for_refreshes
from ..stage import stage


@stage("load")
def load(run: RunContext, checked: PlatformChecked, data: VerifiedData, auditor: AuditorQualified | None) -> Loaded:
    """Load the tables, or copy a cached database. Refreshes change a database, so no run works on the cached one."""
    if registration := run.plan.registration:
        check_startup_sql(run.plan.request.platform, registration.startup_sql, run.plan.benchmark.tables)
    files = {table.laid_out(run.plan.design): data.tables[table.name].files for table in run.plan.benchmark.tables}
    check_limits(run.plan.engine, files, data.store, run.plan.request.storage)
    data, platform = placed_for_refreshes(run, data), checked.platform
    if data.in_place:
        storage = data.in_place.storage.model_copy(update={"read_only": platform.storage.read_only})
        platform = platform.model_copy(update={"storage": storage})
    database, cached = checked.database, cached_database(run, platform, data)
    reused = cached is not None and can_reuse(run, cached)
    seconds, built, digests = 0.0, [], None
    if not reused:
        seconds = database.load(data)
        seconds = whole_load_seconds(database.worker, database.tables, data, seconds)
        built = database.built()
    if cached and (reused or has_room_for_copy(run)):
        run.progress("copying the database")
        try:
            with database.offline(data, keep_tables=not (reused or run.plan.engine.reusable)) as folder:
                seconds, built, digests = (
                    restore_database(cached, folder) if reused else save_database(folder, cached, seconds, built)
                )
        except BenchgateError as error:
            if error.code not in STOPPED:
                discard_database(cached)
            raise
    threading.Thread(target=os.sync, daemon=True).start()  # the timed tests wait until all is written out
    seed = run.plan.earlier_seed or int(f"{datetime.now():%m%d%H%M%S}")
    record = run.plan.design, built, run.plan.engine.dialect, database.tables
    times, sizes = ([n for each in built if (n := getattr(each, cost)) is not None] for cost in ("seconds", "bytes"))
    return Loaded(
        seconds=seconds,
        reused=reused,
        storage_bytes=platform.storage.bytes if data.in_place else database.worker.stored_bytes(),
        design=shared(*record),
        design_seconds=sum(times) if times else None,
        design_bytes=sum(sizes) if sizes else None,
        in_memory=run.plan.engine.in_memory and not data.in_place,
        clock_seed=seed,
        file_digests=digests,
        platform=platform.model_copy(update=as_built(*record)),
        database=database,
        data=data,
        auditor=auditor,
    )
