import os
import threading
from datetime import datetime
from time import monotonic

from ...contracts.errors import STOPPED, BenchgateError
from ...contracts.evidence import VerifiedData
from ...gates.load import load_tables
from ...gates.load.engine_limits import check_limits
from ...gates.load.startup_sql import check_startup_sql
from ...gates.timings.deferred_work import whole_load_seconds
from ...runtime.context import RunContext
from ...runtime.evidence import Loaded, PlatformChecked
from ...runtime.execution.caches import cached_database, can_reuse, has_room_for_copy, restore_database, save_database
from ...runtime.execution.storage import placed_for_refreshes
from ...storage.ownership import remove
from ..stage import stage

IDLE_SECONDS = 300  # making the data can take hours, and servers such as Spark Connect end idle sessions


@stage("load")
def load(run: RunContext, checked: PlatformChecked, data: VerifiedData) -> Loaded:
    """Load the tables, or copy a cached database. Refreshes change a database, so no run works on the cached one."""
    if registration := run.plan.registration:
        check_startup_sql(run.plan.request.platform, registration.startup_sql, run.plan.benchmark.tables)
    files = {table: data.tables[table.name].files for table in run.plan.benchmark.tables}
    check_limits(run.plan.engine, files, data.store, run.plan.request.storage)
    data, platform = placed_for_refreshes(run, data), checked.platform
    if data.in_place:
        storage = data.in_place.storage.model_copy(update={"read_only": platform.storage.read_only})
        platform = platform.model_copy(update={"storage": storage})
    engine, cached = checked.engine, cached_database(run, platform, data)
    if engine.url and monotonic() - engine.started > IDLE_SECONDS:
        engine.close()
        engine = run.start_engine(engine.python, engine.url)
    reused = cached is not None and can_reuse(run, cached)
    seconds, digests, tables = 0.0, None, run.plan.benchmark.tables
    if not reused:
        seconds = whole_load_seconds(engine, tables, data, load_tables(engine, tables, data, run.progress))
    if cached and (reused or has_room_for_copy(run)):
        run.progress("copying the database")
        if not (reused or run.plan.engine.reusable):
            engine.keep_tables()
        engine.close()
        if reused:
            seconds, digests = restore_database(cached, run.folder())
        else:
            digests = save_database(run.folder(), cached, seconds).digests
        try:
            engine = run.start_engine(engine.python, None)
        except BenchgateError as error:
            if error.code not in STOPPED:
                remove(cached)
            raise
    threading.Thread(target=os.sync, daemon=True).start()  # the timed tests wait until all is written out
    seed = run.plan.earlier_seed or int(f"{datetime.now():%m%d%H%M%S}")
    return Loaded(
        seconds=seconds,
        reused=reused,
        storage_bytes=platform.storage.bytes if data.in_place else engine.stored_bytes(),
        in_memory=run.plan.engine.in_memory and not data.in_place,
        clock_seed=seed,
        file_digests=digests,
        platform=platform,
        engine=engine,
        data=data,
    )
