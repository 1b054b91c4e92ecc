"""benchgate deletes and overwrites only what it made, though its home be a project's folder."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers import cli_json
from minio import PREFIX, ROOT, minio
from user_data import write

from benchgate.agents import registry
from benchgate.contracts.errors import BenchgateError
from benchgate.deployments import server
from benchgate.gates.data import Dataset
from benchgate.gates.load.bucket_tables import tables_in_bucket
from benchgate.gates.load.in_place import tables_in_place
from benchgate.interfaces.cli.commands.answer_check import _writable
from benchgate.interfaces.operations.data_export import clean
from benchgate.platforms.engine import Engine
from benchgate.reference.outline import find_outline
from benchgate.results import signers
from benchgate.results.store import index
from benchgate.runtime import connections
from benchgate.runtime.jobs import buckets
from benchgate.runtime.jobs.checkpoint import Checkpoint, discard_old_checkpoints
from benchgate.runtime.jobs.publish import report_killed_runs
from benchgate.runtime.reproducers.case_files import FIRST_WORDS, prepare_folder, write_script
from benchgate.storage import object_store
from benchgate.storage.bucket_url import parse_bucket
from benchgate.storage.caches import CACHES, CHECKPOINTS, DATA, DATABASES, ENVIRONMENTS, IMPORTS, REFRESH_SETS, is_own
from benchgate.storage.files import new_file
from benchgate.storage.names import registered_platforms
from benchgate.storage.names.registered_platforms import PLATFORMS
from benchgate.storage.ownership import MARKER
from benchgate.workloads.folder import read_folder

pytestmark = pytest.mark.slow

TPCH = find_outline("tpch").load()
PROJECT = [
    *("work/notes.txt", "work/engine/main.c", "work/benchgate/README.md", "work/tmp_results/1.csv"),
    *("data/sales.csv", "data/tpch/sf1/lineitem/lineitem.1.parquet", "data/tpch/sf1/manifest.json"),
    *(f"data/tpch/sf0.01.{suffix}/region/region.1.parquet" for suffix in ("draft", "scratch", "rejected")),
    *("answers/late.csv", "answers/tpch/sf0.01/7/mine.txt", "answers/tpch/sf0.01/notes/mine.txt"),
    *("tables/tpch/sf0.01/delta/region/_delta_log/00000000000000000000.json", "tables/prices.csv"),
    *("refresh/tpch/sf1/1.json", "databases/tpch/sf0.01/mine/shop.duckdb", "qualifications/tpch/2024.json"),
    *("environments/prod-cpython-311/bin/activate", "checkpoints/0123456789ab/checkpoint.json", "checkpoints/last.pt"),
    *("active/customers/list.csv", "unreported/incidents.txt", "results/summary.json", "plans/2025.json"),
    *("reports/q3.html", "import.draft/orders.csv", "history.sqlite", "machine.lock", "logs/server.log"),
]


def plant(folder, names):
    """A user's files, each of which holds its own name."""
    write(folder, {name: name for name in names})
    return names


def intact(folder, names):
    return [name for name in names if (folder / name).is_file() and (folder / name).read_text() == name]


def cached_files(home):
    files = (file for cache in CACHES for file in (home / cache).rglob("*") if not file.is_dir())
    return sorted(str(file.relative_to(home)) for file in files)


def quiet(*_):
    pass


def verified(scale=0.01, bucket=None):
    dataset = Dataset(TPCH, scale, bucket=bucket)
    generated = dataset.generate()
    return generated, dataset.verify(generated)


def without_markers(home):
    """As the first releases left it."""
    for cache in CACHES:
        for marker in list((home / cache).rglob(MARKER)):
            marker.unlink()


def test_88_a_run_and_a_clean_up_leave_a_projects_files_alone(home, any_run):
    without_markers(home)
    (home / "machine.lock").unlink(missing_ok=True)
    theirs = plant(home, PROJECT)
    os.utime(home / "checkpoints/0123456789ab", (0, 0))
    result = any_run(queries=[6], phases=["power"])
    assert result.status == "trial", result.error
    assert result.phases["generate"].evidence["cached"] and result.phases["load"].evidence["reused"]
    assert intact(home, theirs) == theirs

    cleaned = cli_json("data", "clean")
    assert cleaned["freed_bytes"] > 3_000_000 and cleaned["checkpoints"] == []
    assert str(home / "data/sales.csv") in cleaned["left_alone"]
    assert cached_files(home) == sorted(name for name in theirs if name.startswith(CACHES))
    assert intact(home, theirs) == theirs
    assert os.listdir(home / "active/customers") == ["list.csv"]  # noqa: PTH208


