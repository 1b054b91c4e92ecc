"""The tests that every engine must pass, ours or a third party's. In a pytest file:

from benchgate.platforms.contract import EngineContract

class TestMine(EngineContract):
    platform = "mine"
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import ClassVar, get_args
from uuid import uuid4

import pyarrow as pa
import pytest

from ...contracts.errors import ExecutionError, PlatformError
from ...contracts.storage import StoredTable, TableFormat
from ...contracts.tables import Table
from ...contracts.workload import Delete, Insert, Query, Refresh, Staged, Stream
from ...storage.names import plugins
from ...storage.tables.arrow import rows_of
from ..engine import Engine, Setup, size_in_bytes
from ..worker import Worker
from . import data
from .data import Row, query
from .processes import PROC, Usage, usage
from .real_data import INSTANT, INSTANTS, as_held, comparable, real_tables
from .stored_tables import ADAPTED, ADAPTED_ROWS, spoil, store, store_adapted

PATIENCE_SECONDS = 120  # only a failing test waits this long
SHORT_LIMIT_SECONDS = 2.5


class Overlapped(Exception):
    """Raised to stop a run once the test has seen what it needs."""


class Rig:
    """Keeps one loaded worker for as long as the tests leave it alive, since some engines are slow to start."""

    def __init__(self, platform: str, url: str | None, settings: Mapping[str, str], folder: Path) -> None:
        self.target = plugins.find("platform", platform).value
        self.engine: type[Engine] = plugins.load("platform", platform)
        self.url, self.settings, self.folder = url, settings, folder
        self.registration = plugins.registration(platform)
        self.files = data.write_tables(folder / "it's [the] data")
        self.latest: Worker | None = None

    def start(self, **caps: str) -> Worker:
        self.stop()
        settings = {**{name: cap for name, cap in caps.items() if name in self.engine.options}, **self.settings}
        registered = self.registration.for_setup() if self.registration else {}
        setup = Setup(self.folder / "it's the engine", settings, self.url, **registered)
        shutil.rmtree(setup.folder, ignore_errors=True)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "America/New_York")
            self.latest = Worker(self.target, setup, self.folder / "engine.log", PATIENCE_SECONDS)
        for table, files in self.files.items():
            self.latest.load(table, files)
        return self.latest

    @property
    def worker(self) -> Worker:
        return self.latest if self.latest and not self.latest.channel.closed else self.start(threads="3")

    def rows(self, sql: str) -> list[Row]:
        [answer] = self.worker.answer(query(sql))
        return rows_of(answer)

    def held(self, rows: list[Row]) -> list[Row]:
        return as_held(rows, self.engine.lacks_types)

    def attach(self, table: Table, rows: list[Row], format: TableFormat) -> tuple[Table, StoredTable]:
        """Under a name of its own, beside the loaded tables."""
        table = replace(table, name=f"{table.name}_{format}")
        stored = store(table, rows, format, self.folder / "it's in place" / uuid4().hex)
        self.worker.attach(table, stored)
        return table, stored

    def usage(self) -> Usage:
        assert self.latest
        return usage(self.latest.process.pid, self.folder)

    def run_until_stopped(self, endless: Query) -> tuple[ExecutionError, list[Usage]]:
        """Under a short time limit. Gives the error, and the usage before the start and at each heartbeat."""
        worker, seen = self.worker, [self.usage()]
        worker.time_limit = SHORT_LIMIT_SECONDS
        with pytest.raises(ExecutionError) as stopped:
            worker.run([[Stream(0, (endless,))]], lambda _: seen.append(self.usage()))
        return stopped.value, seen

    def stop(self) -> None:
        if self.latest:
            self.latest.close()
            deadline = time.monotonic() + PATIENCE_SECONDS
            while left := self.usage().processes:
                assert time.monotonic() < deadline, f"processes {left} outlived the worker"
                time.sleep(0.1)


def require_installed(platform: str, url: str | None = None) -> None:
    """Skip the test, with the reason, if the engine cannot run here. In CI that is a failure."""
    try:
        plugins.load("platform", platform).check_installed(url)
    except PlatformError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{error.message} {error.action}")


def _equal(found: object, expected: object) -> None:
    assert found == expected, f"found {found!r}, expected {expected!r}"  # pytest explains only asserts in test files


def _assert_holds(rig: Rig, table: Table, rows: list[Row]) -> None:
    found = rig.rows(f"select {', '.join(column.sql_name for column in table.columns)} from {table.sql_name}")
    _equal(comparable(table, found), comparable(table, rig.held(rows)))


class EngineContract:
    """The tests that end a worker come last, so that the others share one."""

    platform: ClassVar[str]  # the name of the entry point
    url: str | None = None
    settings: ClassVar[Mapping[str, str]] = {}  # for every worker
    cache_settings: ClassVar[Mapping[str, str]] = {}  # the live settings which show that its caches are off
    cancels: ClassVar[bool] = True  # False if only killing its worker stops a statement
    busy: ClassVar[Query] = data.ENDLESS  # takes minutes, and lets the engine schedule other work
    least_memory: ClassVar[str] = "128mb"  # a memory limit under which it can still load the tables
    real_data: ClassVar[bool] = False  # also test floats, booleans, timestamps, quoted names and tables without a key
    profiles: ClassVar[bool] = False  # its session's `profile` gives operators

    @pytest.fixture(scope="class")
    @classmethod
    def rig(cls) -> Iterator[Rig]:
        require_installed(cls.platform, cls.url)
        with tempfile.TemporaryDirectory(prefix="contract-") as name:
            folder = Path(name).resolve()
            folder.chmod(0o755)  # a server may run as another user
            rig = Rig(cls.platform, cls.url, cls.settings, folder)
            yield rig
            rig.stop()

    @pytest.fixture(params=get_args(TableFormat))
    def in_place(self, request: pytest.FixtureRequest, rig: Rig) -> TableFormat:
        if request.param not in rig.engine.reads_in_place or (self.url and not rig.engine.server_shares_home):
            pytest.skip(f"the engine does not read {request.param} tables on this machine's disk")
        return request.param

    def test_it_describes_itself(self, rig: Rig) -> None:
        info = rig.worker.info
        assert info.version[:1].isdigit(), info
        assert info.isolation and info.settings and rig.engine.physical_design, info
        assert all(isinstance(value, str) for value in info.settings.values()), info
        assert rig.folder.name not in repr(info), f"{info} holds a path, which changes from run to run"
        if "threads" in rig.engine.options:
            _equal(info.settings["threads"], self.settings.get("threads", "3"))

    def test_every_type_comes_back_as_it_was_loaded(self, rig: Rig) -> None:
        _equal(rig.rows("select * from samples order by s_id"), rig.held(data.SAMPLE_ROWS))

    def test_a_profile_has_times_and_rows_but_no_value_of_the_data(self, rig: Rig) -> None:
        sql = "select s_note, count(*) from samples join items on i_sample = s_id where s_count > 0 group by s_note"
        seconds, found = rig.worker.profile(query(f"{sql} order by s_note desc limit 1"))
        assert seconds, found.note
        names = [(each.name, each.detail) for each in found.operators]
        assert not any(value in str(names) for value in ("2147483647", '"so"', "CÔTE")), names
        if self.profiles:
            assert any(each.seconds for each in found.operators), found
            assert any("join" in each.name.lower() or "loop" in each.name.lower() for each in found.operators), found
            assert len(data.ITEM_ROWS) in [each.rows for each in found.operators], found

    def test_real_data_comes_back_as_it_was_loaded(self, rig: Rig) -> None:
        if not self.real_data:
            pytest.skip("set real_data = True if the engine is to run users' workloads")
        for table, rows in real_tables(rig.engine.limits).items():
            rig.worker.load(table, data.write_parts(table, [rows[:5], rows[5:]], rig.folder / "it's real"))
            _assert_holds(rig, table, rows)

    def test_an_instant_is_read_in_utc_whatever_the_zone_of_the_machine(self, rig: Rig) -> None:
        if not self.real_data or any(limit.covers(INSTANTS.columns[0]) for limit in rig.engine.limits):
            pytest.skip("the engine is not tested on real data, or has no timestamps with a zone")
        rig.worker.load(INSTANTS, data.write_parts(INSTANTS, [[(INSTANT,)]], rig.folder / "it's real"))
        sql = "select extract(hour from instant) as h, cast(instant as date) as d from instants"
        _equal(rig.rows(sql), rig.held([(INSTANT.hour, INSTANT.date())]))

    def test_nulls_behave_as_the_standard_says(self, rig: Rig) -> None:
        _equal(rig.rows("select count(*) as a, count(s_note) as b, count(s_day) as c from samples"), [(4, 3, 3)])
        _equal(rig.rows("select sum(i_price) as a, max(i_line) as b from items where i_line > 9"), [(None, None)])
        _equal(rig.rows("select count(*) as a, count(distinct i_line) as b from items where i_line > 9"), [(0, 0)])
        outer = "select s_id, count(i_line) as total from samples left outer join items on s_id = i_sample"
        _equal(rig.rows(f"{outer} where s_id < 4 group by s_id order by s_id"), [(1, 3), (2, 3), (3, 0)])

    def test_decimals_are_exact(self, rig: Rig) -> None:
        _equal(rig.rows("select sum(s_price) as total from samples"), rig.held([(Decimal("10000000000000.05"),)]))
        _equal(
            rig.rows("select s_price * s_price as square from samples where s_id = 2"), rig.held([(Decimal("0.0049"),)])
        )
        _equal(rig.rows("select s_id from samples where s_price between .06 - 0.01 and .06 + 0.01"), [(2,)])

    def test_a_ratio_of_decimals_has_six_places(self, rig: Rig) -> None:
        [(ratio,)] = rig.rows("select min(i_price) / sum(i_price) as ratio from items")
        _equal(float(ratio), pytest.approx(2 / 21, abs=1.5e-6))

    def test_a_sum_of_integers_widens_to_64_bits(self, rig: Rig) -> None:
        _equal(rig.rows("select sum(s_count) as total from samples"), [(2 * 2_147_483_647 - 5,)])

    def test_text_is_compared_by_its_bytes_and_measured_in_characters(self, rig: Rig) -> None:
        _equal(rig.rows("select count(*) as total from samples where s_note < 'a'"), [(3,)])
        _equal(rig.rows("select char_length(s_note) as size from samples where s_id = 3"), [(4,)])

    def test_an_answer_arrives_whole(self, rig: Rig) -> None:
        [answer] = rig.worker.answer(query("select n from numbers order by n desc"))
        assert isinstance(answer, pa.Table), f"the answer is a {type(answer).__name__}"
        assert answer.column(0).to_pylist() == list(reversed(range(data.NUMBER_COUNT))), "rows are missing or misplaced"

    def test_an_empty_answer_keeps_its_columns(self, rig: Rig) -> None:
        _equal(rig.worker.answer(query("select s_id, s_note from samples where s_id < 0"))[0].shape, (0, 2))

    def test_a_repeated_query_is_run_again(self, rig: Rig) -> None:
        _equal({name: rig.worker.info.settings.get(name) for name in self.cache_settings}, self.cache_settings)
        sql = "select count(*) as total from numbers where cast(n * {} as varchar(20)) like '%77%'"
        twice = tuple(query(sql.format(factor)) for factor in (101, 103, 107) for _ in range(2))
        seconds = [execution.seconds for execution in rig.worker.run([[Stream(0, twice)]])]
        # A busy machine can only slow a query, and would have to slow every first run and no repeat.
        assert max(seconds[1::2]) * 10 > min(seconds[::2]), f"repeats come from a cache: {seconds}"

    def test_refreshes_change_exactly_their_rows_for_every_session(self, rig: Rig) -> None:
        self._refresh_in_every_way(rig, "stock")

    def test_every_type_is_read_in_place_as_it_was_written(self, rig: Rig, in_place: TableFormat) -> None:
        tables = {
            data.SAMPLES: data.SAMPLE_ROWS,
            **(real_tables(rig.engine.limits, in_place) if self.real_data else {}),
        }
        for original, rows in tables.items():
            _assert_holds(rig, rig.attach(original, rows, in_place)[0], rows)

    def test_every_query_in_place_reads_the_files(self, rig: Rig, in_place: TableFormat) -> None:
        table, stored = rig.attach(data.NUMBERS, [(n,) for n in range(7000)], in_place)
        sql = f"select sum(n % 7) as total from {table.name}"
        _equal([rig.rows(sql), rig.rows(sql)], [[(21_000,)]] * 2)
        for file in stored.files:
            spoil(Path(file))
        outcome = rig.worker.answer_or_error(query(sql))
        assert not isinstance(outcome, list), "the engine answers from a copy or a cache of the files"

    def test_columns_in_place_get_the_names_and_types_of_the_table(self, rig: Rig) -> None:
        if not rig.engine.adapts_columns or (self.url and not rig.engine.server_shares_home):
            pytest.skip("the engine is given only files that hold the table's columns as they are")
        rig.worker.attach(ADAPTED, store_adapted(rig.folder / "it's [in] place" / "adapted"))
        _equal(rig.rows("select * from adapted order by small"), ADAPTED_ROWS)
        _equal(rig.rows("select small * 20000 as large from adapted where year > 2024 and city = '007'"), [(80_000,)])

    def test_refreshes_in_place_change_exactly_their_rows(self, rig: Rig, in_place: TableFormat) -> None:
        if not rig.engine.can_refresh(in_place, on_objects=False):
            pytest.skip(f"the engine does not write {in_place} tables on a disk")
        self._refresh_in_every_way(rig, rig.attach(data.STOCK, data.ITEM_ROWS, in_place)[0].name)

    def _refresh_in_every_way(self, rig: Rig, stock: str) -> None:
        insert = Insert(stock, "select * from changes")
        by_one = Delete(stock, ("i_sample",), "select i_sample from changes")
        by_two = Delete(stock, ("i_sample", "i_line"), "select i_sample, i_line from changes")
        by_nullable = Delete(stock, ("i_price",), "select i_price from changes")
        by_small = Delete(stock, ("i_line",), "select i_line from changes")
        steps: list[tuple[Insert | Delete, list[Row]]] = [
            (insert, [(3, 1, Decimal("0.10")), (3, 2, None)]),
            (by_two, [(1, 2, None), (3, 1, None), (9, 9, None)]),
            (by_one, [(2, 1, None), (2, 2, None)]),
            (insert, [(2, 1, Decimal("7.77"))]),
            (by_one, [(8, 1, None)]),
            (by_two, []),
            (by_one, []),
            (by_nullable, [(0, 0, Decimal("7.77")), (0, 1, None)]),
            (by_small, [(0, line, None) for line in range(3, 9)]),
        ]
        expected, everything = list(data.ITEM_ROWS), f"select * from {stock} order by i_sample, i_line"
        for number, (change, rows) in enumerate(steps):
            [file] = data.write_parts(data.CHANGES, [rows], rig.folder / f"it's refresh {number}")
            rig.worker.answer(Refresh("The refresh", (), len(rows), (Staged(data.CHANGES, file),), (change,)))
            if isinstance(change, Insert):
                expected = sorted([*expected, *rows])
            else:
                key = itemgetter(*map(data.STOCK.column_names.index, change.columns))
                expected = [row for row in expected if key(row) is None or key(row) not in map(key, rows)]
            _equal(rig.rows(everything), rig.held(expected))

    def test_streams_run_while_another_is_busy(self, rig: Rig) -> None:
        shorts = (data.SHORT,) * 20

        def stop_when_the_short_ones_are_done(done: int) -> None:
            if done == 2 * len(shorts):
                raise Overlapped

        with pytest.raises(Overlapped):
            streams = [Stream(1, (self.busy,)), Stream(2, shorts), Stream(3, shorts)]
            rig.worker.run([streams], stop_when_the_short_ones_are_done)
        rig.stop()

    def test_a_failure_in_one_stream_cancels_the_others(self, rig: Rig) -> None:
        if not self.cancels:
            pytest.skip("the engine cannot cancel a statement; the time limit kills its worker")
        worker = rig.worker
        deadline = time.monotonic() + worker.time_limit
        with pytest.raises(ExecutionError) as failed:
            worker.run([[Stream(1, (data.ENDLESS,)), Stream(2, (*(data.SHORT,) * 10, data.BROKEN))]])
        assert time.monotonic() < deadline, "the other stream ran on until the time limit"
        _equal((failed.value.code, failed.value.details.get("query")), ("QUERY_FAILED", data.BROKEN.id))
        rig.stop()

    def test_work_happens_on_the_clock_within_the_time_limit_and_the_thread_cap(self, rig: Rig) -> None:
        """If an engine works before or after the timed call, the time limit cannot name the query."""
        capped = rig.start(threads="1").info.settings.get("threads") == "1"
        assert capped or "threads" not in rig.engine.options or "threads" in self.settings, "the cap was not applied"
        error, seen = rig.run_until_stopped(data.ENDLESS)
        _equal((error.code, error.details.get("query")), ("QUERY_TIMEOUT", data.ENDLESS.id))
        if capped:
            cores = [(b.cpu_seconds - a.cpu_seconds) / (b.instant - a.instant) for a, b in pairwise(seen[1:])]
            assert min(cores, default=0) < 1.4, f"one thread kept this many cores busy: {cores}"
        rig.stop()

    def test_a_hungry_query_fails_or_spills_within_the_memory_limit(self, rig: Rig) -> None:
        if "memory_limit" not in rig.engine.options or not PROC.is_dir():
            pytest.skip("the engine has no memory limit, or this system has no /proc to watch it through")
        assert rig.start(memory_limit=self.least_memory).info.settings["memory_limit"]
        error, seen = rig.run_until_stopped(data.HUNGRY)
        assert error.code == "QUERY_TIMEOUT" or "memory" in error.message.lower(), error
        growth = max(each.resident_bytes for each in seen) - seen[0].resident_bytes
        assert growth < 2.5 * size_in_bytes(self.least_memory), f"it grew by {growth:,} bytes"
        rig.stop()
