"""The database on which the SQL match runs an agent's queries: verified data, loaded into DuckDB."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field

from ...contracts.sample import Record
from ...gates.data import Dataset
from ...gates.load import check_tables, load_tables
from ...platforms.engine import Setup
from ...platforms.worker import Worker
from ...storage.names import plugins
from ...workloads.recorded import digest
from ..jobs.job import Job
from ..jobs.machine_lock import machine_lock
from ..plans.agent import AgentPlan

LOAD_SECONDS = 3600


class SqlDatabase(Record):
    fingerprint: str = Field(description="Of the content of all its tables.")
    file: Path = Field(exclude=True)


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
    return SqlDatabase(fingerprint=digest(fingerprints), file=folder / "benchmark.duckdb")
