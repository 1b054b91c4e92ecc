"""DuckDB keeps the engine contract."""

from benchgate.platforms.contract import EngineContract


class TestDuckDB(EngineContract):
    platform = "duckdb"
    cache_settings = {"enable_external_file_cache": "false"}