@pytest.mark.parametrize("released", [False, True], ids=["marked", "unmarked"])
def test_88_a_file_added_to_any_folder_of_a_cache_stays_also_in_a_moved_home(home, tmp_path, monkeypatch, released):
    data = verified()[1]
    for format in ("delta", "iceberg"):
        tables_in_place(TPCH, data, format, Engine, quiet)
    Checkpoint("0123456789ab").add(seed=1)
    if released:
        without_markers(home)
    monkeypatch.setenv("BENCHGATE_HOME", str(moved := home.rename(tmp_path / "moved")))
    folders = [path for cache in CACHES for path in (moved / cache).rglob("*") if path.is_dir()]
    theirs = plant(moved, sorted(f"{folder.relative_to(moved)}/notes.txt" for folder in folders))
    assert verified()[0].cached
    clean(quiet)
    assert cached_files(moved) == intact(moved, theirs) == theirs

    generated, data = verified()
    assert generated.folder.name == "sf0.01.benchgate"
    first, again = (tables_in_place(TPCH, data, "delta", Engine, quiet) for _ in range(2))
    assert first == again
    clean(quiet)
    assert cached_files(moved) == intact(moved, theirs) == theirs


def test_88_a_users_own_data_in_the_usual_place_is_not_used_moved_or_deleted(home):
    official = home / "data/tpch/sf0.01"
    shutil.copytree(official, home / "data/backup/sf0.01")
    for name in (MARKER, "manifest.json"):  # what is left is just what the generator writes
        (official / name).unlink()
    before = cached_files(home)
    generated, _ = verified()
    assert not generated.cached and generated.folder != official
    clean(quiet)
    assert cached_files(home) == [name for name in before if name.startswith("data/")]


def test_88_a_stray_file_outlasts_the_rejection_of_the_data_around_it(home):
    for attempt in ("first", "second"):
        folder = verified()[0].folder
        (folder / "region" / f"{attempt}.parquet").write_text(attempt)
        with pytest.raises(BenchgateError, match="DATA_VERIFICATION_FAILED"):
            verified()
    plant(DATA.draft(folder), ["region/third.parquet"])
    verified()
    clean(quiet)
    assert sorted((home / name).read_text() for name in cached_files(home)) == [
        "first",
        "region/third.parquet",
        "second",
    ]


def test_88_no_link_is_followed_out_of_a_cache_and_a_cache_on_another_disk_is_cleaned(home, tmp_path):
    theirs = plant(elsewhere := tmp_path / "elsewhere", ["region/region.1.parquet", "notes.txt"])
    (home / "data").rename(disk := tmp_path / "disk")
    (home / "data").symlink_to(disk)
    shutil.rmtree(disk / "tpch/sf0.01/region")
    links = [disk / "tpch/sf0.01/region", disk / "tpch/sf1", home / "work", home / "tables"]
    for link in links:
        link.symlink_to(elsewhere / "region" if link.name == "region" else elsewhere)
    assert clean(quiet)[0] > 3_000_000
    assert intact(elsewhere, theirs) == theirs and all(link.is_symlink() for link in [*links, home / "data"])
    assert not list(disk.glob("tpch/sf0.01/lineitem"))


def test_88_what_a_killed_run_left_half_made_is_cleaned(empty_home):
    half_made = [
        (DATA, ("tpch", 1), "orders/orders.1.parquet"),
        (ENVIRONMENTS, ("duckdb-1.0.0-cpython-311",), "lib/site.py"),
        (DATABASES, ("tpch", 1, f"duckdb-{'0' * 20}-{'0' * 12}"), "benchmark.duckdb"),
        (REFRESH_SETS, ("tpch", 1), "tmpa1b2c3d4/orders/orders.51.parquet"),
    ]
    for cache, names, file in half_made:
        plant(cache.draft(cache.folder(*names)), [file])
    plant(empty_home, ["work/benchgate-scratch/engine/benchmark.duckdb"])
    assert clean(quiet)[1] == [] == cached_files(empty_home)


def test_88_housekeeping_passes_over_a_projects_folders(empty_home):
    theirs = plant(empty_home, PROJECT)
    Checkpoint("abcdefabcdef").add(seed=1)
    for folder in (empty_home / "checkpoints").iterdir():
        os.utime(folder, (0, 0))
    assert is_own(expired := CHECKPOINTS.folder("abcdefabcdef"))
    discard_old_checkpoints()
    report_killed_runs()
    assert index.entries({}) == {}
    assert IMPORTS.draft(empty_home / "import").is_dir()
    assert intact(empty_home, theirs) == theirs and not expired.exists()


def test_88_a_projects_prefect_folder_and_platforms_are_not_taken_for_ours(empty_home):
    write(empty_home, {"prefect/port": "4200", "platforms/aws.json": '{"region": "eu-west-1"}'})
    assert server.server_file("port") == empty_home / "prefect.benchgate/port"
    with pytest.raises(BenchgateError):
        PLATFORMS.remove("aws")
    with pytest.raises(BenchgateError):
        registered_platforms.write("aws", registered_platforms.Registration("duckdb"))
    assert "eu-west-1" in (empty_home / "platforms/aws.json").read_text()


