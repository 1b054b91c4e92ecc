"""The databases on which the SQL match runs an agent's queries: SQLite files, or verified data loaded into DuckDB."""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field

from ...agents.evaluators.sql import sql_match
from ...agents.records import Grade, LeftOut
from ...contracts.counting import counted
from ...contracts.errors import invalid
from ...contracts.sample import Record
from ...gates.data import Dataset
from ...gates.load import check_tables, load_tables
from ...platforms.engine import Setup
from ...platforms.worker import Worker
from ...storage.files import sha256
from ...storage.names import plugins
from ...workloads.recorded import digest
from ..jobs.job import Job
from ..jobs.machine_lock import machine_lock
from ..plans.agent import AgentPlan

LOAD_SECONDS = 3600


class SqlDatabase(Record):
    fingerprint: str = Field(description="Of the content of all its tables.")
    files: dict[str, Path] = Field(exclude=True, description="By the `database` of a case.")


def load_database(job: Job[AgentPlan]) -> SqlDatabase:
    """It holds the machine lock only meanwhile, because the agent may need it."""
    source = job.plan.evaluation.data
    assert source
    folder = Path(job.resources.enter_context(TemporaryDirectory(prefix="benchgate-sql-")))
    with machine_lock(f"run {job.id}", lambda who: job.progress(f"for {who}")):
        dataset = Dataset(source.benchmark, source.scale, job.progress)
        duckdb = plugins.find("platform", "duckdb").value
        data = dataset.verify(dataset.generate())
        with Worker(duckdb, Setup(folder), job.log, LOAD_SECONDS, sys.executable, job.check_wanted) as engine:
            load_tables(engine, source.benchmark.tables, data, job.progress)
            check_tables(engine, source.benchmark.tables, data, job.progress)
    fingerprints = {name: table.fingerprint for name, table in data.tables.items()}
    return SqlDatabase(fingerprint=digest(fingerprints), files={"": folder / "benchmark.duckdb"})


def try_references(job: Job[AgentPlan], progress: Callable[[int, int], None]) -> SqlDatabase:
    """Leaves out each case whose reference query does not run on its SQLite file."""
    from ...gates.sql_answers import grade

    plan, cases = job.plan, job.plan.chosen()

    async def tried() -> dict[str, Grade]:
        async with sql_match(plan.sqlite_files, grade) as match:
            return await match.try_references(cases, progress)

    grades = job.wait_for(tried())
    failing = {
        case.id: LeftOut(place=case.place, why=f"its reference query fails: {grades[case.id].explanation.rstrip('.')}")
        for case in cases
        if grades[case.id].failure
    }
    if len(failing) == len(cases):
        first, action = failing[cases[0].id], "Give --data the databases that these cases were written for."
        raise invalid("data", f"No case can run. In {first.place}, {first.why}.", action)
    plan.leave_out([case for case in plan.cases if case.id not in failing], list(failing.values()))
    if empty := sum(each.explanation == "empty" for each in grades.values()):
        said = counted(empty, "reference query finds", "reference queries find")
        plan.warnings.append(
            f"{said} nothing. Only the generated databases can fail a query that finds nothing either."
        )
    return SqlDatabase(fingerprint=digest(list(map(sha256, plan.sqlite_files.values()))), files=plan.sqlite_files)
