"""MySQL and MariaDB as private servers. In CI, SSB runs on MySQL, and TPC-H on MariaDB."""

import stat
from contextlib import closing

import pymysql
import pytest
from every_query import assert_every_query_was_audited
from helpers import workers_in
from mysql_servers import KINDS, require_server

from benchgate.contracts.errors import PlatformError
from benchgate.platforms.contract import EngineContract, data
from benchgate.platforms.contract.real_data import comparable, real_tables
from benchgate.platforms.engine import Setup
from benchgate.platforms.mysql import MySQL
from benchgate.reference.tpch.tables import LINEITEM

pytestmark = pytest.mark.slow
MARIADB_IN_CI = [pytest.param("mysql", marks=pytest.mark.exhaustive), "mariadb"]


@pytest.mark.exhaustive  # it starts five servers; CI runs the suite by connection
class TestMySQL(EngineContract):
    platform = "mysql"
    settings = {"server": "mysql"}
    profiles = True
    real_data = True

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def installed(cls):
        require_server(cls.settings["server"])


class TestMariaDB(TestMySQL):
    settings = {"server": "mariadb"}
    cache_settings = {"query_cache_type": "OFF"}


@pytest.mark.parametrize("kind", MARIADB_IN_CI)
def test_all_queries_and_refreshes_pass_every_gate_and_nothing_stays(kind, run, home):
    require_server(kind)
    result = run(platform="mysql", settings={"server": kind})
    assert_every_query_was_audited(result)
    assert ("MariaDB" in result.platform.version) == (kind == "mariadb")
    assert workers_in(home) == []


@pytest.mark.exhaustive
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("benchmark", ["tpch", "ssb"])
@pytest.mark.usefixtures("shared_data")
def test_scale_one_qualifies(benchmark, kind, run):
    require_server(kind)
    result = run(benchmark=benchmark, platform=f"mysql:server={kind}", scale_factor=1, iterations=3, phases=["power"])
    assert result.status == "qualified", result.error


@pytest.mark.parametrize("kind", MARIADB_IN_CI)
def test_the_server_is_private_follows_its_settings_and_keeps_its_tables_over_a_restart(kind, tmp_path):
    require_server(kind)
    folder = tmp_path / ("it's long " * 12)
    folder.mkdir()
    setup = Setup(folder, {"server": kind, "memory_limit": "256mb"}, None, {"div-precision-increment": "9"})
    with closing(MySQL(setup)) as engine:
        live = engine.describe().settings
        assert (live["innodb_buffer_pool_size"], live["div_precision_increment"]) == (str(2**27), "9")
        assert engine.loader.rows("select @@skip_networking, @@innodb_flush_log_at_trx_commit") == ((1, 1),)
        assert stat.S_IMODE((folder / "server").stat().st_mode) == 0o700
        with pytest.raises(pymysql.OperationalError, match="Access denied"):
            pymysql.connect(**engine.login | {"password": ""})

        engine.load(LINEITEM, [])
        indexes = "from information_schema.statistics where table_name = 'lineitem' group by index_name"
        assert sorted(engine.loader.rows(f"select group_concat(column_name order by seq_in_index) {indexes}")) == [
            *[("l_commitdate",), ("l_orderkey,l_linenumber",), ("l_partkey,l_suppkey",)],
            *[("l_receiptdate",), ("l_shipdate",)],
        ]
        with pytest.raises(ValueError, match="Duplicate entry"):  # which LOAD DATA LOCAL only warns of
            engine.load(data.STOCK, data.write_parts(data.STOCK, [data.ITEM_ROWS * 2], tmp_path))
        for table, rows in real_tables(MySQL.limits).items():
            engine.load(table, data.write_parts(table, [rows], tmp_path))
        assert engine.stored_bytes() > 0
        engine.keep_tables()
    with closing(MySQL(setup)) as engine:
        for table, rows in real_tables(MySQL.limits).items():
            answer = engine.loader.execute(f"select * from {table.sql_name}")
            found = list(zip(*(column.to_pylist() for column in answer.columns), strict=True))
            assert comparable(table, found) == comparable(table, rows)
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_server_that_cannot_start_says_why_and_leaves_nothing(kind, tmp_path):
    require_server(kind)
    with pytest.raises(PlatformError, match=r"PLATFORM_START_FAILED.*innodb-flush-method"):
        MySQL(Setup(tmp_path, {"server": kind}, None, {"innodb_flush_method": "none such"}))
    assert list(tmp_path.iterdir()) == []