def test_88_a_workloads_folder_may_be_the_home(home):
    write(home, {"data/sales.csv": "a\n1\n", "q.sql": "select a from sales", "answers/q.csv": "a\n1\n"})
    (home / "answers/shop/sf1/7").mkdir(parents=True)
    for _ in range(2):
        assert [table.name for table in read_folder(home).load().tables] == ["sales"]


def test_88_a_users_database_of_the_indexs_name_gets_no_table(empty_home):
    empty_home.mkdir()
    with closing(sqlite3.connect(file := empty_home / "history.sqlite")) as database:
        database.execute("create table visits (url text)")
    before = file.read_bytes()
    index.entries({})
    assert file.read_bytes() == before


def test_88_removing_a_name_deletes_no_file_of_the_users(empty_home):
    write(empty_home, {"agents/bot.py": "code", "signers/alice.key": "a private key " * 10})
    mode = (empty_home / "agents").stat().st_mode
    registry.AGENTS.add("bot", "{}", replace=False)
    registry.remove("bot")
    for refused in (lambda: signers.remove("alice"), lambda: signers.add("alice", "ab" * 32)):
        with pytest.raises(BenchgateError):
            refused()
    assert [file.name for file in (empty_home / "agents").iterdir()] == ["bot.py"]
    assert (empty_home / "agents").stat().st_mode == mode
    assert (empty_home / "signers/alice.key").read_text().startswith("a private key")


def test_88_an_output_replaces_neither_a_link_nor_a_file_that_appears_meanwhile(tmp_path):
    theirs = plant(folder := tmp_path / "out", [".late.csv.draft"])
    (folder / "link.csv").symlink_to(folder / "unmounted")
    with pytest.raises(BenchgateError, match="already exists"), new_file(folder / "link.csv", "out") as draft:
        draft.write_text("ours")
    with pytest.raises(BenchgateError, match="already exists"), new_file(folder / "late.csv", "out") as draft:
        theirs += plant(folder, ["late.csv"])
    assert intact(folder, theirs) == theirs and len(list(folder.iterdir())) == 3


def test_88_junit_replaces_no_other_file(tmp_path):
    pytests = '<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest"/>'
    write(tmp_path, {"pom.xml": "<project/>", "pytest.xml": pytests, "empty.xml": ""})
    (tmp_path / "link.xml").symlink_to(tmp_path / "empty.xml")
    for name in ("pom.xml", "pytest.xml", "link.xml"):
        with pytest.raises(BenchgateError, match="not a report that benchgate may replace"):
            _writable(tmp_path / name, None)
    assert _writable(tmp_path / "empty.xml", None)


def test_88_reproduce_replaces_only_its_own_unedited_script_and_tables(tmp_path):
    script, text = tmp_path / "Q1.sql", f"{FIRST_WORDS}\n-- Load its 2,000 rows from Q1.orders.parquet\nselect 1;\n"
    write_script(script, text)
    plant(tmp_path, ["Q1.orders.parquet", "Q1.1.orders.parquet", "Q2.orders.parquet"])
    write_script(script, text)
    assert sorted(file.name for file in tmp_path.glob("*.parquet")) == ["Q1.1.orders.parquet", "Q2.orders.parquet"]
    script.write_text(script.read_text().replace("select 1", "select 2"))
    for query, problem in (("Q1", "was edited"), ("Q2", "no script of benchgate's loads it")):
        with pytest.raises(BenchgateError, match=problem):
            prepare_folder(tmp_path, [query])


def test_88_the_documented_rights_on_s3_suffice_and_a_clean_up_leaves_only_the_users_objects(tmp_path, monkeypatch):
    with minio(tmp_path) as s3:
        bucket, anywhere = parse_bucket(s3.url()), parse_bucket(s3.url(ROOT)).store
        monkeypatch.setattr(connections, "bucket_of", lambda _: bucket)
        with pytest.raises(BenchgateError, match="ACCESS_DENIED"):
            object_store.write_text(f"s3://lake/{PREFIX}/outside", "", bucket.store)
        with buckets.open_bucket("lake"):
            tables_in_bucket(TPCH, verified(bucket=bucket)[1], "delta", bucket, quiet)
        freed, left = buckets.clean("lake", quiet)
        assert (freed > 3_000_000, left, s3.objects()) == (True, [], [])

        theirs = [f"{PREFIX}/{name}" for name in ("benchgate/notes.txt", "benchgate/work/plan.md", "sales.csv")]
        for name in (*theirs, f"{PREFIX}/benchgate/tpch/sf0.01/region/mine.parquet"):
            object_store.write_text(f"s3://lake/{name}", name, anywhere)
        verified(bucket=bucket)
        assert len(buckets.clean("lake", quiet)[1]) == 3
        [set_aside] = {*s3.objects()} - {*theirs}
        assert object_store.read_text(f"s3://lake/{set_aside}", anywhere).endswith("mine.parquet")
        assert len(s3.objects()) == 4
