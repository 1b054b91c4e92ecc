"""Every cache misses once anything that its entry depends on has changed, and hits while nothing has."""

import os
import random
import secrets
import shutil
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import pyarrow as pa
import pytest
from deltalake import DeltaTable, Field, write_deltalake
from user_data import read, write

from benchgate.contracts.errors import BenchgateError
from benchgate.contracts.evidence import PlatformInfo
from benchgate.contracts.workload import Delete, Refresh, Staged
from benchgate.deployments.local import run_benchmark
from benchgate.gates.answer_cache import AnswerCache, ExpectedAnswers
from benchgate.gates.data import Dataset
from benchgate.gates.load.in_place import check_unchanged, tables_in_place
from benchgate.machine import installation
from benchgate.platforms.engine import Engine
from benchgate.reference.outline import find_outline
from benchgate.reference.tpch import refresh
from benchgate.runtime import environments
from benchgate.runtime.context import RunContext
from benchgate.runtime.execution.caches import cached_database
from benchgate.runtime.execution.passed_checks import passed_load_check, passed_qualification
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.storage.caches import REFRESH_SETS
from benchgate.storage.names import registered_platforms
from benchgate.storage.names.registered_platforms import Registration

SCHEMA = "create table t (k bigint, a bigint, b bigint, c text)"
OF_THE_ENGINE = {"database", "load check", "qualification"}
EVERY = {"copy", "data", "table in place", "answer", *OF_THE_ENGINE}


@dataclass
class Inputs:
    rows: list
    header: str = "k,a,b,c"
    files: dict = field(default_factory=lambda: {"q.sql": "select sum(a / 2) as s from t"})
    settings: dict = field(default_factory=dict)
    registration: Registration = field(default_factory=lambda: Registration("duckdb", secret_environment={"X": "one"}))
    platform: dict = field(default_factory=dict)
    releases: dict = field(default_factory=dict)
    code: dict = field(default_factory=dict)


def drawn(chance):
    rows = [(key, chance.randrange(99), chance.randrange(100, 999), chance.choice("xyz")) for key in range(20)]
    return Inputs([*rows, (20, 1, 100, "-")])


def with_files(**files):
    return lambda given, _: replace(given, files=given.files | files)


def with_options(text):
    return with_files(**{"workload.toml": text})


def with_(**fields):
    return lambda given, _: replace(given, **fields)


def registered(**fields):
    return lambda given, _: replace(given, registration=replace(given.registration, **fields))


