from ...contracts.errors import STOPPED, BenchgateError
from ...gates.load import bad_load
from ...runtime.context import RunContext
from ...runtime.evidence import Loaded, VerifiedLoad
from ...runtime.execution.caches import cached_database, discard_database
from ...runtime.execution.passed_checks import passed_load_check
from ..stage import stage


@stage("verify_load")
def verify_load(run: RunContext, loaded: Loaded) -> VerifiedLoad:
    """Gate: the engine holds what the verified files hold. A cached database that fails is deleted."""
    passed = passed_load_check(run, loaded)
    if earlier := passed.earlier():
        return VerifiedLoad(**earlier, load=loaded)
    tables, cached = loaded.data.tables.values(), cached_database(run, loaded.platform, loaded.data)
    try:
        read_back = loaded.database.check()
        if cached and loaded.reused and loaded.file_digests is None:
            raise bad_load("The stored database has changed since it was loaded.")
    except BenchgateError as error:
        if cached and error.code not in STOPPED:
            discard_database(cached)
        raise
    rows, aggregates = sum(table.rows for table in tables), sum(len(table.profile) for table in tables)
    found = VerifiedLoad(tables=len(tables), rows=rows, aggregates=aggregates, rows_read_back=read_back, load=loaded)
    passed.keep(found.model_dump())
    return found
