"""Find and read the files that declare a workload's tables and their design."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from sqlglot.errors import SqlglotError

from ...contracts.design import DesignFile
from ...contracts.errors import ClientError, invalid
from ...reference.outline import Target
from ...sql.ddl import Clause, statements
from ...sql.ddl.catalog import Catalog
from ...storage.names import plugins
from ...storage.text import read_text

SCHEMA_FILES = ("schema.sql", "create.sql")
FOLDER = "design"
IN_PLACE = "parquet"  # the name of the design file for every engine that reads Parquet in place
LARGEST_FILE = 10_000_000  # bytes
INDEX = r"create\s+(\w+\s+)?index\b|alter\s+table\b.*\badd\s+(\w+\s+)?(index|key|projection)\b"
BESIDE_INDEXES = r"(analy[sz]e|vacuum|cluster|set|begin|commit|drop\s+index|create\s+statistics|alter\s+table)\b"


def read_file(file: Path, source: str | None = None) -> DesignFile:
    action = "Name a file that holds only the statements which create the tables and their indexes."
    return DesignFile(source or file.name, read_text(file, LARGEST_FILE, "schema", action))


def read_statements(file: DesignFile, dialect: str) -> Sequence[tuple[int, Clause]]:
    try:
        return statements(file.sql, dialect)
    except SqlglotError:
        raise not_sql(file.source, dialect, "a quote or a comment does not end") from None


def schema_file(folder: Path) -> DesignFile | None:
    files = [file for place in (folder, folder / "data") for name in SCHEMA_FILES if (file := place / name).is_file()]
    if len(files) > 1:
        raise invalid("schema", f"Both {files[0]} and {files[1]} declare the tables.", "Keep one of them.")
    return read_file(files[0]) if files else None


def read_catalog(folder: Path, dialect: str, tables: Collection[str] | None = None) -> Catalog:
    """`tables` are those that have files."""
    file = schema_file(folder)
    return Catalog(read_statements(file, dialect) if file else (), dialect, tables)


def only_lays_out(texts: Sequence[str]) -> bool:
    """Whether these statements of a file are indexes, and no queries."""
    others = [sql for sql in texts if not re.match(INDEX, sql, re.IGNORECASE | re.DOTALL)]
    return len(others) < len(texts) and all(re.match(BESIDE_INDEXES, sql, re.IGNORECASE) for sql in others)


def design_files(folder: Path) -> dict[str, Path]:
    """Of a workload's or a variant's folder, by the platform that each is named for."""
    files = sorted((folder / FOLDER).glob("*"))
    return {file.stem.lower(): file for file in files if file.suffix.lower() == ".sql" and file.name[0] != "."}


def platform_names(target: Target) -> list[str]:
    """Those that a file for it may have, the most particular first."""
    return [target.platform.lower(), *plugins.platforms_of(target.engine)]


def design_file(folder: Path, target: Target, prefix: str = "") -> DesignFile | None:
    """`prefix` is the folder as a result should name it."""
    files, names = design_files(folder), [*[IN_PLACE] * (target.storage == "parquet"), *platform_names(target)]
    file = next((files[name] for name in names if name in files), None)
    return file and read_file(file, f"{prefix}{FOLDER}/{file.name}")


def not_sql(source: str, dialect: str, where: str) -> ClientError:
    action = "Correct it, or set `dialect` in workload.toml to the one that it is written in."
    return invalid("schema", f"{source} is not {dialect} SQL: {where}.", action)
