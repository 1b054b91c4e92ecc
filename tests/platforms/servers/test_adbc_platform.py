"""ADBC on the DuckDB, PostgreSQL and SQLite drivers, each registered as a user would."""

import pytest
from every_query import assert_every_query_was_audited
from helpers import cli_json
from test_postgresql_server import PASSWORD, Server, unused_port

from benchgate.contracts.errors import BenchgateError
from benchgate.contracts.workload import Stream
from benchgate.interfaces.operations.platform_add import registration_from
from benchgate.platforms.adbc import Adbc
from benchgate.platforms.contract import EngineContract, data, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.storage.names import plugins, registered_platforms
from benchgate.storage.names.registered_platforms import PLATFORMS

pytest.importorskip("adbc_driver_manager")
NOTHING = {"settings": {}, "sql": [], "python": None, "jars": [], "environment": {}, "secrets": {}, "connection": None}


def register(driver, dialect, base="adbc", **more):
    registration = registration_from(base, **NOTHING | more, driver=driver, dialect=dialect)
    registered_platforms.write("mine", registration)
    return registration


def start(folder, driver, dialect, url=None):
    registration = register(driver, dialect)
    setup = Setup(folder / "engine", url=url, **registration.for_setup())
    return Worker(plugins.target("adbc", registration), setup, folder / "log", 60)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_installed("postgresql")
    server = Server(tmp_path_factory.mktemp("server") / "cluster")
    yield server
    server.cluster.close()


class DriverContract(EngineContract):
    platform = "mine"
    real_data = True

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def registered(cls, isolated, request):
        register(*cls.driver)
        cls.url = request.getfixturevalue("server").url() if "postgres" in cls.driver else None
        yield
        PLATFORMS.remove("mine")


@pytest.mark.slow
class TestDuckDBDriver(DriverContract):
    driver = ("adbc_driver_duckdb", "duckdb")
    profiles = True


@pytest.mark.slow
@pytest.mark.exhaustive
class TestPostgreSQLDriver(DriverContract):
    driver = ("adbc-driver-postgresql", "postgres")
    profiles = True


@pytest.mark.slow
@pytest.mark.exhaustive
class TestSQLiteDriver(DriverContract):
    driver = ("sqlite", "sqlite")
    cancels = False


def test_without_a_registration_the_error_shows_how_to_make_one():
    with pytest.raises(BenchgateError, match="VALIDATION_INVALID_PLATFORM") as refused:
        make_plan({"platform": "adbc"}).check_runnable()
    assert "platform add NAME --from adbc --driver" in refused.value.action


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"driver": None, "dialect": "duckdb"}, "needs --driver"),
        ({"driver": "duckdb", "dialect": None}, "needs --dialect"),
        ({"driver": "duckdb", "dialect": "duck"}, "Unknown dialect"),
        ({"driver": "no/such.so", "dialect": "duckdb"}, "nor a file"),
        ({"driver": "duckdb", "dialect": None, "base": "duckdb"}, "takes no driver"),
        ({"driver": "duckdb", "dialect": "duckdb", "settings": {"path": "mine.db"}}, "where the database is"),
    ],
)
def test_a_bad_registration_is_refused(given, complaint):
    with pytest.raises(BenchgateError, match=complaint):
        register(**given)


@pytest.mark.slow
def test_each_way_of_not_starting_has_its_own_error(server, tmp_path):
    attempts = [
        ("no_such", "postgres", None, "PLATFORM_NOT_INSTALLED", "pip install adbc-driver-no_such"),
        ("postgresql", "postgres", None, "PLATFORM_START_FAILED", "--connection"),
        ("postgresql", "postgres", server.url(port=unused_port()), "PLATFORM_UNREACHABLE", "Check the server"),
        ("postgresql", "postgres", server.url(password=f"{PASSWORD}!"), "PLATFORM_LOGIN_REFUSED", "right URL"),
        ("postgresql", "postgres", server.url("guest"), "PLATFORM_LOGIN_REFUSED", "create schemas"),
        ("sqlite", "postgres", None, "VALIDATION_INVALID_DIALECT", "--dialect sqlite"),
        ("sqlite", "sqlite", "file:theirs.db", "VALIDATION_INVALID_CONNECTION", "Leave the connection out"),
    ]
    for driver, dialect, url, code, action in attempts:
        with pytest.raises(BenchgateError, match=code) as failed:
            start(tmp_path, driver, dialect, url)
        assert action in failed.value.action
        assert PASSWORD not in f"{failed.value.as_dict()} {(tmp_path / 'log').read_text()}"


@pytest.mark.slow
def test_the_schema_is_dropped_even_while_a_query_runs(server, tmp_path):
    with start(tmp_path, "postgresql", "postgres", f"adbc:?uri={server.url()}") as worker:
        worker.load(data.NUMBERS, data.write_parts(data.NUMBERS, [[(n,) for n in range(100_000)]], tmp_path))
        assert len(server.our_schemas()) == 1
        worker.time_limit = 0.5
        with pytest.raises(BenchgateError, match="QUERY_TIMEOUT"):
            worker.run([[Stream(0, (data.ENDLESS,))]])
    server.assert_as_it_was()


@pytest.mark.slow
def test_tpch_passes_every_gate_on_a_users_server_and_leaves_it_as_it_was(server, run, home):
    cli_json("connection", "add", "shop", "--replace", input=f"adbc:?uri={server.url()}")
    try:
        register("postgresql", "PostgreSQL", connection="shop", sql=["set jit = off"])
        result = run(platform="mine")
    finally:
        cli_json("connection", "remove", "shop")
    assert_every_query_was_audited(result)
    assert result.resources.storage_bytes > 10**6
    server.assert_as_it_was()
    assert not any(PASSWORD in file.read_text() for file in [*home.glob("logs/*"), *home.glob("results/*")])


@pytest.mark.slow
def test_duckdb_in_disguise_is_not_confirmed_by_duckdb(run, tmp_path):
    from adbc_driver_duckdb import driver_path

    (library := tmp_path / "other.so").symlink_to(driver_path())
    manifest = tmp_path / "other.toml"
    manifest.write_text(f"[Driver]\nentrypoint = 'duckdb_adbc_init'\nshared = '{library}'\n")
    added = cli_json("platform", "add", "mine", "--from", "adbc", "--driver", manifest, "--dialect", "postgres")
    result = run(platform="mine", queries=[6], phases=["power"])
    assert result.summary.validation == "passed", result.error
    assert (result.platform.underlying, result.platform.registered.driver) == ("duckdb", added["driver"])
    assert "by polars" in result.verdicts[1].text


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("benchmark", ["tpch", "ssb"])
@pytest.mark.parametrize(("driver", "dialect"), [("duckdb", "duckdb"), ("sqlite", "sqlite")])
def test_the_embedded_drivers_pass_every_gate(run, driver, dialect, benchmark):
    register(driver, dialect)
    result = run(platform="mine", benchmark=benchmark)
    assert (result.status, result.summary.validation) == ("trial", "passed"), result.error


@pytest.mark.parametrize("driver", ["adbc_driver_snowflake", "bigquery", "/opt/libadbc_driver_bigquery.so"])
def test_102_a_driver_that_retries_inside_a_timing_is_refused_before_it_connects(driver, tmp_path):
    with pytest.raises(BenchgateError, match="VALIDATION_INVALID_DRIVER") as refused:
        Adbc.dialects.postgres(Setup(tmp_path, url="adbc:?username=me", driver=driver))
    assert "platform remove" in refused.value.action
