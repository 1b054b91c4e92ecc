"""The usage meter, restarts and the page cache, on real engines."""

import resource
import tempfile
from pathlib import Path

import pytest

from benchgate.contracts.workload import Query
from benchgate.machine.page_cache import can_evict, evict
from benchgate.platforms.contract import Rig, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.runtime.execution.usage import UsageMeter

SPILLS = {
    "duckdb": (
        {"memory_limit": "40mb", "threads": "1"},
        "select max(n) from (select row_number() over (order by md5(range::text)) n from range(600000))",
    ),
    "postgresql": (
        {"work_mem": "1mb"},
        "select count(*) from (select g from generate_series(1, 500000) g order by g desc offset 1) s",
    ),
    "clickhouse": (
        {},
        "select count(*) from (select number from numbers(3000000) order by -number offset 1) settings "
        "max_bytes_before_external_sort = 1000000, max_bytes_ratio_before_external_sort = 0",
    ),
}


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)  # a server may run as another user
        if not can_evict(Path(name)):
            pytest.skip("the temporary folder is not on a disk")
        yield Path(name)


def metered(worker, folder, sql):
    meter = UsageMeter(worker, folder)
    with meter.watching():
        worker.answer(Query("Q", (), (sql,)))
    return meter


@pytest.mark.parametrize(
    "platform", ["duckdb", *(pytest.param(name, marks=pytest.mark.slow) for name in ("postgresql", "clickhouse"))]
)
def test_spill_and_processor_time_are_counted_and_the_tables_outlast_a_restart(platform, folder):
    require_installed(platform, None)
    settings, sql = SPILLS[platform]
    rig, count = Rig(platform, None, settings, folder), Query("Q", (), ("select count(*) from samples",))
    with rig.start() as worker:
        spilling, quiet = (metered(worker, folder, each) for each in (sql, "select 1"))
        assert (spilling.spill_bytes > 10**6, spilling.cpu_seconds > 0, quiet.spill_bytes) == (True, True, 0)
        assert worker.stored_bytes() > 0
        before = worker.answer(count)
        worker.keep_tables()
    with Worker(rig.target, Setup(folder / "it's the engine", settings), folder / "log", 60) as again:
        assert again.answer(count) == before


@pytest.mark.parametrize("platform", ["duckdb", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_the_peak_includes_memory_that_was_given_back_also_in_a_child_process(platform, folder):
    require_installed(platform, None)
    with Rig(platform, None, {}, folder).start() as worker:
        idle = metered(worker, folder, "select 1").peak_memory_bytes
        busy = metered(worker, folder, "select length(repeat('0123456789', 15000000))").peak_memory_bytes
    assert busy - idle > 10**8


def test_an_evicted_file_is_read_from_the_disk(folder):
    def bytes_from_disk():
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_inblock
        (folder / "file").read_bytes()
        return 512 * (resource.getrusage(resource.RUSAGE_THREAD).ru_inblock - before)

    (folder / "file").write_bytes(b"x" * 2**20)
    evict(folder)
    assert bytes_from_disk() >= 2**20


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="it needs a tmpfs")
def test_files_in_memory_cannot_be_evicted():
    assert not can_evict(Path("/dev/shm"))
