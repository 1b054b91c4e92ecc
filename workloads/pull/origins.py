"""Open the source that a file or a connection's URL leads to. Only its own driver is imported."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from ...contracts.errors import invalid
from ...platforms.clickhouse import ClickHouse
from ...platforms.mysql import MySQL
from ...platforms.postgresql import PostgreSQL
from . import duckdb, sqlite
from .source import Source

Origin = Path | str  # a file, or a server's URL
SOURCES = "a connection to PostgreSQL, MySQL, MariaDB or ClickHouse, or a DuckDB or SQLite file"


def open_source(origin: Origin, scratch: DuckDBPyConnection) -> Source:
    if isinstance(origin, Path):
        return _open_file(origin, scratch)
    scheme = origin.partition(":")[0].lower()
    if scheme in PostgreSQL.schemes:
        PostgreSQL.check_installed(origin)
        from . import postgresql

        return postgresql.PostgreSQL(origin)
    if scheme in MySQL.schemes:
        MySQL.check_installed(origin)
        from . import mysql

        return mysql.MySQL(origin)
    if scheme in ClickHouse.schemes:
        from . import clickhouse

        return clickhouse.ClickHouse(origin)
    raise invalid("source", f"benchgate cannot pull from a {scheme} connection.", f"Give --from {SOURCES}.")


def _open_file(file: Path, scratch: DuckDBPyConnection) -> Source:
    try:
        with file.open("rb") as opened:
            header = opened.read(20)
    except OSError as error:
        raise invalid("source", f"{file} cannot be read: {error.strerror}.", f"Give --from {SOURCES}.") from None
    if header.startswith(b"SQLite format 3\0"):
        return sqlite.SQLite(file.resolve(), is_in_wal_mode=header[18:] == b"\2\2")
    if header[8:12] == b"DUCK":
        return duckdb.DuckDB(file.resolve(), scratch)
    action = f"Give --from {SOURCES}. Restore a dump first. Parquet and CSV files need no pull: put them in the folder."
    raise invalid("source", f"{file} is neither a DuckDB nor a SQLite database.", action)