# Each input, how to change it, and the caches that depend on it.
CHANGES = {
    "a value": (lambda given, chance: replace(given, rows=[(99, chance.randrange(9), 1, "x"), *given.rows[1:]]), EVERY),
    "the rows' order": (lambda given, chance: replace(given, rows=chance.sample(given.rows, len(given.rows))), EVERY),
    "two columns' names": (with_(header="k,b,a,c"), EVERY),
    "the columns' order": (
        lambda given, _: replace(given, header="a,k,b,c", rows=[(a, k, *rest) for k, a, *rest in given.rows]),
        EVERY,
    ),
    "a type": (with_options('tables.t.types.b = "decimal(9,0)"'), EVERY),
    "a reading option": (with_options('tables.t.null = "-"'), EVERY),
    "a select": (with_options('tables.t.select = "from source order by b"'), EVERY),
    "a key in schema.sql": (with_files(**{"schema.sql": SCHEMA.replace("k bigint", "k bigint primary key")}), EVERY),
    "the query": (with_files(**{"q.sql": "select sum(b / 2) as s from t"}), {"qualification", "answer"}),
    "the dialect": (with_options('dialect = "postgres"'), {"qualification", "answer"}),
    "a replacement": (with_files(**{"q.duckdb.sql": "select sum(a) / 2 as s from t"}), {"qualification"}),
    "a stated answer": (with_files(**{"answers/q.csv": "s\n1\n"}), {"qualification"}),
    "a setting": (with_(settings={"threads": "1"}), OF_THE_ENGINE),
    "a native setting": (registered(native_settings={"default_order": "desc"}), OF_THE_ENGINE),
    "start-up SQL": (registered(startup_sql=["set force_compression = 'rle'"]), OF_THE_ENGINE),
    "a secret variable": (registered(secret_environment={"X": "two"}), OF_THE_ENGINE),
    "the engine's version": (with_(platform={"version": "2"}), OF_THE_ENGINE),
    "the engine's build": (with_(platform={"build": "abc"}), OF_THE_ENGINE),
    "the adapter": (with_(platform={"adapter": "abc"}), OF_THE_ENGINE),
    "sqlglot": (with_(releases={"sqlglot": "999"}), {"copy", "answer", *OF_THE_ENGINE}),
    "pyarrow": (with_(releases={"pyarrow": "999"}), EVERY),
    "the reader's DuckDB": (with_(releases={"duckdb": "999"}), {"copy", "data", "qualification", "answer"}),
    "an auditor": (with_(releases={"polars": "999"}), {"qualification", "answer"}),
    "deltalake": (with_(releases={"deltalake": "999"}), {"table in place"}),
    "our reader": (with_(code={"workloads/data/x.py": "edited"}), {"copy", "data"}),
    "our translation": (with_(code={"platforms/x.py": "edited"}), {"load check", "qualification", "answer"}),
}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Makes it look as if packages had these releases, and benchgate these files."""

    def forget():
        installation.source_digest.cache_clear()
        installation.benchgate_build.cache_clear()

    def install(releases, code):
        metadata = {f"{name}-{v}.dist-info/METADATA": f"Name: {name}\nVersion: {v}\n" for name, v in releases.items()}
        folder = write(tmp_path / secrets.token_hex(4), metadata | code)
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setattr(installation, "__file__", str(folder / "machine/installation.py"))
        forget()

    yield install
    forget()


def misses(given, folder, installed, seen):
    """Uses every cache as a run does, and gives those that had no entry."""
    installed(given.releases, given.code)
    shutil.rmtree(folder, ignore_errors=True)
    lines = [given.header, *(",".join(map(str, row)) for row in given.rows)]
    registered_platforms.write("mine", given.registration)
    request = {"platform": "mine", "settings": given.settings}
    plan = make_plan({"benchmark": write(folder, given.files | {"t.csv": "\n".join(lines)}), **request})
    run = RunContext(SimpleNamespace(plan=plan, checkpoint=None))
    dataset, platform = Dataset(plan.benchmark, 1), PlatformInfo(name="mine", **given.platform)
    data = dataset.verify(generated := dataset.generate())
    found = {
        "copy": plan.benchmark.data.files["t"],
        "database": cached_database(run, platform, data),
        "table in place": tables_in_place(plan.benchmark, data, "delta", Engine, lambda *_: None).tables["t"].files,
    }
    hits = {name: entry in seen for name, entry in found.items()} | {"data": generated.cached}
    seen.update(found.values())
    loaded = SimpleNamespace(
        platform=platform, data=data, auditor=None, reused=True, file_digests={"database": "the same"}
    )
    for name, passed in (("load check", passed_load_check), ("qualification", passed_qualification)):
        hits[name] = bool((check := passed(run, loaded)).earlier())
        check.keep({})
    answers, query = AnswerCache("shop", data), plan.benchmark.query("q", 1, 7)
    hits["answer"] = bool(answers.recall(query, "datafusion"))
    answers.note(query, ExpectedAnswers("datafusion", "1", [pa.table({"s": [1]})]))
    answers.keep()
    return {name for name, hit in hits.items() if not hit}


@pytest.mark.parametrize("changed", CHANGES)
def test_99_each_cache_misses_when_one_of_its_inputs_changes(changed, tmp_path, installed):
    chance, (change, dependent) = random.Random(changed), CHANGES[changed]
    given, context = drawn(chance), (tmp_path / "shop", installed, set())
    assert misses(given, *context) == EVERY
    assert misses(other := change(given, chance), *context) >= dependent
    assert misses(other, *context) == set()


def test_99_a_copy_follows_its_tables_log_though_the_files_stay(tmp_path):
    write_deltalake(table := tmp_path / "shop/t", pa.table({"a": [1, 2]}))
    before = read(table.parent)
    DeltaTable(table).alter.add_columns(Field("b", "long"))
    assert read(table.parent).files != before.files


def test_99_a_file_that_is_swapped_behind_its_size_and_time_is_not_cached_under_the_old_key(tmp_path):
    data = read(folder := write(tmp_path / "shop", {"t.csv": "a\n1\n2\n"}))
    then = (folder / "t.csv").stat()
    os.utime(write(folder, {"t.csv": "a\n2\n1\n"}) / "t.csv", ns=(then.st_atime_ns, then.st_mtime_ns))
    data.files["t"].unlink()
    with pytest.raises(BenchgateError, match="changed while they were read"):
        data.copies["t"]()


def test_99_a_table_in_place_is_the_one_that_was_verified(tmp_path):
    folder = write(tmp_path / "shop", {"q.sql": "select sum(a) from t"})
    write_deltalake(folder / "t", pa.table({"a": [2, 1]}))
    source = make_plan({"benchmark": folder}).benchmark
    data = (dataset := Dataset(source, 1)).verify(dataset.generate())
    placed = data.model_copy(update={"in_place": tables_in_place(source, data, "delta", Engine, lambda *_: None)})
    assert placed.in_place.storage.own_files == ["t"]
    write_deltalake(folder / "t", pa.table({"a": [1, 2]}), mode="overwrite")  # sorted, while the run waited its turn
    with pytest.raises(BenchgateError, match="now lists other files"):
        tables_in_place(source, data, "delta", Engine, lambda *_: None)
    with pytest.raises(BenchgateError, match="is new"):
        check_unchanged(placed)


def test_99_an_answer_follows_the_refreshes_before_it(home, tmp_path):
    tpch = find_outline("tpch").load()
    data, query = (dataset := Dataset(tpch, 0.01)).verify(dataset.generate()), tpch.query("Q6", 0.01, 7)

    def hits(keys, table="orders"):
        staged = Staged(refresh.OLD_ORDERS, write(tmp_path, {"keys": pa.table({"o_orderkey": keys})}) / "keys")
        cache = AnswerCache("tpch", data)
        cache.refresh(Refresh("RF2", (), 1, (staged,), (Delete(table, ("o_orderkey",), "from old_orders"),)))
        found = cache.recall(query, "polars")
        cache.note(query, ExpectedAnswers("polars", "1", []))
        cache.keep()
        return bool(found)

    assert [hits([1]), hits([1]), hits([2]), hits([1], "lineitem")] == [False, True, False, False]


def test_99_a_refresh_set_follows_its_generator_and_our_code(installed, monkeypatch):
    made = []

    def write_set(scale, number, staged, scratch):
        made.append(number)
        write(staged[0].file.parent, {each.file.name: pa.table({"a": [1]}) for each in staged})

    monkeypatch.setattr(refresh, "_write_set", write_set)
    edited = {"reference/tpch/x.py": "edited"}
    for count, change in ((1, ({}, {})), (1, ({}, {})), (2, ({}, edited)), (3, ({"tpcgen_cli": "999"}, edited))):
        installed(*change)
        refresh.refresh_pairs(0.01, 1, REFRESH_SETS.folder("tpch", 0.01))
        assert len(made) == count


def test_99_what_was_found_in_the_data_follows_the_tables_definitions(home, monkeypatch):
    tpch = find_outline("tpch").load()

    def method():
        return (dataset := Dataset(tpch, 0.01)).verify(dataset.generate()).method

    assert method() == "hashed again"
    monkeypatch.setattr(tpch, "tables", (replace(tpch.tables[0], key_stays_unique=False), *tpch.tables[1:]))
    assert [method(), method()] == ["matched the pinned digests", "hashed again"]


def test_99_an_environment_follows_our_pyarrow(tmp_path, installed):
    metadata = f"Name: pyarrow\nVersion: {pa.__version__}\n"
    write(tmp_path, {"bin/python": "", "lib/python3/site-packages/pyarrow-1.dist-info/METADATA": metadata})
    assert environments._is_current(tmp_path)
    installed({"pyarrow": "999"}, {})
    assert not environments._is_current(tmp_path)


@pytest.mark.slow
def test_99_swapped_names_and_then_another_order_are_loaded_and_audited_afresh(home, tmp_path):
    rows, sql = [f"{n},{n % 7}" for n in range(50)], "select sum(a) from t where b <> :n"
    folder = write(tmp_path / "shop", {"q.sql": sql, "workload.toml": "parameters.n = [0, 1, 2, 3, 4, 5]"})
    for lines in (["a,b", *rows], ["b,a", *rows], ["b,a", *reversed(rows)]):
        write(folder, {"t.csv": "\n".join(lines)})
        result = run_benchmark({"benchmark": folder, "seed": 7, "iterations": 1})
        assert result.error is None
        assert not result.phases["load"].evidence["reused"] and not result.phases["audit"].evidence["recalled"]
