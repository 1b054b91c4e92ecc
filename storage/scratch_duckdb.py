"""A DuckDB for the harness's own work on data files. It has bounded memory, and installs nothing."""

import os
from pathlib import Path

import duckdb

MEMORY_LIMIT = "1GB"  # it spills what does not fit


def scratch_duckdb(spill: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,
            "memory_limit": MEMORY_LIMIT,
            "threads": min(4, os.cpu_count() or 1),
            "temp_directory": str(spill / "spill"),
        }
    )
    connection.execute("set TimeZone = 'UTC'; set Calendar = 'gregorian'; set enable_progress_bar = false")
    return connection


def has_a_row(connection: duckdb.DuckDBPyConnection, rows: str, condition: str = "true") -> bool:
    return bool(connection.sql(f"select 1 from {rows} where {condition} limit 1").fetchall())
